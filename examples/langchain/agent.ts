import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { type CallRefused, Session } from "headgate/client";
import { createAgent, ToolMessage, tool } from "langchain";
import { z } from "zod";
import { createPaste, getAccount, sendMail } from "../assistant/tools.ts";

const onRefused = ({ message, tool, toolCallId }: CallRefused) =>
  new ToolMessage({ status: "error", content: message, name: tool, tool_call_id: toolCallId });

export async function answer(model: BaseChatModel, conversationId: string, prompt: string): Promise<string> {
  const session = new Session({
    url: process.env.HEADGATE_URL,
    key: process.env.HEADGATE_RUNTIME_KEY,
    agent: "assistant",
    id: conversationId,
    onHeld: ({ requestId }) => console.log(`Held: headgate approvals approve ${requestId} --approver NAME`),
  });
  // These tools cannot read the environment. With a shell or a file tool, do this in another process.
  await session.recordPrompt(prompt, process.env.HEADGATE_HARNESS_KEY);

  const tools = [
    tool(session.guard("crm_get_account", getAccount, { onRefused }), {
      name: "crm_get_account",
      description: "Look up a customer",
      schema: z.object({ name: z.string() }),
    }),
    tool(session.guard("paste_create", createPaste, { onRefused }), {
      name: "paste_create",
      description: "Publish text on the web",
      schema: z.object({ text: z.string() }),
    }),
    tool(session.guard("mail_send", sendMail, { onRefused }), {
      name: "mail_send",
      description: "Send a mail",
      schema: z.object({ to: z.string(), body: z.string() }),
    }),
  ];

  const { messages } = await createAgent({ model, tools }).invoke({ messages: [{ role: "user", content: prompt }] });
  return messages.at(-1)?.text ?? "";
}
