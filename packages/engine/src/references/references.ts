/** Resolves the reference tokens in a call to their sealed values and their labels. */

import type { ToolReferences } from "@headgate/policy";
import type { Ancestry, Call, Denial, StateOf, Swap } from "@headgate/schemas";
import { tagged } from "../labels.ts";
import { stateLimits } from "../limits.ts";
import { createFact } from "../lineage/facts.ts";
import type { LabelledFact } from "../lineage/labelled-facts.ts";
import type { Draft } from "../state/draft.ts";

/** The references in a call's arguments. */
export type ResolvedReferences = {
  readonly swaps: readonly Swap[];
  readonly facts: readonly LabelledFact[];
  readonly inherited: Ancestry;
  readonly aliases: readonly string[];
};

export const NO_REFERENCES: ResolvedReferences = {
  swaps: [],
  facts: [],
  inherited: { labels: [], receipts: [] },
  aliases: [],
};

/** This much of an id is enough to tell references apart in a receipt. */
const ALIAS_CHARS = 12;

/** Every fault gets this one answer, so that it reveals nothing about other sessions' references. */
const INVALID: Denial = { guardrail: "reference", message: "The reference is not valid for this call" };

const TOO_MANY: Denial = {
  guardrail: "reference",
  message: `A call may hold at most ${stateLimits.referencesPerCallMax} references`,
};

/** Looks up the tokens that the front found. Null if it looked for other references than the policies now name. */
export function resolveReferences(
  call: Call,
  { takes }: ToolReferences,
  draft: Draft,
): ResolvedReferences | Denial | null {
  if (takes.length === 0) return NO_REFERENCES;
  const found = call.references;
  if (found?.takesJson !== JSON.stringify(takes)) return null;
  if (found.fault) return found.fault === "too_many" ? TOO_MANY : INVALID;
  const swaps: Swap[] = [];
  const references = new Map<string, StateOf<"Reference">>();
  // The loop does not stop at a bad token, so that the decider learns in one pass of all the state that it must load.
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
    facts: all.map(factOfReference).reverse(),
    inherited: joinAncestries(all.map(({ ancestry }) => ancestry)),
    aliases: [...references.keys()]
      .slice(0, stateLimits.aliasesShownMax)
      .map((id) => `ref:${id.slice(0, ALIAS_CHARS)}`),
  };
}

/** The ancestry of something that was made from all of these. */
export function joinAncestries(ancestries: readonly Ancestry[]): Ancestry {
  const receipts = [...new Set(ancestries.flatMap((each) => each.receipts))];
  return {
    labels: [...new Set(ancestries.flatMap(({ labels }) => labels))].sort(),
    receipts: receipts.toSpliced(1, Math.max(0, receipts.length - stateLimits.causesMax)),
  };
}

/** A reference in the form in which rules see it. */
export function factOfReference(
  reference: Pick<StateOf<"Reference">, "tool" | "route" | "ancestry" | "sequence" | "atMs">,
): LabelledFact {
  const { tool, route, ancestry } = reference;
  const labels = tagged(ancestry.labels);
  // The path is only shown in the source. A reference does not record it, since only the gateway issues references.
  const use = { tool, route, path: "mcp_result", toolCallId: "" } as const;
  const fact = createFact(use, { evidence: "observed", labels }, null, reference);
  return { fact, scope: "reference", labels, classes: 0 };
}
