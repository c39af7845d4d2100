import { boolean, enumeration, type Infer, list, long, nullable, record, string } from "../builder.ts";
import { Classification } from "./vocabulary.ts";

/** Keyed fingerprints of 48 bits. */
export const prints = list(long);

export const Sighting = record(
  "Sighting",
  "The sorted fingerprints of a prompt, a trusted field, or untrusted text's identifiers or other words.",
  {
    pool: enumeration("Pool", ["prompt", "trusted", "identifiers", "words"]),
    tool: string,
    route: string,
    /** Of a trusted field: the digest of the policy's entry. */
    ask: string,
    prints,
  },
);
export type Sighting = Infer<typeof Sighting>;

export const Written = record(
  "Written",
  "The sorted links, addresses and long ids that calls had in their arguments.",
  {
    prints,
    isPartial: boolean,
  },
);
export type Written = Infer<typeof Written>;

export const Origins = record("Origins", "What a session's values can be traced to, oldest first.", {
  sightings: list(Sighting),
  written: Written,
  /** Some untrusted text has no fingerprints here. */
  isPartial: boolean,
  untilMs: long,
  /** True if the session's earlier sightings expired while it was idle. */
  isResumed: nullable(boolean),
});

export const Labels = record("Labels", "What a resource or a stored item adds to a read.", {
  classification: nullable(Classification),
  tags: list(string),
  apps: list(string),
  isUntrusted: boolean,
});
export type Labels = Infer<typeof Labels>;

export const StoredItem = record(
  "StoredItem",
  "The labels written to one name in a store, or to the names below one.",
  {
    labels: Labels,
    untilMs: long,
  },
);

const ItemNames = record("ItemNames", "The items that one entry of a store names, and the folders above them.", {
  ask: string,
  items: prints,
  folders: prints,
  gap: enumeration("NamesGap", ["none", "unreadable", "too_many"]),
});
export type ItemNames = Infer<typeof ItemNames>;

const TracedArgument = record("TracedArgument", "Each value of an argument, as the fingerprints that it needs.", {
  selector: string,
  isUnreadable: boolean,
  values: list(record("TracedValue", "One of them.", { prints, isInTrustedDomain: boolean })),
});
export type TracedArgument = Infer<typeof TracedArgument>;

export const Inspection = record("Inspection", "What a policy's conditions found in a call's arguments.", {
  /** The asks of the resources that hit. */
  resources: list(string),
  names: list(ItemNames),
  standing: list(
    record("StandingRule", "A rule with conditions that only a value's origin can still lift.", {
      ruleId: string,
      /** The positions of the exceptions that hang on an origin alone. */
      exceptions: list(long),
    }),
  ),
  traced: list(TracedArgument),
  /** The asks of the resources that hit only because a shell command could not be read in full. */
  doubtedResources: list(string),
});
export type Inspection = Infer<typeof Inspection>;

export const Gleaning = record("Gleaning", "The answers to what policies asked of an output, by each ask's digest.", {
  hits: list(string),
  misses: list(string),
  names: list(ItemNames),
  trusted: list(record("TrustedField", "Sorted.", { ask: string, prints })),
  written: nullable(Written),
  untrusted: nullable(record("UntrustedText", "Sorted.", { identifiers: prints, words: prints, isPartial: boolean })),
});
export type Gleaning = Infer<typeof Gleaning>;
