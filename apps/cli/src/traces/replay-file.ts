import { createReadStream } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { Failure, messageOf } from "@headgate/common/errors";
import { printNote } from "@headgate/common/terminal";
import { compileVersion, NO_POLICY, type PolicyInForce, putInForce } from "@headgate/engine";
import { memberSpan } from "@headgate/front/json-outline";
import type { CompiledPolicy } from "@headgate/policy";
import {
  argumentsOf,
  type Found,
  holdsText,
  type Question,
  Replay,
  type Report,
  type TraceLine,
  TraceReader,
  type UseLine,
} from "@headgate/replay";
import { EXPORT_ENDED, moment } from "@headgate/replay/wording";
import { causeOf, nameOf } from "../policy-file.ts";
import { Framing } from "./framing.ts";
import { BadLine, parseLine } from "./line-parsing.ts";
import { linesOf, UnreadableLine } from "./lines.ts";
import { gleaningOf, tagsIn } from "./scanning.ts";

const LISTED_MAX = 20;
const CHUNK_BYTES = 256 * 1024;

/** Replays a trace, or standard input for "-". With one bad line there is no report, as it could have been a read. */
export async function replayFile(path: string, question: Question): Promise<Report> {
  const framing = new Framing();
  const listed: string[] = [];
  let [lineCount, badCount] = [0, 0];
  let feed: Feed | undefined;
  let stop: string | undefined;

  try {
    for await (const batch of linesOf(
      path === "-" ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES }),
    )) {
      for (const source of batch) {
        try {
          const line = parseLine(source, lineCount++ === 0);
          // What a bad line would have been is not known, so neither is the place of those after it.
          if (badCount > 0) continue;
          framing.check(line, source.number);
          feed ??= new Feed(question, line);
          feed.take(line, holdsText(line) ? await feed.scan(source.text, line) : undefined);
        } catch (error) {
          if (!(error instanceof BadLine)) throw error;
          if (++badCount <= LISTED_MAX) listed.push(`line ${source.number}: ${error.message}`);
        }
      }
    }
  } catch (error) {
    if (!(error instanceof UnreadableLine) || badCount === 0)
      throw new Error(`${nameOf(path)}: ${causeOf(error, path)}`);
    stop = error.message;
  }

  if (badCount > 0) {
    if (badCount > LISTED_MAX) listed.push(`and ${badCount - LISTED_MAX} more`);
    const count = badCount === 1 ? "1 bad line" : `${badCount} bad lines`;
    throw new Failure(`${nameOf(path)}: ${count}, so there is no report`, stop ? [...listed, stop] : listed);
  }
  const problem = framing.problemAtEnd();
  if (problem || !feed) throw new Error(`${nameOf(path)}: ${problem}`);
  for (const warning of feed.warnings()) printNote(`warning: ${warning}`);
  return feed.report();
}

/** Hands a trace's lines to a replay. */
class Feed {
  readonly #replay: Replay;
  readonly #exportedUntilMs: number;
  readonly #question: Question;
  readonly #reader = new TraceReader();
  readonly #recorded = new Map<number, PolicyInForce>();
  readonly #tried: readonly CompiledPolicy[];
  #hasCallWithSession = false;
  #hasCall = false;

  constructor(question: Question, first: TraceLine) {
    const sinceMs = question.sinceMs ?? (first.type === "start" ? first.since : null) ?? null;
    this.#question = question;
    this.#tried = [question.policy, question.baseline].flatMap(
      (policy) => (policy && putInForce(policy, 0).active) ?? [],
    );
    this.#exportedUntilMs = (first.type === "start" ? first.until : null) ?? Number.POSITIVE_INFINITY;
    this.#replay = new Replay({ ...question, sinceMs });
  }

  take(line: TraceLine, found: Found | undefined): void {
    if (line.type === "policy" && !this.#question.policy) {
      const { version, policy } = line;
      this.#recorded.set(version, compileVersion({ version, document: policy && JSON.stringify(policy) }));
    }
    for (const entry of this.#entriesOf(line, found)) {
      if (entry.kind === "call") {
        this.#hasCall = true;
        this.#hasCallWithSession ||= entry.use.session !== null;
      }
      this.#replay.take(entry);
    }
  }

  /** It scans the output as it is written, since parsing would round a long card number. */
  async scan(text: string, line: UseLine): Promise<Found> {
    const span = memberSpan(text, "tool_output");
    const json = span ? text.slice(span.start, span.end).trim() : "null";
    const { baseline } = this.#question;
    const { saved, active } = this.#recorded.get(line.policy_version) ?? NO_POLICY;
    const candidate = this.#question.policy ?? saved ?? { tag_patterns: {} };
    const use = { tool: line.tool_name, route: line.route ?? "" };
    const differs =
      baseline !== null && !isDeepStrictEqual({ ...baseline.tag_patterns }, { ...candidate.tag_patterns });
    try {
      return {
        candidate: await tagsIn(json, candidate),
        baseline: differs ? await tagsIn(json, baseline) : null,
        findings: await gleaningOf(json, use, argumentsOf(line), active ? [...this.#tried, active] : this.#tried),
      };
    } catch (error) {
      throw new BadLine(`tool_output: ${messageOf(error)}`);
    }
  }

  report(): Report {
    const report = this.#replay.report();
    if (this.#exportedUntilMs >= (this.#question.untilMs ?? Number.POSITIVE_INFINITY)) return report;
    const message = `The export was cut at ${moment(this.#exportedUntilMs / 1000)} UTC, so later calls were not seen.`;
    return { ...report, unknowns: [...report.unknowns, { code: EXPORT_ENDED, count: 0, message }] };
  }

  *warnings(): Generator<string> {
    if (this.#hasCall && !this.#hasCallWithSession) {
      yield "no call has a session_id, so only a principal can carry a read to a later call";
    }
  }

  #entriesOf(line: TraceLine, found: Found | undefined) {
    try {
      return this.#reader.entriesOf(line, found);
    } catch (error) {
      throw error instanceof RangeError ? new BadLine("it is nested too deeply") : error;
    }
  }
}
