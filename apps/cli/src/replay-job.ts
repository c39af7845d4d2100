/** Starts, polls, lists and cancels replay jobs on the server. */

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, messageOf } from "@headgate/common/errors";
import { printNote } from "@headgate/common/terminal";
import { type ReplayOptions, type Report, reportSchema } from "@headgate/replay";
import { z } from "zod";
import { FLOW_CONTROL, RequestFailure, request, segment } from "./api.ts";
import { interruptibly } from "./interruption.ts";

const REPLAYS = `${FLOW_CONTROL}/replays`;
const POLL_MS_MIN = 50;
const POLL_MS_MAX = 1000;
/** How long polling goes on without an answer, which is long enough for a front to restart. */
const OUTAGE_MS_MAX = 60_000;

const JobSummary = z.looseObject({
  id: z.uuid(),
  status: z.string(),
  progress: z.number(),
  created_at: z.number(),
  ended_at: z.number().nullable(),
  error: z.string().nullable(),
});
type JobSummary = z.infer<typeof JobSummary>;
const Job = JobSummary.extend({ report: reportSchema.nullable() });
type Job = z.infer<typeof Job>;

export async function listJobs(): Promise<JobSummary[]> {
  return (await request(z.object({ replays: z.array(JobSummary) }), "GET", REPLAYS)).replays;
}

export function cancelJob(id: string): Promise<JobSummary> {
  return request(JobSummary, "POST", `${REPLAYS}/${segment(id)}/cancel`);
}

/** Runs a replay as a job on the server. A job that is given up, by Ctrl-C too, is cancelled. */
export function replayOnServer(options: ReplayOptions): Promise<Report> {
  const { policy, baseline, isEnforced: enforce, sinceMs, untilMs, agent, session } = options;
  const window = { since: sinceMs && sinceMs / 1000, until: untilMs && untilMs / 1000 };
  return interruptibly(async (interrupted) => {
    const started = await request(Job, "POST", REPLAYS, { policy, baseline, enforce, ...window, agent, session });
    const { report, error } = await waitForEnd(started, interrupted)
      .finally(() => showProgress(""))
      .catch((cause) => giveUp(started, cause, interrupted));
    if (report) return report;
    throw new Error(error === null ? "the replay was cancelled" : `the replay failed: ${error}`);
  });
}

async function waitForEnd(started: Job, signal: AbortSignal): Promise<Job> {
  const interruption = once(signal, "abort").then(() => null);
  let [job, answeredAtMs] = [started, performance.now()];
  for (let waitMs = POLL_MS_MIN; job.ended_at === null; waitMs = Math.min(POLL_MS_MAX, waitMs * 1.25)) {
    await sleep(waitMs, undefined, { signal });
    try {
      job = (await Promise.race([request(Job, "GET", `${REPLAYS}/${job.id}`), interruption])) ?? job;
      answeredAtMs = performance.now();
      showProgress(job.status === "queued" ? "Waiting for its turn" : `Replaying: ${Math.floor(job.progress * 100)}%`);
    } catch (error) {
      if (!isTransient(error) || performance.now() - answeredAtMs > OUTAGE_MS_MAX) throw error;
      showProgress("No answer. Trying again");
    }
  }
  return job;
}

function isTransient(error: unknown): boolean {
  return error instanceof RequestFailure && (error.status === null || error.status === 429 || error.status >= 500);
}

async function giveUp({ id }: Job, cause: unknown, interrupted: AbortSignal): Promise<never> {
  if (cause instanceof RequestFailure && cause.status === 404) {
    throw new Failure("the server no longer has this replay", [
      "Jobs are kept in memory, so the replay service has probably restarted. Run the command again.",
    ]);
  }
  try {
    await cancelJob(id);
  } catch (error) {
    printNote(`warning: the job could not be cancelled: ${messageOf(error)}`);
    printNote(`  To try again: headgate replay cancel ${id}`);
    throw interrupted.aborted ? new Error("interrupted") : cause;
  }
  throw interrupted.aborted ? new Error("the replay was cancelled") : cause;
}

function showProgress(text: string): void {
  if (!process.stderr.isTTY) return;
  process.stderr.cursorTo(0);
  process.stderr.write(text);
  process.stderr.clearLine(1);
}
