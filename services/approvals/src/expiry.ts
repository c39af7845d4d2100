/** Reports the approval requests that have expired, and removes old entries from the indexes. */

import { clock } from "@headgate/clock";
import { pause } from "@headgate/common/backoff";
import { encodeEvent } from "@headgate/event-store";
import type { PartitionContext } from "./context.ts";

const SWEEP_INTERVAL_MS = 1000;
const REPORTS_AT_ONCE_MAX = 1000;
/**
 * While no decider answers, the same requests stay overdue. They are reported only this often, so that they do not fill
 * the log.
 */
const REPORT_AGAIN_MS = 30_000;

/**
 * Sends the decider an event for each expired request, so that the decision stream and any waiting agent learn of it.
 */
export async function reportExpiry(context: PartitionContext): Promise<void> {
  const { requestIndex, appender, ids, signal } = context;
  let reportedAtMs = new Map<string, number>();
  await context.follower.catchUp(signal);
  while (!signal.aborted) {
    // Removing and reporting cannot be undone, so they go by the confirmed time and not by a clock that may yet be
    // corrected.
    const atMs = context.follower.confirmedMs;
    requestIndex.forgetBefore(atMs);
    context.mandates.forgetBefore(atMs);
    const earlier = reportedAtMs;
    reportedAtMs = new Map();
    const overdue = [
      ...requestIndex.overdue(atMs, REPORTS_AT_ONCE_MAX),
      ...requestIndex.fromFuture(clock.nowMs(), REPORTS_AT_ONCE_MAX),
    ];
    const reports = overdue.map(async ({ tenant, id: requestId }) => {
      const lastAtMs = earlier.get(`${tenant}/${requestId}`) ?? 0;
      const isDue = atMs - lastAtMs >= REPORT_AGAIN_MS;
      reportedAtMs.set(`${tenant}/${requestId}`, isDue ? atMs : lastAtMs);
      if (!isDue) return;
      const metadata = { tenant, id: ids.next(tenant, "expiry"), keyId: null, traceparent: null };
      const { to, record } = encodeEvent(context, { metadata, body: { kind: "RequestOverdue", requestId } });
      await appender.append(to, record, signal);
    });
    await Promise.all(reports);
    await pause(SWEEP_INTERVAL_MS, signal);
  }
}
