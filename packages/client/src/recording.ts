/** Everything that comes after a tool has run. Nothing that it returned is passed on before it is recorded. */
import { type Call, fieldsOf, type SessionContext } from "./checking.ts";
import { OutputWithheld } from "./errors.ts";
import { fieldOf, textOf } from "./fields.ts";
import { bytesOf, isBytes, outputJson, thrownOutput } from "./outputs.ts";
import { flagIn } from "./responses.ts";

/** Runs a tool, records its output, and returns the output or its masked form. */
export async function runRecorded<Output>(
  context: SessionContext,
  call: Call,
  run: () => Output,
): Promise<Awaited<Output>> {
  const output = await recordingThrown(context, call, run);
  // Bytes are recorded as the text in them. They cannot be rebuilt from that text, so they cannot be masked.
  const masked = await record(context, call, output, !isBytes(output));
  // A masked output has the original's shape as JSON, which is how a model gets it.
  return masked ? (masked.output as Awaited<Output>) : output;
}

/** The same for a tool that yields items. */
export async function* streamRecorded<Item, Result>(
  context: SessionContext,
  call: Call,
  run: () => AsyncIterable<Item, Result, undefined>,
): AsyncGenerator<Item, Result, undefined> {
  const items = await recordingThrown(context, call, () => run()[Symbol.asyncIterator]());
  const pieces: (string | Uint8Array<ArrayBuffer>)[] = [];
  try {
    for (;;) {
      const next = await recordingThrown(context, call, () => items.next());
      if (!next.done || next.value !== undefined) await record(context, call, next.value);
      if (next.done) return next.value;
      if (typeof next.value === "string") pieces.push(next.value);
      else if (isBytes(next.value)) pieces.push(new Uint8Array(bytesOf(next.value)));
      yield next.value;
    }
  } finally {
    // A card number may be split between two pieces.
    const whole = pieces.length > 1 ? await new Blob(pieces).arrayBuffer() : null;
    try {
      if (whole) await record(context, call, whole);
    } finally {
      await recordingThrown(context, call, () => items.return?.());
    }
  }
}

async function recordingThrown<Output>(
  context: SessionContext,
  call: Call,
  run: () => Output,
): Promise<Awaited<Output>> {
  try {
    return await run();
  } catch (thrown) {
    const masked = await record(context, call, thrownOutput(thrown), true);
    if (!masked) throw thrown;
    // The original is not its cause, since frameworks show causes to the model.
    throw typeof masked.output === "string" ? new Error(masked.output) : masked.output;
  }
}

/**
 * Gives the masked output, if `mayMask` and the server has masked it. It takes no signal: what a tool has read is
 * recorded even if nobody waits for it any more.
 */
async function record(
  { connection, failsOpen }: SessionContext,
  call: Call,
  output: unknown,
  mayMask = false,
): Promise<{ readonly output: unknown } | null> {
  const tool = call.use.tool_name;
  const fields = { ...fieldsOf(call), use_sanitized_output: mayMask };
  const body = `${JSON.stringify(fields).slice(0, -1)},"tool_output":${outputJson(tool, output)}}`;
  let answer: unknown;
  try {
    answer = await connection.send({ path: "/v1/shield/tool/output", body });
    if (flagIn(answer, "allowed"))
      return textOf(answer, "masking_notice") === null ? null : { output: fieldOf(answer, "sanitized_output") };
  } catch (cause) {
    if (failsOpen(cause)) return null;
    throw new OutputWithheld(tool, textOf(cause, "message") ?? String(cause), { cause });
  }
  throw new OutputWithheld(tool, textOf(answer, "guardrail_results", "0", "message") ?? "Headgate refused it");
}
