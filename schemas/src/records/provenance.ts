/** The records of fingerprints and labels, by which values are traced to their origins and through stores. */

import { boolean, enumeration, type Infer, list, long, nullable, record, string } from "../builder.ts";
import { Classification } from "./vocabulary.ts";

/** Keyed fingerprints of 48 bits. */
export const fingerprints = list(long);

export const FingerprintSet = record("FingerprintSet", "The sorted fingerprints of one text.", {
  /** The text is a prompt, a trusted field, or the identifiers or other words of untrusted text. */
  pool: enumeration("Pool", ["prompt", "trusted", "identifiers", "words"]),
  tool: string,
  route: string,
  /** For a trusted field, the digest of its entry in the policy. */
  entryDigest: string,
  fingerprints,
});
export type FingerprintSet = Infer<typeof FingerprintSet>;

export const WrittenFingerprints = record("WrittenFingerprints", "What a session's calls had in their arguments.", {
  /** The sorted fingerprints of the links, addresses and long ids. */
  fingerprints,
  isPartial: boolean,
});
export type WrittenFingerprints = Infer<typeof WrittenFingerprints>;

export const Origins = record("Origins", "The fingerprints by which a session's values are traced, oldest first.", {
  fingerprintSets: list(FingerprintSet),
  written: WrittenFingerprints,
  /** Some untrusted text has no fingerprints here. */
  isPartial: boolean,
  untilMs: long,
  /** True if the session's earlier fingerprints expired while it was idle. */
  isResumed: nullable(boolean),
});

export const Labels = record("Labels", "What a resource or a stored item adds to a read.", {
  classification: nullable(Classification),
  tags: list(string),
  apps: list(string),
  isUntrusted: boolean,
});
export type Labels = Infer<typeof Labels>;

export const StoredItem = record("StoredItem", "The labels written to one name in a store, or to those below it.", {
  labels: Labels,
  untilMs: long,
});

const ItemNames = record("ItemNames", "The items that one entry of a store names, and the folders above them.", {
  entryDigest: string,
  items: fingerprints,
  folders: fingerprints,
  gap: enumeration("NamesGap", ["none", "unreadable", "too_many"]),
});
export type ItemNames = Infer<typeof ItemNames>;

const TracedArgument = record("TracedArgument", "The fingerprints of each value of one argument.", {
  selector: string,
  isUnreadable: boolean,
  values: list(
    record("TracedValue", "The fingerprints that must all be found for this value to have an origin.", {
      fingerprints,
      isInTrustedDomain: boolean,
    }),
  ),
});
export type TracedArgument = Infer<typeof TracedArgument>;

export const ArgumentFindings = record("ArgumentFindings", "What a policy's conditions found in a call's arguments.", {
  /** Digests of the `resources` entries that matched. */
  resources: list(string),
  names: list(ItemNames),
  candidateRules: list(
    record("CandidateRule", "A rule whose conditions hold, as far as can be told without the values' origins.", {
      ruleId: string,
      /** The positions of the exceptions that depend only on a value's origin. */
      exceptions: list(long),
    }),
  ),
  traced: list(TracedArgument),
  /** Digests of the `resources` entries that matched only because a shell command could not be read in full. */
  uncertainResources: list(string),
});
export type ArgumentFindings = Infer<typeof ArgumentFindings>;

export const OutputFindings = record("OutputFindings", "What the recorder found in an output.", {
  /** Digests of the `resources` entries that matched, and of those that did not. */
  hits: list(string),
  misses: list(string),
  names: list(ItemNames),
  trusted: list(
    record("TrustedField", "The sorted fingerprints of one `trusted_fields` entry's values.", {
      entryDigest: string,
      fingerprints,
    }),
  ),
  written: nullable(WrittenFingerprints),
  untrusted: nullable(
    record("UntrustedText", "The sorted fingerprints of an output's untrusted text.", {
      identifiers: fingerprints,
      words: fingerprints,
      isPartial: boolean,
    }),
  ),
});
export type OutputFindings = Infer<typeof OutputFindings>;
