import type { Mandate, Run, RunEnding } from "@headgate/schemas";
import type { Draft } from "../state/draft.ts";
import { keptUntilMs } from "./authority.ts";

export function stillOpen({ openRuns }: Mandate, atMs: number): Mandate["openRuns"] {
  return openRuns.filter(({ expiresAtMs }) => expiresAtMs > atMs);
}

/** Ends each open run that `endingOf` gives an ending for, all in this one decision. The caller saves the mandate. */
export function endRuns(
  mandate: Mandate,
  endingOf: (run: Run) => RunEnding | null,
  draft: Draft,
): Pick<Mandate, "openRuns"> & { readonly endedRuns: readonly string[] } {
  const open = stillOpen(mandate, draft.atMs);
  const ended = new Set<string>();
  for (const { id } of open) {
    const run = draft.read("Run", id);
    const ending = run && endingOf(run);
    if (!run || !ending) continue;
    draft.put(id, { ...run, ending, endedAtMs: draft.atMs }, keptUntilMs(mandate));
    ended.add(id);
  }
  return { openRuns: open.filter(({ id }) => !ended.has(id)), endedRuns: [...ended] };
}
