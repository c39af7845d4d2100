/** The loop that the recorder runs for each partition: assemble an output, scan it, and append the result. */
import { deadLetter, encodeEvent, type Topics } from "@headgate/event-store";
import type { Appender, Claim, Partition } from "@headgate/log";
import { STORE_SCOPE, termScope } from "@headgate/policy";
import { type OutputChunk, type ToolEvent, Undecodable } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import { type AssembledOutput, ChunkAssembler } from "./assembly.ts";
import type { Metrics } from "./metrics.ts";
import type { ScanTask } from "./scan-worker.ts";
import type { Scanners } from "./scanners.ts";

const OUTPUTS_AT_ONCE_MAX = 512;
const BYTES_AT_ONCE_MAX = 96 * 1024 * 1024;

export type Recorder = Topics & {
  readonly appender: Appender;
  readonly scanners: Scanners;
  readonly sealer: Sealer;
  readonly metrics: Metrics;
  readonly logger: Logger;
};

/** Scans a partition's outputs concurrently. A result has the event id that its front chose, so a repeat is harmless. */
export async function recordPartition(recorder: Recorder, claim: Claim): Promise<void> {
  const at: Partition = { topic: "tool-outputs", partition: claim.partition };
  const { start } = await recorder.log.bounds(at);
  const failure = new AbortController();
  const signal = AbortSignal.any([claim.signal, failure.signal]);
  const assembler = new ChunkAssembler();
  const inFlight = new Map<AssembledOutput, Promise<void>>();
  let nextOffset = Math.max(start, (await claim.committed()) ?? start);

  const commitProgress = (): void => {
    const unfinished = Array.from(inFlight.keys(), ({ record }) => record.offset);
    if (!signal.aborted) claim.commit(Math.min(nextOffset, ...assembler.offsets, ...unfinished));
  };
  const isFull = (): boolean =>
    inFlight.size >= OUTPUTS_AT_ONCE_MAX ||
    [...inFlight.keys()].flatMap(({ chunks }) => chunks).reduce((sum, { text }) => sum + text.ciphertext.length, 0) >=
      BYTES_AT_ONCE_MAX;

  try {
    for await (const batch of recorder.log.read(at, { from: nextOffset, signal })) {
      for (const [record, chunk] of await recorder.codecs["tool-outputs"].decodeAll(batch.records)) {
        if (chunk instanceof Undecodable) await deadLetter(recorder, at, record, chunk.reason);
        const output = chunk instanceof Undecodable ? null : assembler.add(record, chunk);
        if (!output) continue;
        const done = recordOutput(recorder, at, output, signal).then(
          () => {
            inFlight.delete(output);
            commitProgress();
          },
          (error) => failure.abort(error),
        );
        inFlight.set(output, done);
      }
      nextOffset = batch.nextOffset;
      commitProgress();
      while (isFull() && !signal.aborted) await Promise.race(inFlight.values());
    }
  } finally {
    await Promise.all(inFlight.values());
  }
  if (!claim.signal.aborted) failure.signal.throwIfAborted();
}

async function recordOutput(
  recorder: Recorder,
  at: Partition,
  output: AssembledOutput,
  signal: AbortSignal,
): Promise<void> {
  let event: ToolEvent;
  try {
    event = await scanOutput(recorder, output);
  } catch (error) {
    signal.throwIfAborted();
    recorder.metrics.scans.inc({ result: "failed" });
    // Its front reports the scan as overdue, so the session gets an unscanned fact.
    recorder.logger.error({ err: error, ...at, offset: output.record.offset }, "an output could not be scanned");
    return deadLetter(recorder, at, output.record, `it could not be scanned: ${error}`);
  }
  const { to, record } = encodeEvent(recorder, event);
  await recorder.appender.append(to, record, signal);
}

async function scanOutput({ sealer, scanners, metrics }: Recorder, { chunks }: AssembledOutput): Promise<ToolEvent> {
  const [first] = chunks;
  if (!first?.request) throw new Error("its first chunk has no request");
  const { metadata, request } = first;
  const json = Buffer.concat(chunks.map(({ text }) => sealer.open(metadata.tenant, text)));
  const endTimer = metrics.scanSeconds.startTimer();
  metrics.inFlight.inc();
  const task = { json, patterns: request.patterns, extraction: createExtractionTask(sealer, metadata.tenant, request) };
  const { tags, findings } = await scanners.scan(task).finally(() => metrics.inFlight.dec());
  endTimer();
  metrics.scans.inc({ result: tags.length > 0 ? "tagged" : "clean" });
  metrics.bytes.inc(json.length);
  return { metadata, body: { kind: "OutputScanned", output: request.output, tags, findings } };
}

function createExtractionTask(
  sealer: Sealer,
  tenant: string,
  { output, selectorsJson }: NonNullable<OutputChunk["request"]>,
): ScanTask["extraction"] {
  if (selectorsJson === null) return null;
  return {
    selectorsJson,
    argumentsJson: output.arguments ? sealer.open(tenant, output.arguments).toString() : "null",
    termKey: sealer.fingerprintKey(tenant, termScope(output.use.session)),
    nameKey: sealer.fingerprintKey(tenant, STORE_SCOPE),
  };
}
