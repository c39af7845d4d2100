import { clock } from "@headgate/clock";
import { eventPosting } from "@headgate/event-store";
import { pause } from "@headgate/log";
import type { Desk } from "./parts.ts";

const SWEEP_INTERVAL_MS = 1000;
const REPORTS_AT_ONCE_MAX = 1000;
/** While no decider answers, the same requests stay overdue, and must not fill the log. */
const REPORT_AGAIN_MS = 30_000;

/** Tells the decider of requests that have run out, so that the decision stream, and whoever waits, hears of it. */
export async function reportExpiry(desk: Desk): Promise<void> {
  const { view, appender, ids, signal } = desk;
  let reportedAtMs = new Map<string, number>();
  await desk.follower.catchUp(signal);
  while (!signal.aborted) {
    // What is forgotten or reported cannot be undone, so it must not rest on a clock that may yet come back.
    const atMs = desk.follower.confirmedMs;
    view.forgetBefore(atMs);
    desk.mandates.forgetBefore(atMs);
    const earlier = reportedAtMs;
    reportedAtMs = new Map();
    const overdue = [
      ...view.overdue(atMs, REPORTS_AT_ONCE_MAX),
      ...view.fromFuture(clock.nowMs(), REPORTS_AT_ONCE_MAX),
    ];
    const reports = overdue.map(async ({ tenant, id: requestId }) => {
      const lastAtMs = earlier.get(`${tenant}/${requestId}`) ?? 0;
      const isDue = atMs - lastAtMs >= REPORT_AGAIN_MS;
      reportedAtMs.set(`${tenant}/${requestId}`, isDue ? atMs : lastAtMs);
      if (!isDue) return;
      const metadata = { tenant, id: ids.next(tenant, "expiry"), keyId: null, traceparent: null };
      const { to, record } = eventPosting(desk, { metadata, body: { kind: "RequestOverdue", requestId } });
      await appender.append(to, record, signal);
    });
    await Promise.all(reports);
    await pause(SWEEP_INTERVAL_MS, signal);
  }
}
