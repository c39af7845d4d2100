import { tally } from "../../support/tally.ts";
import { check, type Findings } from "./check.ts";
import { loadHistory, loadLog } from "./files.ts";
import { grouped, type Operation } from "./history.ts";
import { SLOW_RECOVERY_MS } from "./recovery.ts";

const EXAMPLES_MAX = 5;

const seconds = (ms: number | null) => (Number.isFinite(ms) ? `${(ms / 1000).toFixed(1)} s` : "never");

function endings(operations: Operation[]): string {
  const counts = tally(operations.map(({ ending }) => ending));
  const parts = ["answered", "degraded", "refused", "lost"].map((ending) => `${counts[ending] ?? 0} ${ending}`);
  return `${operations.length}: ${parts.join(", ")}`;
}

/** Checks a run from its files alone. */
export async function checkFolder(folder: string, say: (line: string) => void): Promise<Findings> {
  const [history, log] = [await loadHistory(folder), await loadLog(folder)];
  const findings = check(history, log);
  const { violations, recoveries } = findings;

  for (const { name, ms } of recoveries) {
    const mark = ms !== null && ms > SLOW_RECOVERY_MS ? `  SLOW: over ${seconds(SLOW_RECOVERY_MS)}` : "";
    say(`${seconds(ms).padStart(8)}  ${name}${mark}`);
  }
  const times = recoveries.map(({ ms }) => ms ?? Number.POSITIVE_INFINITY).sort((a, b) => a - b);
  if (times.length > 0) {
    const [median, worst, last] = [times[times.length >> 1], times.at(-1), recoveries.at(-1).ms].map(seconds);
    say(`Recovery        median ${median}, worst ${worst}, after the last fault ${last}`);
  }
  say(`Calls           ${endings(history.operations.filter(({ kind }) => kind === "call"))}`);
  say(`Other requests  ${endings(history.operations.filter(({ kind }) => kind !== "call"))}`);
  const strays = log.entries.filter(({ isInPlace }) => !isInPlace).length;
  const repeats = log.events.length - new Set(log.events.map(({ tenant, id }) => `${tenant} ${id}`)).size;
  say(`The log         ${log.entries.length - strays} decisions, ${strays} fenced records, ${repeats} repeated events`);
  say(`Violations      ${violations.length}`);
  for (const [rules, some] of grouped(violations, ({ broken }) => broken.join(" and "))) {
    say(`  ${/^\d/.test(rules) ? "promise " : ""}${rules}: ${some.length}`);
    for (const { text } of some.slice(0, EXAMPLES_MAX)) say(`    ${text}`);
  }
  return findings;
}
