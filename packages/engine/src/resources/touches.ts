/** What a call or an output reads, sends and writes, by the resources and items that it names. */

import type { Placement, Watch, WatchedItem, WatchedResource } from "@headgate/policy";
import type { ArgumentFindings, ItemNames, Labels, OutputFindings, ToolUse } from "@headgate/schemas";
import { isLabelled } from "../lineage/facts.ts";
import { heldBy, holdersOf } from "../lineage/holders.ts";
import type { Draft } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { joinedLabels, labelsOfReading, NO_LABELS } from "./labels.ts";
import { type Access, storedLabels, writeLabels } from "./stores.ts";

export type Touches = {
  readonly read: Labels;
  /** What is left of `read` if every value in the output is masked. Null if masking would lift nothing. */
  readonly readIfMasked: Labels | null;
  readonly sent: Labels;
  readonly writes: readonly Access[];
};

function accessesOf(items: readonly WatchedItem[], found: readonly ItemNames[]): Access[] {
  return items.map(({ question, store, use, keptMs }) => {
    return {
      question,
      store,
      use,
      keptMs,
      names: found.find(({ entryDigest }) => entryDigest === question.entryDigest),
    };
  });
}

/** An entry that names its items in the arguments counts only if the output came with them. */
function accessesOfOutput(items: readonly WatchedItem[], findings: OutputFindings | null): Access[] {
  return accessesOf(items, findings?.names ?? []).filter(({ question, names }) => question.result || names);
}

function storedIn(accesses: readonly Access[], use: Access["use"], state: TenantState): Labels[] {
  return accesses.filter((access) => access.use === use).flatMap((access) => storedLabels(access, state));
}

const UNTOUCHED: Touches = { read: NO_LABELS, readIfMasked: null, sent: NO_LABELS, writes: [] };

/** Masking hides an entry's values, but the names that it leaves may still be an outsider's text. */
function readsOf(hit: readonly WatchedResource[], stored: readonly Labels[], isShell: boolean) {
  const read = hit.filter(({ access }) => access !== "send");
  const labelsIfMasked = ({ labels, masksValues }: WatchedResource) =>
    masksValues ? { ...NO_LABELS, isUntrusted: labels.isUntrusted } : labels;
  const isMaskable = !isShell && read.some(({ masksValues }) => masksValues);
  return {
    read: joinedLabels([...read.map(({ labels }) => labels), ...stored]),
    readIfMasked: isMaskable ? joinedLabels([...read.map(labelsIfMasked), ...stored]) : null,
  };
}

export function touchesOfCall(
  { resources, items, isShell }: Watch,
  findings: ArgumentFindings,
  state: TenantState,
): Touches {
  const hit = resources.filter(({ entryDigest }) => findings.resources.includes(entryDigest));
  if (hit.length + items.length === 0) return UNTOUCHED;
  const sends = hit.filter(({ access }) => access !== "read").map(({ labels }) => labels);
  const accesses = accessesOf(
    items.filter(({ question }) => !question.result),
    findings.names,
  );
  return {
    ...readsOf(hit, storedIn(accesses, "reads", state), isShell),
    sent: joinedLabels([...sends, ...storedIn(accesses, "sends", state)]),
    writes: accesses.filter(({ use }) => use === "writes"),
  };
}

/** What a shell command that could not be read in full may send. Neither the session nor a store takes these labels. */
export function doubtedLabels({ resources }: Watch, { uncertainResources }: ArgumentFindings): Labels[] {
  return resources.filter(({ entryDigest }) => uncertainResources.includes(entryDigest)).map(({ labels }) => labels);
}

/**
 * A question on the result that has no answer counts as hit. One on the arguments was settled at the call, but is
 * looked at again where it can be: the call may not have been checked, or an item may have been written since.
 */
export function touchesOfOutput(
  { resources, items, isShell }: Watch,
  findings: OutputFindings | null,
  state: TenantState,
): Touches {
  const hit = resources.filter(({ entryDigest, isOnResult }) =>
    isOnResult ? !findings?.misses.includes(entryDigest) : findings?.hits.includes(entryDigest),
  );
  const accesses = accessesOfOutput(items, findings);
  return {
    ...readsOf(hit, storedIn(accesses, "reads", state), isShell),
    sent: NO_LABELS,
    writes: accesses.filter(({ use, question }) => use === "writes" && question.result),
  };
}

/**
 * What is written may hold all that the session does, and whatever the call itself copies. A call whose output can be
 * masked returns the resource itself, as an edit does, and copies it nowhere.
 */
export function recordWrites(
  use: ToolUse,
  { read, readIfMasked, sent, writes }: Touches,
  { apps }: Placement,
  draft: Draft,
  policy: PolicyInForce,
): void {
  if (writes.length === 0) return;
  const held = heldBy(draft, holdersOf(use, policy), policy).map(labelsOfReading);
  const copied = joinedLabels([readIfMasked ?? read, sent]);
  writeLabels(writes, joinedLabels([...held, copied, { ...copied, apps: isLabelled(copied) ? apps : [] }]), draft);
}

/** Whether an output holds an item that a session wrote after a confidential read, or after one with a tag. */
export function readsSensitiveItem({ items }: Watch, findings: OutputFindings, state: TenantState): boolean {
  return storedIn(accessesOfOutput(items, findings), "reads", state).some(
    ({ classification, tags }) =>
      tags.length > 0 || classification === "confidential" || classification === "restricted",
  );
}
