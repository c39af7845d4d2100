/** Everything that comes after a tool has run. Nothing that it gave is passed on before it is recorded. */
import { type Call, fieldsOf, type Gate } from "./admission.ts";
import { flagIn } from "./answers.ts";
import { OutputWithheld } from "./errors.ts";
import { textOf } from "./fields.ts";
import { bytesOf, isBytes, outputJson, thrownOutput } from "./outputs.ts";

export async function runRecorded<Output>(gate: Gate, call: Call, run: () => Output): Promise<Awaited<Output>> {
  const output = await recordingThrown(gate, call, run);
  await record(gate, call, output);
  return output;
}

export async function* streamRecorded<Item, Result>(
  gate: Gate,
  call: Call,
  run: () => AsyncIterable<Item, Result, undefined>,
): AsyncGenerator<Item, Result, undefined> {
  const items = await recordingThrown(gate, call, () => run()[Symbol.asyncIterator]());
  const pieces: (string | Uint8Array<ArrayBuffer>)[] = [];
  try {
    for (;;) {
      const next = await recordingThrown(gate, call, () => items.next());
      if (!next.done || next.value !== undefined) await record(gate, call, next.value);
      if (next.done) return next.value;
      if (typeof next.value === "string") pieces.push(next.value);
      else if (isBytes(next.value)) pieces.push(new Uint8Array(bytesOf(next.value)));
      yield next.value;
    }
  } finally {
    // A card number may be split between two pieces.
    const whole = pieces.length > 1 ? await new Blob(pieces).arrayBuffer() : null;
    try {
      if (whole) await record(gate, call, whole);
    } finally {
      await recordingThrown(gate, call, () => items.return?.());
    }
  }
}

async function recordingThrown<Output>(gate: Gate, call: Call, run: () => Output): Promise<Awaited<Output>> {
  try {
    return await run();
  } catch (thrown) {
    await record(gate, call, thrownOutput(thrown));
    throw thrown;
  }
}

/** It takes no signal: what a tool has read is recorded even if nobody waits for it any more. */
async function record({ connection, failsOpen }: Gate, call: Call, output: unknown): Promise<void> {
  const tool = call.use.tool_name;
  const body = `${JSON.stringify(fieldsOf(call)).slice(0, -1)},"tool_output":${outputJson(tool, output)}}`;
  let answer: unknown;
  try {
    answer = await connection.send({ path: "/v1/shield/tool/output", body });
    if (flagIn(answer, "allowed")) return;
  } catch (cause) {
    if (failsOpen(cause)) return;
    throw new OutputWithheld(tool, textOf(cause, "message") ?? String(cause), { cause });
  }
  throw new OutputWithheld(tool, textOf(answer, "guardrail_results", "0", "message") ?? "Headgate refused it");
}
