/** Finds reference tokens in a call's arguments, and puts values in their place. The engine resolves the tokens. */

import { hash } from "node:crypto";
import type { FoundReferences, Sealed, Swap } from "@headgate/schemas";
import type { JsonObject } from "../arguments/json.ts";
import { locateValues, withValuesAt } from "../arguments/locate.ts";
import type { ToolReferences } from "../language/references.ts";

/** Every reference token starts with this. */
export const REFERENCE_PREFIX = "ref1_";

/** The most references that one call's arguments may contain. */
export const REFERENCES_PER_CALL_MAX = 1000;

/** The most characters in all the paths to a call's references. The decider copies the paths into its decision. */
const PATH_CHARS_MAX = 256 * 1024;

/** The id under which a reference is stored. A token is 32 random bytes and cannot be guessed, so this needs no key. */
export function referenceId(token: string): string {
  return hash("sha256", token, "base64url");
}

/**
 * Finds the tokens in the arguments that must be references. No id is made of a value that is not shaped like a token,
 * because ids have no key and the value could be guessed from one.
 */
export function findReferences(
  args: JsonObject,
  takes: ToolReferences["takes"],
  isToken: (text: string) => boolean,
): Omit<FoundReferences, "hasReadTokens"> {
  const takesJson = JSON.stringify(takes);
  const tokens = new Map<string, FoundReferences["tokens"][number]>();
  let pathChars = 0;
  let hasOtherValue = false;
  for (const { param, kind } of takes) {
    let count = 0;
    for (const { path, value } of locateValues(args, param.split("."))) {
      const place = JSON.stringify(path);
      const known = tokens.get(place);
      if (typeof value !== "string" || !isToken(value) || (known && known.referenceKind !== kind)) hasOtherValue = true;
      else if (!known) tokens.set(place, { path, id: referenceId(value), referenceKind: kind });
      if (!known) pathChars += place.length;
      if (Math.max(++count, tokens.size) > REFERENCES_PER_CALL_MAX || pathChars > PATH_CHARS_MAX)
        return { takesJson, tokens: [], fault: "too_many" };
    }
  }
  return hasOtherValue
    ? { takesJson, tokens: [], fault: "not_a_token" }
    : { takesJson, tokens: [...tokens.values()], fault: null };
}

/** The arguments with each token replaced by the value behind it. */
export function withSwaps(args: JsonObject, swaps: readonly Swap[], open: (sealed: Sealed) => JsonObject): JsonObject {
  return withValuesAt(
    args,
    swaps.map(({ path, value }) => ({ path, value: open(value).value ?? null })),
  );
}
