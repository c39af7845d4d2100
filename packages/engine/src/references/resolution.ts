import type { Ancestry, Call, Denial, Sealed, StateOf, Swap } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { factOf } from "../lineage/holders.ts";
import type { Reading } from "../lineage/labels.ts";
import type { JsonObject, Signature } from "../policy/index.ts";
import type { Draft } from "../state/draft.ts";
import { placesAt, withValuesAt } from "./paths.ts";
import { aliasOf, referenceId } from "./tokens.ts";

/** The references in a call's arguments. */
export type Resolution = {
  readonly swaps: readonly Swap[];
  readonly readings: readonly Reading[];
  readonly inherited: Ancestry;
  readonly aliases: readonly string[];
  /** The arguments as the tool would get them. Null if they are those that were sent. */
  readonly revealed: (() => JsonObject) | null;
};

export const NO_REFERENCES: Resolution = {
  swaps: [],
  readings: [],
  inherited: { labels: [], receipts: [] },
  aliases: [],
  revealed: null,
};

/** One answer for every fault, so that it tells nothing of other sessions' references. */
const INVALID: Denial = { guardrail: "reference", message: "The reference is not valid for this call" };

const TOO_MANY: Denial = {
  guardrail: "reference",
  message: `A call may hold at most ${stateLimits.referencesPerCallMax} references`,
};

export function resolveReferences(call: Call, { takes }: Signature, draft: Draft): Resolution | Denial {
  if (takes.length === 0) return NO_REFERENCES;
  const args = draft.open(call.arguments);
  const swaps = new Map<string, Swap>();
  const references = new Map<string, StateOf<"Reference">>();
  let isValid = true;
  for (const { param, kind } of takes) {
    let count = 0;
    for (const { path, value } of placesAt(args, param.split("."))) {
      if (++count > stateLimits.referencesPerCallMax) return TOO_MANY;
      const id = typeof value === "string" ? referenceId(value) : "";
      const reference = draft.read("Reference", id);
      // It goes on, so that the decider learns in one pass of all the state that it lacks.
      if (reference?.session !== call.use.session || reference?.referenceKind !== kind) isValid = false;
      if (!reference) continue;
      references.set(id, reference);
      swaps.set(JSON.stringify(path), { path, value: reference.value });
    }
    if (swaps.size > stateLimits.referencesPerCallMax) return TOO_MANY;
  }
  if (!isValid) return INVALID;
  const all = [...references.values()].sort((a, b) => a.sequence - b.sequence);
  return {
    swaps: [...swaps.values()],
    readings: all.map(readingOf).reverse(),
    inherited: joined(all.map(({ ancestry }) => ancestry)),
    aliases: [...references.keys()].slice(0, stateLimits.aliasesShownMax).map(aliasOf),
    revealed: swaps.size === 0 ? null : () => withSwaps(args, [...swaps.values()], (sealed) => draft.open(sealed)),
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
