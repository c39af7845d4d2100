/** Lets an admin dismiss a DLP finding that is a false positive. */

import type { BodyOf, Fact, Outcome } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { isEquallySensitive } from "../labels.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { evolveLineage, type Lineage } from "./facts.ts";
import { sessionOwner } from "./owners.ts";

/** Removes tags from some of a fact's reads, in the session and in its principal. The reads keep their other labels. */
export function dismissFinding(body: Omit<BodyOf<"FindingDismissed">, "kind">, draft: Draft): Outcome {
  const { session, factSequence, count, reason } = body;
  const lineage = draft.read("Lineage", sessionOwner(session));
  const fact = lineage?.facts.find(({ sequence }) => sequence === factSequence);
  if (!lineage || !fact) {
    return rejected("not_found", `The session has no record ${factSequence} of its own. Look at it again.`);
  }
  if (fact.tags.length === 0) return rejected("conflict", `Record ${factSequence} has no finding to dismiss`);
  const tags = body.tags ?? fact.tags;
  const absent = tags.find((tag) => !fact.tags.includes(tag));
  if (absent !== undefined) return rejected("conflict", `Record ${factSequence} has no tag '${absent}'`);
  if (count > fact.count) return rejected("conflict", `Record ${factSequence} stands for ${fact.count}, not ${count}`);

  // A lifetime never shrinks, so an expiry of now leaves it as it is.
  draft.put(sessionOwner(session), withoutTags(lineage, fact, tags, count, draft.sequence), draft.atMs);
  const carried = fact.principal === null ? undefined : draft.read("Lineage", fact.principal);
  const copy = carried?.facts.find((other) => includesReadsOf(other, fact));
  if (fact.principal !== null && carried && copy) {
    draft.put(fact.principal, withoutTags(carried, copy, tags, count, draft.sequence), draft.atMs);
  }
  const detail = `${tags.join(", ")} in ${count} of ${fact.count} from ${fact.tool}: ${reason}`;
  return audited(draft, { action: "session.dismiss", target: session, detail });
}

/**
 * Whether a principal's fact spans the session's reads. Any other fact is another session's, and may be a true finding.
 */
function includesReadsOf(carried: Fact, own: Fact): boolean {
  return (
    carried.tool === own.tool &&
    carried.route === own.route &&
    carried.awaitedScan === own.awaitedScan &&
    isEquallySensitive(carried, own) &&
    own.apps.every((app) => carried.apps.includes(app)) &&
    carried.firstSequence <= own.firstSequence &&
    carried.sequence >= own.sequence &&
    carried.count >= own.count
  );
}

/**
 * The dismissed reads keep the fact's number, and the others take the dismissal's. So a dismissal that is sent twice
 * meets the reads that it has cleared, and not those that were left as true.
 */
function withoutTags(lineage: Lineage, fact: Fact, tags: readonly string[], count: number, sequence: number): Lineage {
  const cleared = { ...fact, tags: fact.tags.filter((tag) => !tags.includes(tag)), awaitedScan: null, count };
  const rest = fact.count > count ? [{ ...fact, count: fact.count - count, sequence }] : [];
  // The facts are folded again, so that the cleared reads merge with any equal fact.
  return [...lineage.facts.map((each) => (each === fact ? cleared : each)), ...rest].reduce<Lineage>(
    (folded, each) =>
      evolveLineage(folded, { kind: "LineageChanged", landedScan: null, merged: null, fact: each, maskedCall: null }),
    { ...lineage, facts: [] },
  );
}
