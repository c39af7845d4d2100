/** What processes cost, from Linux's /proc. */
import { readdirSync, readFileSync } from "node:fs";
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

export const MACHINE = `Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}`;

const TICK_MS = 10;
const QUIET_MS = 500;

const read = (pid: number, file: string) => readFileSync(`/proc/${pid}/${file}`, "utf8");

type Pids = number | number[];

/** User and system time, of all their threads. */
export function cpuMs(pid: Pids): number {
  if (Array.isArray(pid)) return pid.reduce((sum, each) => sum + cpuMs(each), 0);
  const fields = read(pid, "stat").split(") ").at(-1).split(" ");
  return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
}

/** Now, and the most that it has been. A megabyte is a million bytes. */
export function residentMb(pid: number) {
  const status = read(pid, "status");
  const mb = (name: string) => Math.round((Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)[1]) * 1024) / 1e6);
  return { now: mb("VmRSS"), peak: mb("VmHWM") };
}

/** The process of that name among those that this one started, however deep. */
export function descendant(name: string, parent = process.pid): number | undefined {
  const threads = readdirSync(`/proc/${parent}/task`);
  const children = threads.flatMap((id) => read(parent, `task/${id}/children`).split(" ").filter(Boolean).map(Number));
  return children.map((pid) => (read(pid, "comm").trim() === name ? pid : descendant(name, pid))).find(Boolean);
}

/** Adds each named process's microseconds of CPU for each of the work's calls. */
export async function withCpu<Result extends { calls: number }>(
  pids: Record<string, Pids>,
  work: () => Promise<Result>,
) {
  const before = Object.values(pids).map(cpuMs);
  const result = await work();
  const spent = Object.entries(pids).map(([name, pid], n) => [name, (1000 * (cpuMs(pid) - before[n])) / result.calls]);
  return { ...result, cpuUs: Object.fromEntries(spent) };
}

/** Gives the seconds that passed before they used less than a tenth of a core. */
export async function untilQuiet(pid: Pids): Promise<number> {
  for (let waitedMs = 0; ; waitedMs += QUIET_MS) {
    const before = cpuMs(pid);
    await sleep(QUIET_MS);
    if (cpuMs(pid) - before < QUIET_MS / 10) return waitedMs / 1000;
  }
}
