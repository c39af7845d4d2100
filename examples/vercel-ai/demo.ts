/** Runs the agent with the SDK's mock model, which makes the script's calls and then repeats what it was told. */
import { MockLanguageModelV3 } from "ai/test";
import { CALLS, PROMPT } from "../assistant/script.ts";
import { answer } from "./agent.ts";

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

const model = new MockLanguageModelV3({
  async doGenerate({ prompt }) {
    const parts = prompt.flatMap((message) => (message.role === "tool" ? message.content : []));
    const outputs = parts.flatMap((part) => (part.type === "tool-result" ? [part.output] : []));
    const call = CALLS[outputs.length];
    if (call) {
      const toolCall = { toolCallId: `call-${outputs.length}`, toolName: call.name, input: JSON.stringify(call.args) };
      const finishReason = { unified: "tool-calls", raw: undefined } as const;
      return { content: [{ type: "tool-call", ...toolCall }], finishReason, usage, warnings: [] };
    }
    const lines = outputs.map((output) => {
      const value = "value" in output ? output.value : null;
      const text = typeof value === "string" ? value : JSON.stringify(value);
      return `The model read ${output.type === "error-text" ? "an error" : "a result"}: ${text.replaceAll("\n", " ")}`;
    });
    const finishReason = { unified: "stop", raw: undefined } as const;
    return { content: [{ type: "text", text: lines.join("\n") }], finishReason, usage, warnings: [] };
  },
});

console.log(await answer(model, crypto.randomUUID(), PROMPT));
