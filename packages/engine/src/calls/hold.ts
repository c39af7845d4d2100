import type { Flow, ToolUse } from "@headgate/schemas";
import type { Draft } from "../state/draft.ts";

/** Gives a held call its approval request. A retry of the same call, held by the same rules, gets the same one. */
export function hold(flow: Flow, { agent, session, user, tool, route, argumentsDigest }: ToolUse, draft: Draft): Flow {
  const holding = flow.violations.filter(({ action }) => action === "require_approval");
  const rules = holding.map(({ ruleId }) => ruleId);
  const requiredApprovals = Math.max(...holding.map(({ minApprovals }) => minApprovals));
  const call = JSON.stringify([agent, session, user, tool, route, argumentsDigest]);

  let open = draft.read("Hold", call);
  const isReusable =
    open &&
    open.expiresAtMs > draft.atMs &&
    open.requiredApprovals === requiredApprovals &&
    `${open.rules}` === `${rules}`;
  if (!open || !isReusable) {
    const expiresAtMs = draft.atMs + (holding[0]?.approvalTtlSeconds ?? 0) * 1000;
    open = { kind: "Hold", requestId: requestId(draft.sequence), rules, requiredApprovals, expiresAtMs };
    draft.put(call, open, expiresAtMs);
  }
  return {
    ...flow,
    message: `${flow.message}. Approval request ${open.requestId} is pending.`,
    request: { id: open.requestId, requiredApprovals, expiresAtMs: open.expiresAtMs },
  };
}

/** An odd multiplier permutes the 40-bit numbers, so ids never collide, replay exactly, and do not look alike. */
function requestId(sequence: number): string {
  return `apr_${BigInt.asUintN(40, BigInt(sequence) * 0x9e3779b97fn)
    .toString(16)
    .padStart(10, "0")}`;
}
