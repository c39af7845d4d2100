/** A stand-in for Anthropic's Messages API on loopback. It plays a script, and keeps every request for an answer. */
import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { listen } from "../../gateway/support/listen.ts";

export type ToolCall = { readonly name: string; readonly input: object };

/** One answer of the model: a call, several at once, or none, which ends the turn. A function runs when its turn comes. */
export type Step = ToolCall | readonly ToolCall[] | (() => Step | Promise<Step>);

/** A subagent whose prompt this is plays the subagent's script. */
export const SUBAGENT_PROMPT = "Play the part of the subagent.";

const COMPACTION = /create a detailed summary of/;

export async function startModel() {
  const requests = [];
  const scripts: Record<"main" | "subagent", Step[]> = { main: [], subagent: [] };
  const usage = { input_tokens: 1, output_tokens: 1 };
  const callIds: string[] = [];

  async function nextCalls({ tools = [], messages }): Promise<readonly ToolCall[]> {
    // Claude Code also asks the model to search the web, to digest a page and to summarise the conversation.
    if (!tools.some(({ name }) => name === "Read") || COMPACTION.test(JSON.stringify(messages.slice(-2)))) return [];
    const isSubagent = JSON.stringify(messages[0]).includes(SUBAGENT_PROMPT);
    let step = scripts[isSubagent ? "subagent" : "main"].shift() ?? [];
    while (typeof step === "function") step = await step();
    return [step].flat();
  }

  const server = await listen(async (request, response) => {
    const { pathname } = new URL(request.url, "http://model");
    if (request.method !== "POST" || !pathname.startsWith("/v1/messages")) return response.writeHead(404).end();
    const body = await json(request);
    // Claude Code has a large file's tokens counted before any hook runs. No model reads that request.
    if (pathname.endsWith("/count_tokens")) return response.end('{"input_tokens":1}');
    requests.push(body);
    const calls = (await nextCalls(body)).map((call) => ({ type: "tool_use", id: `toolu_${randomUUID()}`, ...call }));
    callIds.push(...calls.map(({ id }) => id));
    answer(response, body, calls, { ...usage });
    usage.input_tokens = 1;
  });

  return {
    url: `http://127.0.0.1:${server.port}`,
    close: server.close,
    requests,
    scripts,
    /** The next answer says that the context is full, so Claude Code compacts it. */
    fillContext() {
      usage.input_tokens = 990_000;
    },
    /** Everything that was sent to the model. */
    seen: () => JSON.stringify(requests),
    /** What the model was given for each of its calls, in their order. It is undefined if nothing was sent. */
    results(): (string | undefined)[] {
      const blocks = requests.flatMap(({ messages }) => messages.flatMap(({ content }) => content));
      return callIds.map((id) => {
        const content = blocks.find((block) => block.tool_use_id === id)?.content;
        return Array.isArray(content)
          ? content.map((block) => block.text ?? JSON.stringify(block)).join("\n")
          : content;
      });
    },
  };
}

function answer(response, { model, stream }, calls, usage): void {
  const content = calls.length > 0 ? calls : [{ type: "text", text: "Done." }];
  const stop_reason = calls.length > 0 ? "tool_use" : "end_turn";
  const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model, usage };
  if (!stream) {
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ ...message, content, stop_reason }));
    return;
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  const send = (type, fields = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  send("message_start", { message: { ...message, content: [], stop_reason: null } });
  for (const [index, block] of content.entries()) {
    const [empty, delta] =
      block.type === "text"
        ? [{ text: "" }, { type: "text_delta", text: block.text }]
        : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
    send("content_block_start", { index, content_block: { ...block, ...empty } });
    send("content_block_delta", { index, delta });
    send("content_block_stop", { index });
  }
  send("message_delta", { delta: { stop_reason }, usage });
  send("message_stop");
  response.end();
}
