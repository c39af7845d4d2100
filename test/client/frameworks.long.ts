/** What the examples leave out: the real frameworks' streams and signals, and a real restart. */
import { Session } from "@headgate/client";
import { tool as aiTool, generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createAgent, createMiddleware, fakeModel, tool } from "langchain";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { approve, untilWaiting } from "../e2e/support/approvals.ts";
import { OUTPUT } from "../e2e/support/http.ts";
import { AGENT } from "../support/client.ts";
import { startServer } from "../support/server.ts";
import { mailOut, policy, readCustomer, textWithSsn } from "../support/story.ts";
import { newTool, rigOn, thrownBy } from "./rig.ts";

let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer("embedded");
});
afterAll(() => server?.remove());

const schema = z.object({ to: z.string(), body: z.string() });

/** Each has its scripted model make one call, and gives what the model then read. */
async function throughAiSdk(execute, abortSignal?) {
  const step = (content, unified) => ({
    content,
    finishReason: { unified },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  });
  const call = { type: "tool-call", toolCallId: "c1", toolName: "t", input: JSON.stringify(mailOut.tool_params) };
  const steps = [step([call], "tool-calls"), step([], "stop")];
  const model = new MockLanguageModelV3({ doGenerate: async () => steps.shift() });
  const tools = { t: aiTool({ inputSchema: schema, execute }) };
  await generateText({ model, tools, prompt: "Go", abortSignal, stopWhen: stepCountIs(2) });
  return model.doGenerateCalls[1]?.prompt.at(-1).content[0].output.value;
}

async function throughLangChain(run, signal?, middleware = []) {
  const model = fakeModel()
    .respondWithTools([{ name: "t", args: mailOut.tool_params, id: "c1" }])
    .respondWithTools([]);
  const agent = createAgent({ model, tools: [tool(run, { name: "t", schema })], middleware });
  await agent.invoke({ messages: "Go" }, { signal });
  return model.calls[1].messages.at(-1).text;
}

describe.each([
  ["the AI SDK", throughAiSdk],
  ["LangChain", throughLangChain],
])("in %s", (_name, through) => {
  test("a generator's items are recorded under the model's id for the call", async () => {
    const rig = await rigOn(server.admin);
    const stream = rig.session().guardStream("notes_read", async function* () {
      yield { progress: 0.5 };
      yield "whole";
      return "whole";
    });
    expect(await through(stream)).toBe("whole");
    expect(rig.sentTo(OUTPUT).map((body) => [body.tool_call_id, body.tool_output])).toStrictEqual([
      ["c1", { progress: 0.5 }],
      ["c1", "whole"],
      ["c1", "whole"],
    ]);
  });

  test("the model reads a tool's error, which the session then holds, and the block that follows", async () => {
    const rig = await rigOn(server.admin);
    const failing = rig.direct().guard("notes_read", () => Promise.reject(new Error(textWithSsn)));
    expect(await through(failing)).toContain(textWithSsn);
    expect(await through(rig.direct().guard("mail_send", newTool()))).toMatch(/mail_send did not run.*'regulated'/);
  });

  test("aborting the run ends a wait", async () => {
    const rig = await rigOn(server.admin);
    await rig.runtime.check("s", readCustomer);
    const [stop, send] = [new AbortController(), newTool()];
    const running = through(rig.direct().guard("mail_send", send), stop.signal).catch(() => {});
    await untilWaiting(rig.admin, 1);
    stop.abort();
    await untilWaiting(rig.admin, 0);
    await running;
    expect(send.mock.calls).toStrictEqual([]);
  });
});

test("under LangChain's wrapToolCall, a refusal ends the run unless onRefused takes it", async () => {
  const session = (await rigOn(server.admin)).direct({ agent: "stranger" });
  const middleware = [createMiddleware({ name: "m", wrapToolCall: (request, handler) => handler(request) })];
  const run = (options) => throughLangChain(session.guard("t", newTool(), options), undefined, middleware);
  expect((await thrownBy(run({}))).message).toContain("t did not run");
  expect(await run({ onRefused: ({ message }) => message })).toContain("t did not run");
});

test("while the server is down a call fails, and a held one waits for it to come back", async () => {
  const { admin, runtime } = await server.admin.newTenant(policy);
  await runtime.check("s", readCustomer);
  const [send, holds] = [newTool(), []];
  const options = { url: runtime.url, key: runtime.key, agent: AGENT, id: "s", retries: 0 };
  const guarded = new Session({ ...options, onHeld: (hold) => holds.push(hold) }).guard("mail_send", send);
  const sending = guarded(mailOut.tool_params);
  await untilWaiting(admin, 1);
  await server.process.stop();
  const { reason, message } = await thrownBy(guarded({}));
  expect([reason, message]).toStrictEqual(["unreachable", expect.stringContaining(runtime.url)]);
  await server.restart("SIGTERM", { HEADGATE_PORT: new URL(runtime.url).port });
  await approve(admin, holds[0].requestId);
  expect([await sending, send.mock.calls]).toStrictEqual(["done", [[mailOut.tool_params]]]);
});
