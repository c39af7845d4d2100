/** Runs the agent with LangChain's fake model, which makes the script's calls and then repeats what it was told. */
import { AIMessage, fakeModel, ToolMessage } from "langchain";
import { CALLS, PROMPT } from "../assistant/script.ts";
import { answer } from "./agent.ts";

const model = fakeModel();
for (const [index, call] of CALLS.entries()) model.respondWithTools([{ ...call, id: `call-${index}` }]);
model.respond((messages) => {
  const lines = messages
    .filter((message) => ToolMessage.isInstance(message))
    .map(({ status, text }) => `The model read ${status === "error" ? "an error" : "a result"}: ${text}`)
    .map((line) => line.replaceAll("\n", " "));
  return new AIMessage(lines.join("\n"));
});

console.log(await answer(model, crypto.randomUUID(), PROMPT));
