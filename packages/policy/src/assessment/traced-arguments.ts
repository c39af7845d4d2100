/** The front's half of tracing where a value came from. The engine looks the fingerprints up in the session's state. */

import type { TracedArgument } from "@headgate/schemas";
import type { Argument } from "../arguments/argument.ts";
import type { ValuePath } from "../arguments/call-reader.ts";
import type { CompiledPolicy } from "../language/compile.ts";
import { provenanceLimits } from "../provenance/limits.ts";
import type { Fingerprint } from "../provenance/terms.ts";
import { kindOfValues, valuesIn } from "../provenance/values.ts";

/** Splits an argument into its values, and gives the fingerprints of each value's terms. */
export function fingerprintArgument(
  selector: ValuePath,
  argument: Argument,
  { isTrustedHost }: CompiledPolicy,
  fingerprint: Fingerprint,
): TracedArgument {
  const unreadable = { selector: selector.id, isUnreadable: true, values: [] };
  // A flag beside an address, as in `{ email, optional: true }`, is not a value whose origin matters.
  const leaves = argument.innerLeaves.filter((leaf) => typeof leaf !== "boolean");
  // Parsing has rounded so large a number, so it could be mistaken for a different one.
  const isRounded = leaves.some((leaf) => typeof leaf === "number" && Math.abs(leaf) > Number.MAX_SAFE_INTEGER);
  const keys = leaves.length > 0 ? argument.keysWithAddresses : argument.keys;
  const texts = [...new Set([...leaves.map(String), ...keys])];
  const isTooLong = texts.reduce((sum, text) => sum + text.length, 0) > provenanceLimits.argumentCharsMax;
  if (argument.isUnreadable || argument.hasHiddenValues || isRounded || isTooLong) return unreadable;
  const kind = kindOfValues(selector);
  const values = texts.flatMap((text) => valuesIn(text, kind));
  // A blank among paths may mean the current folder. Alone, or among addresses, it is an argument left out.
  if (kind === "other" && values.length > 0 && texts.some((text) => text.trim() === "") && argument.keys.length === 0) {
    values.push({ terms: [""], host: undefined });
  }
  if (values.reduce((sum, { terms }) => sum + terms.length, 0) > provenanceLimits.argumentFingerprintsMax)
    return unreadable;
  return {
    selector: selector.id,
    isUnreadable: false,
    values: values.map(({ terms, host }) => ({
      fingerprints: terms.map((term) => fingerprint(term)),
      isInTrustedDomain: host !== undefined && isTrustedHost(host),
    })),
  };
}
