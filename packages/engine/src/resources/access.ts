/** Works out what a call or an output reads, sends and writes, from the resources and stored items that it names. */

import type { PolicyInForce, ResourceSelector, Selectors, StoreSelector, ToolPolicy } from "@headgate/policy";
import type { ArgumentFindings, ItemNames, Labels, OutputFindings, ToolUse } from "@headgate/schemas";
import { isLabelled, joinAll, NO_LABELS } from "../labels.ts";
import { readLineage } from "../lineage/labelled-facts.ts";
import { ownersOf } from "../lineage/owners.ts";
import type { Draft } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import { type ItemAccess, storedLabels, writeLabels } from "./stores.ts";

/** The labels that a call or an output reads and sends, and the items that it writes. */
export type ResourceAccess = {
  readonly read: Labels;
  /** What is left of `read` if every value in the output is masked. Null if masking would lift nothing. */
  readonly readIfMasked: Labels | null;
  readonly sent: Labels;
  readonly writes: readonly ItemAccess[];
};

function itemAccesses(items: readonly StoreSelector[], found: readonly ItemNames[]): ItemAccess[] {
  return items.map(({ itemNames, store, use, keptMs }) => {
    const names = found.find(({ entryDigest }) => entryDigest === itemNames.entryDigest);
    return { itemNames, store, use, keptMs, names };
  });
}

/** An entry that names its items in the arguments counts only if the output came with them. */
function itemAccessesOfOutput(items: readonly StoreSelector[], findings: OutputFindings | null): ItemAccess[] {
  return itemAccesses(items, findings?.names ?? []).filter(({ itemNames, names }) => itemNames.result || names);
}

function storedIn(accesses: readonly ItemAccess[], use: ItemAccess["use"], state: TenantState): Labels[] {
  return accesses.filter((access) => access.use === use).flatMap((access) => storedLabels(access, state));
}

const NO_ACCESS: ResourceAccess = { read: NO_LABELS, readIfMasked: null, sent: NO_LABELS, writes: [] };

/**
 * The labels that are read. Masking hides an entry's values, but the names that it leaves may still be untrusted text.
 */
function readsOf(hit: readonly ResourceSelector[], stored: readonly Labels[], isShell: boolean) {
  const read = hit.filter(({ access }) => access !== "send");
  const labelsIfMasked = ({ labels, masksValues }: ResourceSelector) =>
    masksValues ? { ...NO_LABELS, isUntrusted: labels.isUntrusted } : labels;
  const isMaskable = !isShell && read.some(({ masksValues }) => masksValues);
  return {
    read: joinAll([...read.map(({ labels }) => labels), ...stored]),
    readIfMasked: isMaskable ? joinAll([...read.map(labelsIfMasked), ...stored]) : null,
  };
}

export function accessOfCall(
  { resources, items, isShell }: Selectors,
  findings: ArgumentFindings,
  state: TenantState,
): ResourceAccess {
  const hit = resources.filter(({ entryDigest }) => findings.resources.includes(entryDigest));
  if (hit.length + items.length === 0) return NO_ACCESS;
  const sends = hit.filter(({ access }) => access !== "read").map(({ labels }) => labels);
  const accesses = itemAccesses(
    items.filter(({ itemNames }) => !itemNames.result),
    findings.names,
  );
  return {
    ...readsOf(hit, storedIn(accesses, "reads", state), isShell),
    sent: joinAll([...sends, ...storedIn(accesses, "sends", state)]),
    writes: accesses.filter(({ use }) => use === "writes"),
  };
}

/**
 * The labels of what a call sends, and of what it may send if it has a shell command that could not be read in full.
 * Neither the session nor a store takes those uncertain labels.
 */
export function labelsSentBy(selectors: Selectors, findings: ArgumentFindings, state: TenantState): Labels {
  const uncertain = selectors.resources.filter(({ entryDigest }) => findings.uncertainResources.includes(entryDigest));
  return joinAll([accessOfCall(selectors, findings, state).sent, ...uncertain.map(({ labels }) => labels)]);
}

/**
 * What an output reads and writes. A condition on the result that was not tested counts as met. One on the arguments
 * was settled at the call, but is looked at again where possible: the call may not have been checked, or an item may
 * have been written since.
 */
export function accessOfOutput(
  { resources, items, isShell }: Selectors,
  findings: OutputFindings | null,
  state: TenantState,
): ResourceAccess {
  const hit = resources.filter(({ entryDigest, isOnResult }) =>
    isOnResult ? !findings?.misses.includes(entryDigest) : findings?.hits.includes(entryDigest),
  );
  const accesses = itemAccessesOfOutput(items, findings);
  return {
    ...readsOf(hit, storedIn(accesses, "reads", state), isShell),
    sent: NO_LABELS,
    writes: accesses.filter(({ use, itemNames }) => use === "writes" && itemNames.result),
  };
}

/**
 * Labels the items that are written. They may contain all that the session has read, and whatever the call itself reads
 * or sends, which includes its tool's own labels and the tags `found` in its output. A call whose output can be masked
 * returns the resource itself, as an edit does, and copies it nowhere.
 */
export function recordWrites(
  use: ToolUse,
  { read, readIfMasked, sent, writes }: ResourceAccess,
  toolPolicy: ToolPolicy,
  draft: Draft,
  policy: PolicyInForce,
  found = NO_LABELS,
): void {
  if (writes.length === 0) return;
  const carried = readLineage(draft, ownersOf(use, policy), policy).map(({ labels }) => labels);
  const copied = joinAll([readIfMasked ?? read, sent, { ...toolPolicy, apps: [] }, found]);
  writeLabels(
    writes,
    joinAll([...carried, copied, { ...copied, apps: isLabelled(copied) ? toolPolicy.apps : [] }]),
    draft,
  );
}

/** Whether an output contains an item that a session wrote after a confidential read, or after one with a tag. */
export function readsSensitiveItem({ items }: Selectors, findings: OutputFindings, state: TenantState): boolean {
  return storedIn(itemAccessesOfOutput(items, findings), "reads", state).some(
    ({ classification, tags }) =>
      tags.length > 0 || classification === "confidential" || classification === "restricted",
  );
}
