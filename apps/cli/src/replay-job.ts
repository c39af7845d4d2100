import { setTimeout as sleep } from "node:timers/promises";
import { type Question, type Report, reportShape } from "@headgate/analysis";
import { z } from "zod";
import { FLOW_CONTROL, request } from "./api.ts";

const REPLAYS = `${FLOW_CONTROL}/replays`;
const POLL_MS_MIN = 50;
const POLL_MS_MAX = 1000;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

const Job = z.object({
  id: z.uuid(),
  status: z.string(),
  progress: z.number(),
  ended_at: z.number().nullable(),
  error: z.string().nullable(),
  report: reportShape.nullable(),
});

/** Runs a replay as a job on the server. Ctrl-C cancels the job too. */
export async function replayOnServer(question: Question): Promise<Report> {
  const { policy, baseline, isEnforced: enforce, sinceMs, untilMs, agent, session } = question;
  const window = { since: sinceMs && sinceMs / 1000, until: untilMs && untilMs / 1000 };
  let isInterrupted = false;
  const interrupt = (): void => {
    isInterrupted = true;
  };
  // Once, so that a second Ctrl-C does not wait for the server.
  for (const name of SIGNALS) process.once(name, interrupt);
  try {
    let job = await request(Job, "POST", REPLAYS, { policy, baseline, enforce, ...window, agent, session });
    for (let waitMs = POLL_MS_MIN; job.ended_at === null; waitMs = Math.min(POLL_MS_MAX, waitMs * 1.25)) {
      showProgress(job.status === "queued" ? "Waiting for its turn" : `Replaying: ${Math.floor(job.progress * 100)}%`);
      await sleep(waitMs);
      const path = `${REPLAYS}/${job.id}`;
      job = isInterrupted ? await request(Job, "POST", `${path}/cancel`) : await request(Job, "GET", path);
    }
    if (job.report) return job.report;
    throw new Error(job.error === null ? "the replay was cancelled" : `the replay failed: ${job.error}`);
  } finally {
    showProgress("");
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}

function showProgress(text: string): void {
  if (!process.stderr.isTTY) return;
  process.stderr.cursorTo(0);
  process.stderr.write(text);
  process.stderr.clearLine(1);
}
