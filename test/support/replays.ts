import { setTimeout as sleep } from "node:timers/promises";
import { type Client, FLOW } from "./client.ts";

/** Waits for a job to end. */
export async function ended(admin: Client, job, pollMs = 20) {
  let latest = job;
  while (latest.ended_at === null)
    latest = await sleep(pollMs).then(() => admin.ok("GET", `${FLOW}/replays/${job.id}`));
  return latest;
}

export async function replay(admin: Client, order: object = {}, pollMs?: number) {
  const { report, status, error } = await ended(admin, await admin.ok("POST", `${FLOW}/replays`, order), pollMs);
  if (!report) throw new Error(`the replay is ${status}: ${error}`);
  return report;
}

export async function shadowReport(admin: Client) {
  for (;;) {
    const { caught_up, report } = await admin.ok("GET", `${FLOW}/shadow`);
    if (caught_up) return report;
  }
}

/** The report's counts that are not 0, and those of what it cannot know. */
export function inBrief(report) {
  const names = Object.keys(report).filter((name) => typeof report[name] === "number" && !/^events$|_at$/.test(name));
  const counts = [
    ...names.map((name) => [name, report[name]]),
    ...report.unknowns.map(({ code, count }) => [code, count]),
  ];
  return Object.fromEntries(counts.filter(([name, count]) => count > 0 && name !== "same_calls"));
}
