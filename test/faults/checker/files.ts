/** A run's folder: the clients' history, and the log's records as the brokers gave them, one JSON value a line. */
import { hash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { type Decision, formatEventId, type Outcome, openCodecs, Undecodable } from "@headgate/schemas";
import { type Entry, type History, type Log, SECRET } from "./history.ts";

export type Stored = {
  topic: string;
  partition: number;
  offset: number;
  headers: Record<string, string>;
  value: Buffer | null;
};

const [RUN, OPERATIONS, LOG] = ["run.json", "operations.jsonl", "log.jsonl"];
const STATUSES = { key_revoked: "401", forbidden: "403", not_found: "404", conflict: "409" };

async function writeLines<Item>(
  file: string,
  items: Iterable<Item> | AsyncIterable<Item>,
  show: (item: Item) => object,
) {
  async function* lines() {
    for await (const item of items) yield `${JSON.stringify(show(item))}\n`;
  }
  await pipeline(lines, createWriteStream(file, { highWaterMark: 1024 * 1024 }));
}

async function* readLines(file: string) {
  for await (const line of createInterface({ input: createReadStream(file) })) if (line) yield JSON.parse(line);
}

export async function saveHistory(folder: string, { operations, ...run }: History) {
  await writeFile(join(folder, RUN), JSON.stringify(run));
  await writeLines(join(folder, OPERATIONS), operations, (operation) => operation);
}

export function saveLog(folder: string, records: AsyncIterable<Stored>) {
  return writeLines(join(folder, LOG), records, (record) => ({ ...record, value: record.value?.toString("base64") }));
}

export async function loadHistory(folder: string): Promise<History> {
  const history = { ...JSON.parse(await readFile(join(folder, RUN), "utf8")), operations: [] };
  for await (const operation of readLines(join(folder, OPERATIONS))) history.operations.push(operation);
  return history;
}

export async function loadLog(folder: string): Promise<Log> {
  const codecs = await openCodecs();
  const log: Log = { entries: [], events: [], leaks: [] };
  for await (const line of readLines(join(folder, LOG))) {
    const record = { ...line, value: Buffer.from(line.value ?? "", "base64") };
    const place = `${record.topic}[${record.partition}] offset ${record.offset}`;
    if (record.value.includes(SECRET)) log.leaks.push(place);
    if (record.topic !== "decisions" && record.topic !== "tool-events") continue;
    const [[, value]] = await codecs[record.topic].decodeAll([record]);
    if (value instanceof Undecodable) throw new Error(`${place} cannot be read: ${value.reason}`);
    if (record.topic === "decisions") log.entries.push(entryOf(record, value));
    else log.events.push({ tenant: value.metadata.tenant, id: formatEventId(value.metadata.id) });
  }
  return log;
}

export function traceparentOf(operation: number): string {
  return `00-${operation.toString(16).padStart(32, "0")}-0000000000000001-00`;
}

function entryOf({ partition, offset, headers, value }: Stored, decision: Decision): Entry {
  const { tenant, sequence, previousHash, cause, traceparent, outcome } = decision;
  return {
    partition,
    offset,
    isInPlace: headers.offset === String(offset),
    tenant,
    sequence,
    hash: hash("sha256", value),
    previousHash: previousHash.toString("hex"),
    event: cause && formatEventId(cause),
    supersedes: outcome.kind === "DegradedAnswerRecorded" ? formatEventId(outcome.supersedes) : null,
    operation: traceparent === null ? null : Number.parseInt(traceparent.split("-")[1], 16),
    kind: outcome.kind,
    said: wordFor(outcome),
    ...(outcome.kind === "DegradedAnswerRecorded" && { rulesSaid: outcome.verdict?.action }),
  };
}

export function wordForTags(tags: readonly string[]): string {
  return ["unscanned", "SSN"].find((tag) => tags.includes(tag)) ?? "clean";
}

function wordFor(outcome: Outcome): string {
  switch (outcome.kind) {
    case "CallJudged":
      return outcome.gatewayVerdict?.code ?? outcome.verdict.action;
    case "DegradedAnswerRecorded":
      return outcome.allowed ? "pass" : "block";
    case "CapabilityJudged":
      return outcome.refusal === null ? "valid" : "invalid";
    case "OutputRecorded":
      return wordForTags(outcome.tags);
    case "RequestReviewed":
      return outcome.request.status;
    case "ActionAudited":
      return outcome.entry.refused ? "403" : "done";
    case "Rejected":
      return STATUSES[outcome.reason] ?? outcome.reason;
    default:
      return "done";
  }
}
