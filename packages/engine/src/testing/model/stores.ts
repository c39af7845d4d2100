// The model's reading of "Stores" in docs/resources.md.

import { listOf, resolvePath, select } from "./conditions.ts";
import { isInScope, isLabelled, join } from "./tool-policy.ts";

const DAY_MS = 86_400_000;
const WHOLE_STORE = "";

const normalise = (name) => resolvePath(String(name).toLowerCase());

function foldersAbove(name) {
  const parts = name.split("/");
  return [WHOLE_STORE, ...parts.map((_, length) => parts.slice(0, length).join("/")).filter(Boolean)];
}

/** A late scan has not yet read the names in its result, and so reads the whole store. */
function namesIn(entry, access, use) {
  if (use.kind === "overdue") return entry.result && access === "reads" ? [WHOLE_STORE] : [];
  if (use.kind === "output" && entry.param && access === "writes") return [];
  return entry.param || entry.result ? select(entry, use).values.map(normalise) : [WHOLE_STORE];
}

/** The items that a call or an output names in the `reads`, `writes` or `sends` of the policy's stores. */
export function itemsNamed(policy, access, use) {
  return Object.entries(policy?.stores ?? {}).flatMap(([store, { keep_days: keepDays = 30, ...lists }]) =>
    listOf(lists[access])
      .filter((entry) => isInScope(entry, use))
      .flatMap((entry) => namesIn(entry, access, use))
      .map((name) => ({ store, name, keepDays })),
  );
}

/** Every labelled write to any store. A write to an item is also a write inside each folder above it. */
export class Stores {
  writes = [];

  constructor(count) {
    this.count = count;
  }

  write({ store, name, keepDays }, labels, session, nowMs) {
    if (!this.count("store: a write has labels", isLabelled(labels))) return;
    const untilMs = nowMs + keepDays * DAY_MS;
    const places = [
      { name, isInside: false },
      ...foldersAbove(name).map((folder) => ({ name: folder, isInside: true })),
    ];
    for (const { name, isInside } of places) {
      const kept = this.writes.filter(
        (old) => old.store === store && old.name === name && old.isInside === isInside && old.untilMs > nowMs,
      );
      const write = { store, name, isInside, labels, session, untilMs };
      // Labels add up, and last from the latest write.
      const latestMs = Math.max(untilMs, ...kept.map((old) => old.untilMs));
      for (const each of [...kept, write]) each.untilMs = latestMs;
      this.writes.push(write);
    }
  }

  read({ store, name }, session, nowMs) {
    const isCovering = (write) => !write.isInside && foldersAbove(name).includes(write.name);
    const related = this.writes.filter((write) => write.store === store && (write.name === name || isCovering(write)));
    const kept = related.filter((write) => write.untilMs > nowMs);
    if (related.length > 0) this.count("store: labels are still kept", kept.length > 0);
    if (name === WHOLE_STORE) this.count("store: the whole store has labels", kept.length > 0);
    else if (kept.length > 0) {
      this.count(
        "store: labels only from other sessions",
        kept.every((write) => write.session !== session),
      );
      this.count(
        "store: labels only from inside a folder",
        kept.every((write) => write.isInside),
      );
      this.count("store: labels only from a folder above", kept.every(isCovering));
    }
    return join(kept.map((write) => write.labels));
  }

  clear(store, name) {
    const others = this.writes.filter((write) => write.store !== store || write.name !== normalise(name));
    this.count("store: a cleared item had labels", others.length < this.writes.length);
    this.writes = others;
  }
}
