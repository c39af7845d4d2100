import { isDeepStrictEqual } from "node:util";
import type { BodyOf, ItemNames, Labels, Outcome } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { isLabelled } from "../lineage/facts.ts";
import type { WatchedItem } from "../policy/watch.ts";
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

export function storedLabels({ store, names }: Access, state: TenantState): Labels[] {
  const at = (item: number) => state.read("StoredItem", itemHolder(store, item));
  if (names?.gap !== "none") return [at(WHOLE_STORE)?.within ?? NO_LABELS];
  return [
    ...names.items.map(at).flatMap((stored) => (stored ? [stored.own, stored.within] : [])),
    ...names.folders.flatMap((folder) => at(folder)?.own ?? []),
  ];
}

/** All at once, as a decision may change an entity only once. */
export function writeLabels(writes: readonly Access[], labels: Labels, draft: Draft): void {
  if (!isLabelled(labels)) return;
  const touched = new Map<string, { isOwn: boolean; isWithin: boolean; keptMs: number }>();
  for (const { store, names, keptMs } of writes) {
    if (!names?.items.length) continue;
    const touch = (item: number) => {
      const entry = touched.get(itemHolder(store, item)) ?? { isOwn: false, isWithin: false, keptMs };
      touched.set(itemHolder(store, item), entry);
      return entry;
    };
    for (const item of names.items) touch(item).isOwn = true;
    for (const folder of [WHOLE_STORE, ...names.folders]) touch(folder).isWithin = true;
  }
  for (const [holder, { isOwn, isWithin, keptMs }] of touched) {
    const before = draft.read("StoredItem", holder) ?? { own: NO_LABELS, within: NO_LABELS, untilMs: 0 };
    const own = isOwn ? joinedLabels([before.own, labels]) : before.own;
    const within = isWithin ? joinedLabels([before.within, labels]) : before.within;
    const isSame = isSameLabels(own, before.own) && isSameLabels(within, before.within);
    if (isSame && before.untilMs >= draft.atMs + keptMs) continue;
    const untilMs = Math.max(before.untilMs, draft.atMs + keptMs * (1 + SLACK));
    draft.put(holder, { kind: "StoredItem", own, within, untilMs }, untilMs);
  }
}

/** Field by field, as a decoded record has a prototype of its own. */
function isSameLabels(first: Labels, second: Labels): boolean {
  const fieldsOf = ({ classification, tags, apps, isUntrusted }: Labels) => [classification, tags, apps, isUntrusted];
  return isDeepStrictEqual(fieldsOf(first), fieldsOf(second));
}

export function clearItem({ store, item }: Omit<BodyOf<"ItemCleared">, "kind">, draft: Draft): Outcome {
  const holder = itemHolder(store, item);
  const stored = draft.read("StoredItem", holder);
  if (!stored || !isLabelled(joinedLabels([stored.own, stored.within]))) {
    return rejected("not_found", `No label was written to this name in the store '${store}'`);
  }
  draft.put(holder, { kind: "StoredItem", own: NO_LABELS, within: NO_LABELS, untilMs: stored.untilMs }, draft.atMs);
  return audited(draft, { action: "store.clear", target: store, detail: `the item with the fingerprint ${item}` });
}
