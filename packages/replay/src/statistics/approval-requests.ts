/** Works out which held calls would open an approval request, for the report's count of approvals a day. */

import { type CallResult, letsThrough, type PastCall } from "@headgate/engine/replay";
import { stateLimits } from "@headgate/engine/state";
import type { PolicyInForce } from "@headgate/policy";
import { ExpiringMap } from "../expiring-map.ts";

/** The approval requests that one side's answers would open. A retry of a held call waits on the same one. */
export class ApprovalRequests {
  readonly #open = new ExpiringMap<{ readonly untilMs: number }>();

  /** Notes a call's answer, and says whether it opens a new request. */
  opens(call: PastCall, { action, rules }: CallResult, { saved }: PolicyInForce): boolean {
    if (call.isSuperseded) return false;
    const { atMs } = call;
    if (call.approvals > 0 && letsThrough(action)) this.#open.delete(keyOf(call));
    if (action !== "require_approval") return false;
    const key = keyOf(call);
    if (this.#open.get(key, atMs)) return false;
    const seconds = saved?.rules.find(({ id }) => id === rules[0])?.approval_ttl_seconds;
    this.#open.set(key, { untilMs: atMs + (seconds ?? stateLimits.defaultLifetimeSeconds) * 1000 }, atMs);
    return true;
  }
}

function keyOf({ use: { agent, session, user, tool, route, argumentsDigest } }: PastCall): string {
  return JSON.stringify([agent, session, user, tool, route, argumentsDigest]);
}
