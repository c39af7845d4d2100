import { createReadStream } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { holdsText, type Question, Replay, type Report, type TraceLine, TraceReader } from "@headgate/analysis";
import { type Policy, validatePolicy } from "@headgate/engine";
import { memberSpan } from "@headgate/front/json-outline";
import { Failure, messageOf } from "../failure.ts";
import { causeOf, nameOf } from "../policy-file.ts";
import { printNote } from "../print.ts";
import { Framing } from "./framing.ts";
import { BadLine, parseLine } from "./line-parsing.ts";
import { linesOf, UnreadableLine } from "./lines.ts";
import { tagsIn } from "./scanning.ts";

const LISTED_MAX = 20;

/** Replays a trace, or standard input for "-". With one bad line there is no report, as it could have been a read. */
export async function replayFile(path: string, question: Question): Promise<Report> {
  const framing = new Framing();
  const listed: string[] = [];
  let [lineCount, badCount] = [0, 0];
  let feed: Feed | undefined;
  let stop: string | undefined;

  try {
    for await (const batch of linesOf(path === "-" ? process.stdin : createReadStream(path))) {
      for (const source of batch) {
        try {
          const line = parseLine(source, lineCount++ === 0);
          // What a bad line would have been is not known, so neither is the place of those after it.
          if (badCount > 0) continue;
          framing.check(line, source.number);
          feed ??= new Feed(question, line);
          feed.take(line, holdsText(line) ? await feed.scan(source.text, line.policy_version) : []);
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
  return feed.replay.report();
}

/** Hands a trace's lines to a replay. */
class Feed {
  readonly replay: Replay;
  readonly #question: Question;
  readonly #reader = new TraceReader();
  readonly #recordedPatterns = new Map<number, Pick<Policy, "tag_patterns">>();
  #hasScanned = false;
  #hasCallWithSession = false;
  #hasCall = false;

  constructor(question: Question, first: TraceLine) {
    const sinceMs = question.sinceMs ?? (first.type === "start" ? first.since : null) ?? null;
    this.#question = question;
    this.replay = new Replay({ ...question, sinceMs });
  }

  take(line: TraceLine, found: readonly string[]): void {
    if (line.type === "policy" && !this.#question.policy) {
      const recorded = validatePolicy(line.policy);
      this.#recordedPatterns.set(line.version, { tag_patterns: recorded.valid ? recorded.policy.tag_patterns : {} });
    }
    for (const entry of this.#entriesOf(line, found)) {
      if (entry.kind === "call") {
        this.#hasCall = true;
        this.#hasCallWithSession ||= entry.use.session !== null;
      }
      this.replay.take(entry);
    }
  }

  /** It scans the output as it is written, since parsing would round a long card number. */
  async scan(text: string, version: number): Promise<string[]> {
    this.#hasScanned = true;
    const span = memberSpan(text, "tool_output");
    const json = span ? text.slice(span.start, span.end).trim() : "null";
    return tagsIn(json, this.#question.policy ?? this.#recordedPatterns.get(version) ?? null).catch((error) => {
      throw new BadLine(`tool_output: ${messageOf(error)}`);
    });
  }

  *warnings(): Generator<string> {
    const { policy, baseline } = this.#question;
    if (this.#hasCall && !this.#hasCallWithSession) {
      yield "no call has a session_id, so only a principal can carry a read to a later call";
    }
    if (this.#hasScanned && baseline && !isDeepStrictEqual(baseline.tag_patterns, policy?.tag_patterns)) {
      yield "outputs were scanned with the candidate's tag_patterns for the baseline too, so a change of pattern does not show";
    }
  }

  #entriesOf(line: TraceLine, found: readonly string[]) {
    try {
      return this.#reader.entriesOf(line, found);
    } catch (error) {
      throw error instanceof RangeError ? new BadLine("it is nested too deeply") : error;
    }
  }
}
