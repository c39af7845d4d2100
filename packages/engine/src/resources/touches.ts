/** What a call or an output reads, sends and writes, by the resources and items that it names. */
import type { Gleaning, Inspection, ItemNames, Labels, ToolUse } from "@headgate/schemas";
import { isLabelled } from "../lineage/facts.ts";
import { heldBy, holdersOf } from "../lineage/holders.ts";
import type { Placement } from "../policy/index.ts";
import type { Watch, WatchedItem } from "../policy/watch.ts";
import type { Draft } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { joinedLabels, labelsOfReading, NO_LABELS } from "./labels.ts";
import { type Access, storedLabels, writeLabels } from "./stores.ts";

export type Touches = { readonly read: Labels; readonly sent: Labels; readonly writes: readonly Access[] };

function accessesOf(items: readonly WatchedItem[], found: readonly ItemNames[]): Access[] {
  return items.map(({ question, store, use, keptMs }) => {
    return { question, store, use, keptMs, names: found.find(({ ask }) => ask === question.ask) };
  });
}

function storedIn(accesses: readonly Access[], use: Access["use"], state: TenantState): Labels[] {
  return accesses.filter((access) => access.use === use).flatMap((access) => storedLabels(access, state));
}

const UNTOUCHED: Touches = { read: NO_LABELS, sent: NO_LABELS, writes: [] };

export function touchesOfCall({ resources, items }: Watch, inspection: Inspection, state: TenantState): Touches {
  const hit = resources.filter(({ ask }) => inspection.resources.includes(ask));
  if (hit.length + items.length === 0) return UNTOUCHED;
  const labelsBut = (access: string) => hit.filter((each) => each.access !== access).map(({ labels }) => labels);
  const accesses = accessesOf(
    items.filter(({ question }) => !question.result),
    inspection.names,
  );
  return {
    read: joinedLabels([...labelsBut("send"), ...storedIn(accesses, "reads", state)]),
    sent: joinedLabels([...labelsBut("read"), ...storedIn(accesses, "sends", state)]),
    writes: accesses.filter(({ use }) => use === "writes"),
  };
}

/** What a shell command that could not be read in full may send. Neither the session nor a store takes these labels. */
export function doubtedLabels({ resources }: Watch, { doubtedResources }: Inspection): Labels[] {
  return resources.filter(({ ask }) => doubtedResources.includes(ask)).map(({ labels }) => labels);
}

/**
 * A question on the result that has no answer counts as hit. One on the arguments was settled at the call, but is
 * looked at again where it can be: the call may not have been checked, or an item may have been written since.
 */
export function touchesOfOutput({ resources, items }: Watch, gleaning: Gleaning | null, state: TenantState): Touches {
  const hit = resources.filter(
    ({ ask, isOnResult, access }) =>
      access !== "send" && (isOnResult ? !gleaning?.misses.includes(ask) : gleaning?.hits.includes(ask)),
  );
  const accesses = accessesOf(items, gleaning?.names ?? []).filter(({ question, names }) => question.result || names);
  const read = joinedLabels([...hit.map(({ labels }) => labels), ...storedIn(accesses, "reads", state)]);
  return { read, sent: NO_LABELS, writes: accesses.filter(({ use, question }) => use === "writes" && question.result) };
}

/** What is written may hold all that the session does, and whatever the call itself copies. */
export function recordWrites(
  use: ToolUse,
  { read, sent, writes }: Touches,
  { apps }: Placement,
  draft: Draft,
  policy: PolicyInForce,
): void {
  if (writes.length === 0) return;
  const held = heldBy(draft, holdersOf(use, policy), policy).map(labelsOfReading);
  const copied = joinedLabels([read, sent]);
  writeLabels(writes, joinedLabels([...held, copied, { ...copied, apps: isLabelled(copied) ? apps : [] }]), draft);
}
