import { deadLetter, eventPosting, type Topics } from "@headgate/event-store";
import type { Appender, Claim, Partition } from "@headgate/log";
import { STORE_SCOPE, termScope } from "@headgate/policy";
import { type OutputChunk, type ToolEvent, Undecodable } from "@headgate/schemas";
import type { Sealer } from "@headgate/sealing";
import type { Logger } from "pino";
import { type Assembled, Assembly } from "./assembly.ts";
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

/** Scans a partition's outputs side by side. A scan has the id that its front gave it, so a repeat is harmless. */
export async function recordPartition(recorder: Recorder, claim: Claim): Promise<void> {
  const at: Partition = { topic: "tool-outputs", partition: claim.partition };
  const { start } = await recorder.log.bounds(at);
  const failure = new AbortController();
  const signal = AbortSignal.any([claim.signal, failure.signal]);
  const assembly = new Assembly();
  const working = new Map<Assembled, Promise<void>>();
  let nextOffset = Math.max(start, (await claim.committed()) ?? start);

  const noteProgress = (): void => {
    const unfinished = Array.from(working.keys(), ({ record }) => record.offset);
    if (!signal.aborted) claim.commit(Math.min(nextOffset, ...assembly.offsets, ...unfinished));
  };
  const isFull = (): boolean =>
    working.size >= OUTPUTS_AT_ONCE_MAX ||
    [...working.keys()].flatMap(({ chunks }) => chunks).reduce((sum, { text }) => sum + text.ciphertext.length, 0) >=
      BYTES_AT_ONCE_MAX;

  try {
    for await (const batch of recorder.log.read(at, { from: nextOffset, signal })) {
      for (const [record, chunk] of await recorder.codecs["tool-outputs"].decodeAll(batch.records)) {
        if (chunk instanceof Undecodable) await deadLetter(recorder, at, record, chunk.reason);
        const output = chunk instanceof Undecodable ? null : assembly.add(record, chunk);
        if (!output) continue;
        const done = recordOutput(recorder, at, output, signal).then(
          () => {
            working.delete(output);
            noteProgress();
          },
          (error) => failure.abort(error),
        );
        working.set(output, done);
      }
      nextOffset = batch.nextOffset;
      noteProgress();
      while (isFull() && !signal.aborted) await Promise.race(working.values());
    }
  } finally {
    await Promise.all(working.values());
  }
  if (!claim.signal.aborted) failure.signal.throwIfAborted();
}

async function recordOutput(recorder: Recorder, at: Partition, output: Assembled, signal: AbortSignal): Promise<void> {
  let event: ToolEvent;
  try {
    event = await scanOutput(recorder, output);
  } catch (error) {
    signal.throwIfAborted();
    recorder.metrics.scans.inc({ result: "failed" });
    // Its front reports the scan as overdue, so the session holds an unscanned fact.
    recorder.logger.error({ err: error, ...at, offset: output.record.offset }, "an output could not be scanned");
    return deadLetter(recorder, at, output.record, `it could not be scanned: ${error}`);
  }
  const { to, record } = eventPosting(recorder, event);
  await recorder.appender.append(to, record, signal);
}

async function scanOutput({ sealer, scanners, metrics }: Recorder, { chunks }: Assembled): Promise<ToolEvent> {
  const [first] = chunks;
  if (!first?.request) throw new Error("its first chunk has no order");
  const { metadata, request: order } = first;
  const json = Buffer.concat(chunks.map(({ text }) => sealer.open(metadata.tenant, text)));
  const endTimer = metrics.scanSeconds.startTimer();
  metrics.inHand.inc();
  const task = { json, patterns: order.patterns, inquiry: inquiryOf(sealer, metadata.tenant, order) };
  const { tags, findings } = await scanners.scan(task).finally(() => metrics.inHand.dec());
  endTimer();
  metrics.scans.inc({ result: tags.length > 0 ? "tagged" : "clean" });
  metrics.bytes.inc(json.length);
  return { metadata, body: { kind: "OutputScanned", output: order.output, tags, findings } };
}

function inquiryOf(
  sealer: Sealer,
  tenant: string,
  { output, selectorsJson }: NonNullable<OutputChunk["request"]>,
): ScanTask["inquiry"] {
  if (selectorsJson === null) return null;
  return {
    selectorsJson,
    argumentsJson: output.arguments ? sealer.open(tenant, output.arguments).toString() : "null",
    termKey: sealer.fingerprintKey(tenant, termScope(output.use.session)),
    nameKey: sealer.fingerprintKey(tenant, STORE_SCOPE),
  };
}
