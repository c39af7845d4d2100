import type { Entry } from "./entries.ts";

/** Like entries that came one after another, newest first. Its id is that of the oldest, which new ones do not change. */
export type Run = { id: string; readonly entries: [Entry, ...Entry[]] };

/** Without those that only repeat a call: its output with no finding, and its request. They would break up every run. */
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
