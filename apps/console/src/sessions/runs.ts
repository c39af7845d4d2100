/** Filters and groups a session's entries for the timeline. */

import type { Entry } from "./entries.ts";

/** Consecutive similar entries, newest first. The id is that of the oldest entry, so new entries do not change it. */
export type Run = { id: string; readonly entries: [Entry, ...Entry[]] };

/**
 * Removes the entries that only repeat a call: its output if that has no finding, and its approval request. They would
 * break up every group.
 */
export function noteworthy(entries: readonly Entry[]): Entry[] {
  const called = new Set<string | null>();
  for (const { like } of entries) if (like.kind === "call") called.add(like.tool);
  return entries.filter(
    ({ like: { action, tool } }) => !((action === "recorded" || action === "requested") && called.has(tool)),
  );
}

export function runsOf(entries: readonly Entry[]): Run[] {
  const runs: Run[] = [];
  for (const entry of entries) {
    const run = runs.at(-1);
    if (run?.entries[0].like.runKey === entry.like.runKey) {
      run.entries.push(entry);
      run.id = entry.id;
    } else runs.push({ id: entry.id, entries: [entry] });
  }
  return runs;
}
