import type { Mandate } from "@headgate/schemas";
import type { Draft } from "../state/draft.ts";
import { keptUntilMs } from "./authority.ts";

/** What a mandate counts: its runs, the receipts of its inactive runs, or the calls let through to one tool. */
type Subject = readonly ["runs"] | readonly ["inactive"] | readonly [route: string, tool: string];

export function tallyOf({ terms }: Mandate, subject: Subject, draft: Draft): number {
  return draft.read("Tally", JSON.stringify([terms.id, ...subject]))?.calls ?? 0;
}

export function addToTally(mandate: Mandate, subject: Subject, draft: Draft): void {
  const calls = tallyOf(mandate, subject, draft) + 1;
  draft.put(JSON.stringify([mandate.terms.id, ...subject]), { kind: "Tally", calls }, keptUntilMs(mandate));
}
