/** Filters and groups a session's entries for the timeline. */

import type { Entry } from "./entries.ts";

/** Consecutive similar entries, newest first. The id is that of the oldest entry, so new entries do not change it. */
export type EntryGroup = { id: string; readonly entries: [Entry, ...Entry[]] };

/**
 * Removes the entries that only repeat a call: its output if that has no finding, and its approval request. They would
 * break up every group.
 */
export function withoutRedundant(entries: readonly Entry[]): Entry[] {
  const called = new Set<string | null>();
  for (const { pattern } of entries) if (pattern.kind === "call") called.add(pattern.tool);
  return entries.filter(
    ({ pattern: { action, tool } }) => !((action === "recorded" || action === "requested") && called.has(tool)),
  );
}

export function groupEntries(entries: readonly Entry[]): EntryGroup[] {
  const groups: EntryGroup[] = [];
  for (const entry of entries) {
    const group = groups.at(-1);
    if (group?.entries[0].pattern.groupKey === entry.pattern.groupKey) {
      group.entries.push(entry);
      group.id = entry.id;
    } else groups.push({ id: entry.id, entries: [entry] });
  }
  return groups;
}
