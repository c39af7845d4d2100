/** The options that the commands over history share. */
import { Option } from "@commander-js/extra-typings";
import type { ReplayOptions, Report } from "@headgate/replay";
import { replayOnServer } from "../replay-job.ts";
import { parseFailOn } from "../report/gate.ts";
import { checkWindow, parseTime, TIME_HELP } from "../time-option.ts";
import { replayFile } from "../traces/replay-file.ts";

export const since = () => new Option("--since <time>", TIME_HELP).argParser(parseTime);
export const until = () =>
  new Option("--until <time>", "as --since; what happens at that time is left out").argParser(parseTime);
export const from = () => new Option("--from <file>", "read a trace, with no server; - is standard input");
export const enforce = () => new Option("--enforce", "set aside the monitor mode of the policy and of the tenant");

export const json = () => new Option("--json", "print the whole report as JSON");
export const html = () => new Option("--html <file>", "also write the report as one page");
export const failOn = () =>
  new Option(
    "--fail-on <limits>",
    "exit with 2 past any of them, as loosened,newly-blocked=10,newly-held=2%",
  ).argParser(parseFailOn);

export type HistoryChoice = {
  readonly from?: string;
  readonly since?: number;
  readonly until?: number;
  readonly agent?: string;
  readonly session?: string;
  readonly enforce?: true;
};

/** Refuses to read standard input for two options. The keys of `files` are the options' names. */
export function checkOneStandardInput(files: Readonly<Record<string, string | undefined>>): void {
  const names = Object.keys(files).filter((name) => files[name] === "-");
  if (names.length > 1) throw new Error(`only one of --${names.join(" and --")} can be standard input`);
}

/** Replays the file or the server's log that the options name. */
export function replayChosen(
  choice: HistoryChoice,
  policies: Pick<ReplayOptions, "policy" | "baseline">,
): Promise<Report> {
  checkWindow(choice);
  const question = {
    ...policies,
    isEnforced: choice.enforce === true,
    sinceMs: choice.since ?? null,
    untilMs: choice.until ?? null,
    agent: choice.agent ?? null,
    session: choice.session ?? null,
    afterSequence: 0,
  };
  return choice.from === undefined ? replayOnServer(question) : replayFile(choice.from, question);
}
