import type { Mandate, Run, RunEnding } from "@headgate/schemas";
import type { Draft } from "../state/draft.ts";
import { keptUntilMs } from "./authority.ts";

/** A run that has expired only by an unconfirmed clock may be active again, so a revocation must still reach it. */
export function stillOpen({ openRuns }: Mandate, { confirmedMs }: Draft): Mandate["openRuns"] {
  return openRuns.filter(({ expiresAtMs }) => expiresAtMs > confirmedMs);
}

/** Ends each open run that `endingOf` gives an ending for, all in this one decision. The caller saves the mandate. */
export function endRuns(
  mandate: Mandate,
  endingOf: (run: Run) => RunEnding | null,
  draft: Draft,
): Pick<Mandate, "openRuns"> & { readonly endedRuns: readonly string[] } {
  const open = stillOpen(mandate, draft);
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
