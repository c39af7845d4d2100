import { isDeepStrictEqual } from "node:util";
import type { WatchedItem } from "@headgate/policy";
import type { BodyOf, ItemNames, Labels, Outcome } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { isLabelled } from "../lineage/facts.ts";
import { type Draft, rejected } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import { joinedLabels, NO_LABELS } from "./labels.ts";

/** Stands above every item of a store. */
const WHOLE_STORE = -1;
/** An item is written again for its lifetime's sake only once this share of it has passed. */
const SLACK = 1 / 32;

/** `names` is undefined where nobody looked for them. */
export type Access = WatchedItem & { readonly names: ItemNames | undefined };

export function itemHolder(store: string, item: number): string {
  return `item/${store}/${item}`;
}

/** Apart from the folder's own labels, which cover all below it, and which every write there would keep alive. */
function withinHolder(store: string, folder: number): string {
  return `${itemHolder(store, folder)}/within`;
}

export function storedLabels({ store, names }: Access, state: TenantState): Labels[] {
  const holders =
    names?.gap === "none"
      ? [
          ...[...names.items, ...names.folders].map((item) => itemHolder(store, item)),
          ...names.items.map((item) => withinHolder(store, item)),
        ]
      : [withinHolder(store, WHOLE_STORE)];
  return holders.flatMap((holder) => state.read("StoredItem", holder)?.labels ?? []);
}

/** All at once, as a decision may change an entity only once. */
export function writeLabels(writes: readonly Access[], added: Labels, draft: Draft): void {
  if (!isLabelled(added)) return;
  const touched = new Map<string, number>();
  for (const { store, names, keptMs } of writes) {
    if (!names?.items.length) continue;
    for (const item of names.items) touched.set(itemHolder(store, item), keptMs);
    for (const folder of [WHOLE_STORE, ...names.folders]) touched.set(withinHolder(store, folder), keptMs);
  }
  for (const [holder, keptMs] of touched) {
    const before = draft.read("StoredItem", holder) ?? { labels: NO_LABELS, untilMs: 0 };
    const labels = joinedLabels([before.labels, added]);
    if (isSameLabels(labels, before.labels) && before.untilMs >= draft.atMs + keptMs) continue;
    const untilMs = Math.max(before.untilMs, draft.atMs + keptMs * (1 + SLACK));
    draft.put(holder, { kind: "StoredItem", labels, untilMs }, untilMs);
  }
}

/** Field by field, as a decoded record has a prototype of its own. */
function isSameLabels(first: Labels, second: Labels): boolean {
  const fieldsOf = ({ classification, tags, apps, isUntrusted }: Labels) => [classification, tags, apps, isUntrusted];
  return isDeepStrictEqual(fieldsOf(first), fieldsOf(second));
}

export function clearItem({ store, item }: Omit<BodyOf<"ItemCleared">, "kind">, draft: Draft): Outcome {
  const labelled = [itemHolder(store, item), withinHolder(store, item)].flatMap((holder) => {
    const stored = draft.read("StoredItem", holder);
    return stored && isLabelled(stored.labels) ? [{ holder, untilMs: stored.untilMs }] : [];
  });
  if (labelled.length === 0) return rejected("not_found", `No label was written to this name in the store '${store}'`);
  for (const { holder, untilMs } of labelled)
    draft.put(holder, { kind: "StoredItem", labels: NO_LABELS, untilMs }, draft.atMs);
  return audited(draft, { action: "store.clear", target: store, detail: `the item with the fingerprint ${item}` });
}
