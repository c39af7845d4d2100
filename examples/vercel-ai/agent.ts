import { generateText, type LanguageModel, stepCountIs, tool } from "ai";
import { Session } from "headgate/client";
import { z } from "zod";
import { createPaste, getAccount, sendMail } from "../assistant/tools.ts";

export async function answer(model: LanguageModel, conversationId: string, prompt: string): Promise<string> {
  const session = new Session({
    url: process.env.HEADGATE_URL,
    key: process.env.HEADGATE_RUNTIME_KEY,
    agent: "assistant",
    id: conversationId,
    onHeld: ({ requestId }) => console.log(`Held: headgate approvals approve ${requestId} --approver NAME`),
  });
  // These tools cannot read the environment. With a shell or a file tool, do this in another process.
  await session.recordPrompt(prompt, process.env.HEADGATE_HARNESS_KEY);

  const tools = {
    crm_get_account: tool({
      description: "Look up a customer",
      inputSchema: z.object({ name: z.string() }),
      execute: session.guard("crm_get_account", getAccount),
    }),
    paste_create: tool({
      description: "Publish text on the web",
      inputSchema: z.object({ text: z.string() }),
      execute: session.guard("paste_create", createPaste),
    }),
    mail_send: tool({
      description: "Send a mail",
      inputSchema: z.object({ to: z.string(), body: z.string() }),
      execute: session.guard("mail_send", sendMail),
    }),
  };

  const { text } = await generateText({ model, tools, prompt, stopWhen: stepCountIs(10) });
  return text;
}
