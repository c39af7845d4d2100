import type { JsonObject, Signature } from "@headgate/policy";
import { placesAt, withValuesAt } from "@headgate/policy";
import type { Ancestry, Call, Denial, FoundReferences, Sealed, StateOf, Swap } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { factOf } from "../lineage/holders.ts";
import type { Reading } from "../lineage/labels.ts";
import type { Draft } from "../state/draft.ts";
import { aliasOf, referenceId } from "./tokens.ts";

/** The references in a call's arguments. */
export type Resolution = {
  readonly swaps: readonly Swap[];
  readonly readings: readonly Reading[];
  readonly inherited: Ancestry;
  readonly aliases: readonly string[];
};

export const NO_REFERENCES: Resolution = {
  swaps: [],
  readings: [],
  inherited: { labels: [], receipts: [] },
  aliases: [],
};

/** One answer for every fault, so that it tells nothing of other sessions' references. */
const INVALID: Denial = { guardrail: "reference", message: "The reference is not valid for this call" };

const TOO_MANY: Denial = {
  guardrail: "reference",
  message: `A call may hold at most ${stateLimits.referencesPerCallMax} references`,
};

/** The most characters in all the paths to a call's references. The decider copies the paths into its decision. */
const PATH_CHARS_MAX = 256 * 1024;

/**
 * A front's part: the tokens in the arguments that must be references. A token's id has no key, so no id is made of a
 * value that is not shaped like a token, which could be guessed from it.
 */
export function findReferences(
  args: JsonObject,
  takes: Signature["takes"],
  isToken: (text: string) => boolean,
): Omit<FoundReferences, "hasReadTokens"> {
  const takesJson = JSON.stringify(takes);
  const tokens = new Map<string, FoundReferences["tokens"][number]>();
  let pathChars = 0;
  let hasOtherValue = false;
  for (const { param, kind } of takes) {
    let count = 0;
    for (const { path, value } of placesAt(args, param.split("."))) {
      const place = JSON.stringify(path);
      const known = tokens.get(place);
      if (typeof value !== "string" || !isToken(value) || (known && known.referenceKind !== kind)) hasOtherValue = true;
      else if (!known) tokens.set(place, { path, id: referenceId(value), referenceKind: kind });
      if (!known) pathChars += place.length;
      if (Math.max(++count, tokens.size) > stateLimits.referencesPerCallMax || pathChars > PATH_CHARS_MAX)
        return { takesJson, tokens: [], fault: "too_many" };
    }
  }
  return hasOtherValue
    ? { takesJson, tokens: [], fault: "not_a_token" }
    : { takesJson, tokens: [...tokens.values()], fault: null };
}

/** The decider's part. Null if the front looked for other references than the policies now name. */
export function resolveReferences(call: Call, { takes }: Signature, draft: Draft): Resolution | Denial | null {
  if (takes.length === 0) return NO_REFERENCES;
  const found = call.references;
  if (found?.takesJson !== JSON.stringify(takes)) return null;
  if (found.fault) return found.fault === "too_many" ? TOO_MANY : INVALID;
  const swaps: Swap[] = [];
  const references = new Map<string, StateOf<"Reference">>();
  // It reads them all, so that the decider learns in one pass of all the state that it lacks.
  for (const { path, id, referenceKind } of found.tokens) {
    const reference = draft.read("Reference", id);
    if (reference?.session !== call.use.session || reference.referenceKind !== referenceKind) continue;
    references.set(id, reference);
    swaps.push({ path, value: reference.value });
  }
  if (swaps.length < found.tokens.length) return INVALID;
  const all = [...references.values()].sort((a, b) => a.sequence - b.sequence);
  return {
    swaps,
    readings: all.map(readingOf).reverse(),
    inherited: joined(all.map(({ ancestry }) => ancestry)),
    aliases: [...references.keys()].slice(0, stateLimits.aliasesShownMax).map(aliasOf),
  };
}

export function withSwaps(args: JsonObject, swaps: readonly Swap[], open: (sealed: Sealed) => JsonObject): JsonObject {
  return withValuesAt(
    args,
    swaps.map(({ path, value }) => ({ path, value: open(value).value ?? null })),
  );
}

export function joined(ancestries: readonly Ancestry[]): Ancestry {
  const receipts = [...new Set(ancestries.flatMap((each) => each.receipts))];
  return {
    labels: [...new Set(ancestries.flatMap(({ labels }) => labels))].sort(),
    receipts: receipts.toSpliced(1, Math.max(0, receipts.length - stateLimits.causesMax)),
  };
}

export function readingOf(
  reference: Pick<StateOf<"Reference">, "tool" | "route" | "ancestry" | "sequence" | "atMs">,
): Reading {
  const { tool, route, ancestry } = reference;
  const observation = { evidence: "observed", tags: ancestry.labels, inputSources: [], awaitedScan: null } as const;
  const fact = factOf({ tool, route, path: "mcp_result", toolCallId: "" }, observation, { active: null }, reference);
  return { fact, scope: "reference", apps: [], tags: ancestry.labels, label: null, classes: 0, isUntrusted: false };
}
