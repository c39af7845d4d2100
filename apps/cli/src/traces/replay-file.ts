/** Replays a trace file in the command's own process, with no server. */

import { createReadStream } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { Failure, messageOf } from "@headgate/common/errors";
import { printNote } from "@headgate/common/terminal";
import { memberSpan } from "@headgate/front/json-outline";
import { type CompiledPolicy, compileVersion, NO_POLICY, type PolicyInForce, putInForce } from "@headgate/policy";
import {
  argumentsOf,
  hasOutputText,
  Replay,
  type ReplayOptions,
  type Report,
  type ScanResult,
  type ToolUseLine,
  type TraceLine,
  TraceReader,
} from "@headgate/replay";
import { EXPORT_ENDED, formatUtc } from "@headgate/replay/wording";
import { describeFileError, displayName } from "../policy-file.ts";
import { BadLine, parseLine } from "./line-parsing.ts";
import { linesOf, UnreadableLine } from "./lines.ts";
import { extractFindings, scanForTags } from "./scanning.ts";
import { TraceStructure } from "./structure.ts";

const LISTED_MAX = 20;
const CHUNK_BYTES = 256 * 1024;

/**
 * Replays a trace, or standard input for "-". One bad line means no report, because that line could have been a read.
 */
export async function replayFile(path: string, options: ReplayOptions): Promise<Report> {
  const structure = new TraceStructure();
  const listed: string[] = [];
  let [lineCount, badCount] = [0, 0];
  let feeder: TraceFeeder | undefined;
  let stop: string | undefined;

  try {
    for await (const batch of linesOf(
      path === "-" ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES }),
    )) {
      for (const source of batch) {
        try {
          const line = parseLine(source, lineCount++ === 0);
          // After a bad line, the rest are only parsed, because their place in the history is not known.
          if (badCount > 0) continue;
          structure.check(line, source.number);
          feeder ??= new TraceFeeder(options, line);
          feeder.take(line, hasOutputText(line) ? await feeder.scan(source.text, line) : undefined);
        } catch (error) {
          if (!(error instanceof BadLine)) throw error;
          if (++badCount <= LISTED_MAX) listed.push(`line ${source.number}: ${error.message}`);
        }
      }
    }
  } catch (error) {
    if (!(error instanceof UnreadableLine) || badCount === 0)
      throw new Error(`${displayName(path)}: ${describeFileError(error, path)}`);
    stop = error.message;
  }

  if (badCount > 0) {
    if (badCount > LISTED_MAX) listed.push(`and ${badCount - LISTED_MAX} more`);
    const count = badCount === 1 ? "1 bad line" : `${badCount} bad lines`;
    throw new Failure(`${displayName(path)}: ${count}, so there is no report`, stop ? [...listed, stop] : listed);
  }
  const problem = structure.problemAtEnd();
  if (problem || !feeder) throw new Error(`${displayName(path)}: ${problem}`);
  if (feeder.lacksSessions)
    printNote("warning: no call has a session_id, so only a principal can carry a read to a later call");
  return feeder.report();
}

/** Feeds a trace's lines to a replay, and scans the outputs that come with their text. */
class TraceFeeder {
  readonly #replay: Replay;
  readonly #exportedUntilMs: number;
  readonly #options: ReplayOptions;
  readonly #reader = new TraceReader();
  readonly #recorded = new Map<number, PolicyInForce>();
  readonly #activePolicies: readonly CompiledPolicy[];
  #hasCallWithSession = false;
  #hasCall = false;

  constructor(options: ReplayOptions, first: TraceLine) {
    const sinceMs = options.sinceMs ?? (first.type === "start" ? first.since : null) ?? null;
    this.#options = options;
    this.#activePolicies = [options.policy, options.baseline].flatMap(
      (policy) => (policy && putInForce(policy, 0).active) ?? [],
    );
    this.#exportedUntilMs = (first.type === "start" ? first.until : null) ?? Number.POSITIVE_INFINITY;
    this.#replay = new Replay({ ...options, sinceMs });
  }

  take(line: TraceLine, scanned: ScanResult | undefined): void {
    if (line.type === "policy" && !this.#options.policy) {
      const { version, policy } = line;
      this.#recorded.set(version, compileVersion({ version, document: policy && JSON.stringify(policy) }));
    }
    for (const entry of this.#entriesOf(line, scanned)) {
      if (entry.kind === "call") {
        this.#hasCall = true;
        this.#hasCallWithSession ||= entry.use.session !== null;
      }
      this.#replay.apply(entry);
    }
  }

  /** Scans an output as it is written in the line, because parsing would round a long card number. */
  async scan(text: string, line: ToolUseLine): Promise<ScanResult> {
    const span = memberSpan(text, "tool_output");
    const json = span ? text.slice(span.start, span.end).trim() : "null";
    const { baseline } = this.#options;
    const { saved, active } = this.#recorded.get(line.policy_version) ?? NO_POLICY;
    const candidate = this.#options.policy ?? saved ?? { tag_patterns: {} };
    const use = { tool: line.tool_name, route: line.route ?? "" };
    const differs =
      baseline !== null && !isDeepStrictEqual({ ...baseline.tag_patterns }, { ...candidate.tag_patterns });
    try {
      return {
        candidate: await scanForTags(json, candidate),
        baseline: differs ? await scanForTags(json, baseline) : null,
        findings: await extractFindings(
          json,
          use,
          argumentsOf(line),
          active ? [...this.#activePolicies, active] : this.#activePolicies,
        ),
      };
    } catch (error) {
      throw new BadLine(`tool_output: ${messageOf(error)}`);
    }
  }

  report(): Report {
    const report = this.#replay.report();
    if (this.#exportedUntilMs >= (this.#options.untilMs ?? Number.POSITIVE_INFINITY)) return report;
    const message = `The export was cut at ${formatUtc(this.#exportedUntilMs / 1000)} UTC, so later calls were not seen.`;
    return { ...report, unknowns: [...report.unknowns, { code: EXPORT_ENDED, count: 0, message }] };
  }

  get lacksSessions(): boolean {
    return this.#hasCall && !this.#hasCallWithSession;
  }

  #entriesOf(line: TraceLine, scanned: ScanResult | undefined) {
    try {
      return this.#reader.entriesOf(line, scanned);
    } catch (error) {
      throw error instanceof RangeError ? new BadLine("it is nested too deeply") : error;
    }
  }
}
