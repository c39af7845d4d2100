/** Counts what a mandate has used: its budgets, its receipts and its runs. */

import type { Denial, Mandate, Permission, Usage } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import type { Draft } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import { keptUntilMs } from "./authority.ts";
import { type NeededPermissions, permits } from "./permissions.ts";

export function usageOf({ terms }: Mandate, state: TenantState): Usage {
  return state.read("Usage", terms.id) ?? { mandateId: terms.id, receipts: 0, spent: terms.budgets.map(() => 0) };
}

export function hasRoomForReceipt({ receipts }: Usage): boolean {
  return receipts < stateLimits.receiptsMax;
}

/**
 * Denies a call if the mandate has nothing left for it. `call` is null if it costs nothing, as in a later round of an
 * allowed call.
 */
export function budgetDenial({ terms }: Mandate, usage: Usage, call: NeededPermissions | null): Denial | null {
  const denial = (message: string): Denial => ({ guardrail: "run_budget", message });
  if (!hasRoomForReceipt(usage)) return denial(`The mandate has had its ${stateLimits.receiptsMax} calls`);
  const empty =
    call && terms.budgets.find(({ on, callsMax }, index) => drawsOn(on, call) && (usage.spent[index] ?? 0) >= callsMax);
  return empty ? denial(`The mandate's budget of ${empty.callsMax} for '${empty.on.tool}' is spent`) : null;
}

export function spentAfter({ terms }: Mandate, { spent }: Usage, call: NeededPermissions): number[] {
  return terms.budgets.map(({ on }, index) => (spent[index] ?? 0) + Number(drawsOn(on, call)));
}

/**
 * Whether a call counts against a budget. It counts under either policy's name for it, and in upper or lower case,
 * since a server may ignore case.
 */
function drawsOn(budget: Permission, { pinned, today }: NeededPermissions): boolean {
  const folded = (permission: Permission): Permission => ({ ...permission, tool: permission.tool.toLowerCase() });
  return [pinned, today].some((call) => permits([folded(budget)], folded(call)));
}

/** What a mandate counts: its runs, the receipts of its inactive runs, or the calls let through to one tool. */
type Counter = readonly ["runs"] | readonly ["inactive"] | readonly [route: string, tool: string];

export function tallyOf({ terms }: Mandate, counter: Counter, draft: Draft): number {
  return draft.read("Tally", JSON.stringify([terms.id, ...counter]))?.calls ?? 0;
}

export function addToTally(mandate: Mandate, counter: Counter, draft: Draft): void {
  const calls = tallyOf(mandate, counter, draft) + 1;
  draft.put(JSON.stringify([mandate.terms.id, ...counter]), { kind: "Tally", calls }, keptUntilMs(mandate));
}
