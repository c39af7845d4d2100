/** Keeps the labels of stored items, such as files, so that they follow data from one session into another. */

import type { StoreSelector } from "@headgate/policy";
import type { BodyOf, ItemNames, Labels, Outcome } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { isLabelled, isSameLabels, joinAll, NO_LABELS } from "../labels.ts";
import { type Draft, rejected } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";

/** Stands for the folder that contains every item of a store. */
const WHOLE_STORE = -1;
/** An item's lifetime is extended by this share, so that most writes need not renew it. */
const SLACK = 1 / 32;

/** A `stores` entry, with the names that it found. `names` is undefined if the entry was not evaluated. */
export type ItemAccess = StoreSelector & { readonly names: ItemNames | undefined };

function itemId(store: string, item: number): string {
  return `item/${store}/${item}`;
}

/**
 * The id for the labels of all that was written below a folder. They are kept apart from the folder's own labels, which
 * cover everything below it, and which every write there would otherwise keep alive.
 */
function contentsId(store: string, folder: number): string {
  return `${itemId(store, folder)}/within`;
}

/**
 * The labels of the named items, of the folders above them and of all below them. With names missing, of the whole
 * store.
 */
export function storedLabels({ store, names }: ItemAccess, state: TenantState): Labels[] {
  const ids =
    names?.gap === "none"
      ? [
          ...[...names.items, ...names.folders].map((item) => itemId(store, item)),
          ...names.items.map((item) => contentsId(store, item)),
        ]
      : [contentsId(store, WHOLE_STORE)];
  return ids.flatMap((id) => state.read("StoredItem", id)?.labels ?? []);
}

/**
 * Adds labels to the written items. It takes all of a call's writes at once, as a decision may change an entity only
 * once.
 */
export function writeLabels(writes: readonly ItemAccess[], added: Labels, draft: Draft): void {
  if (!isLabelled(added)) return;
  const lifetimes = new Map<string, number>();
  for (const { store, names, keptMs } of writes) {
    if (!names?.items.length) continue;
    for (const item of names.items) lifetimes.set(itemId(store, item), keptMs);
    for (const folder of [WHOLE_STORE, ...names.folders]) lifetimes.set(contentsId(store, folder), keptMs);
  }
  for (const [id, keptMs] of lifetimes) {
    const before = draft.read("StoredItem", id) ?? { labels: NO_LABELS, untilMs: 0 };
    const labels = joinAll([before.labels, added]);
    if (isSameLabels(labels, before.labels) && before.untilMs >= draft.atMs + keptMs) continue;
    const untilMs = Math.max(before.untilMs, draft.atMs + keptMs * (1 + SLACK));
    draft.put(id, { kind: "StoredItem", labels, untilMs }, untilMs);
  }
}

/** Drops an item's labels, at an admin's request. */
export function clearItem({ store, item }: Omit<BodyOf<"ItemCleared">, "kind">, draft: Draft): Outcome {
  const labelled = [itemId(store, item), contentsId(store, item)].flatMap((id) => {
    const stored = draft.read("StoredItem", id);
    return stored && isLabelled(stored.labels) ? [{ id, untilMs: stored.untilMs }] : [];
  });
  if (labelled.length === 0) return rejected("not_found", `No label was written to this name in the store '${store}'`);
  for (const { id, untilMs } of labelled) draft.put(id, { kind: "StoredItem", labels: NO_LABELS, untilMs }, draft.atMs);
  return audited(draft, { action: "store.clear", target: store, detail: `the item with the fingerprint ${item}` });
}
