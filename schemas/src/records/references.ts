/** The records of references: tokens that the gateway gives a model in place of sensitive values. */

import { type Infer, list, long, record, string } from "../builder.ts";
import { Sealed } from "./vocabulary.ts";

export const Ancestry = record("Ancestry", "The labels and receipts of some references and all their parents.", {
  labels: list(string),
  receipts: list(string),
});
export type Ancestry = Infer<typeof Ancestry>;

export const NewReference = record("NewReference", "A value that the gateway replaced with a token.", {
  /** The token's SHA-256. */
  id: string,
  referenceKind: string,
  labels: list(string),
  value: Sealed,
});
export type NewReference = Infer<typeof NewReference>;

export const Reference = record("Reference", "The value behind a token. It is valid in one session.", {
  session: string,
  referenceKind: string,
  /** A JSON object, whose `value` is the value. */
  value: Sealed,
  ancestry: Ancestry,
  tool: string,
  route: string,
  sequence: long,
  atMs: long,
});

export const Swap = record("Swap", "The value to put in a token's place, at this path in the arguments.", {
  path: list(string),
  value: Sealed,
});
export type Swap = Infer<typeof Swap>;
