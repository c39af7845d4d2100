/**
 * Runs the client's examples, and checks the manual's quotations from examples/. The frameworks are the real ones, and
 * their models are scripted.
 */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../scripts/output.ts";
import { commandFor } from "../e2e/support/command.ts";
import { launch } from "../support/process.ts";
import { startServer } from "../support/server.ts";

let server: Awaited<ReturnType<typeof startServer>>;
let headgate: (line: string | string[]) => Promise<string>;
let env: Record<string, string>;
beforeAll(async () => {
  server = await startServer("embedded");
  headgate = async (line) => {
    const { code, stdout, stderr } = await commandFor(server.admin)(line);
    expect(code, stderr).toBe(0);
    return stdout.trim();
  };
  await headgate(["policy", "put", join(ROOT, "examples/assistant/policy.yaml")]);
  await headgate("agents register assistant --tools *");
  env = {
    HEADGATE_URL: server.admin.url,
    HEADGATE_RUNTIME_KEY: await headgate("keys create --agent assistant"),
    HEADGATE_HARNESS_KEY: await headgate("keys create --scope harness"),
    // LangChain would report to its maker's service if the shell asked it to.
    LANGSMITH_TRACING: "false",
    LANGCHAIN_TRACING_V2: "false",
  };
});
afterAll(() => server?.remove());

const BY_MODEL = { result: "The model read a result: ", error: "The model read an error: " };

describe.each([
  ["the AI SDK", "npm run -s demo:vercel-ai", BY_MODEL],
  ["LangChain", "npm run -s demo:langchain", BY_MODEL],
  ["Python", "python3 examples/python/demo.py", { result: "Result: ", error: "Refused: " }],
])("the example for %s", (_name, line, { result, error }) => {
  async function run(vote: string) {
    const [command, ...args] = line.split(" ");
    const demo = launch(command, args, env, ROOT);
    onTestFinished(() => demo.stop());
    const [, requestId] = await demo.prints(/Held: headgate approvals approve (\S+) /);
    expect(demo.output.stdout).not.toContain("Ran mail_send");
    await headgate(`approvals ${vote} ${requestId} --approver dana`);
    const { code, stdout, stderr } = await demo.exited;
    expect([code, stderr]).toStrictEqual([0, ""]);
    const lines = (...starts) => stdout.split("\n").filter((each) => starts.some((start) => each.startsWith(start)));
    const { request } = await server.admin.ok("GET", `/v1/tenant/me/agentic/approvals/${requestId}`);
    const { events } = await server.admin.ok("GET", `/v1/tenant/me/audit?kind=output&session_id=${request.session_id}`);
    return { ran: lines("Ran "), told: lines(result, error), outputs: events.length, session: request.session_id };
  }

  test("runs an allowed call, hands on the message of a block, and sends a mail once it is approved", async () => {
    const { ran, told, outputs, session } = await run("approve");
    const paste = { agent_key: "assistant", tool_name: "paste_create" };
    const { guardrail_results, advice } = await server.admin.check(session, paste);
    const { message } = guardrail_results.at(-1);
    expect([ran, outputs]).toStrictEqual([["Ran crm_get_account", "Ran mail_send"], 2]);
    expect(message).toContain("never-publish");
    expect(told).toStrictEqual([
      expect.stringMatching(`^${result}.*enterprise`),
      expect.stringMatching(`^${error}`),
      expect.stringMatching(`^${result}"?Sent to legal@globex.example`),
    ]);
    expect(told[1]).toContain(`${message} ${advice}`);
  });

  test("sends no mail that is denied", async () => {
    const { ran, told, outputs } = await run("deny");
    expect([ran, outputs]).toStrictEqual([["Ran crm_get_account"], 1]);
    expect(told[2]).toMatch(new RegExp(`^${error}.*denied`));
  });
});

const GUIDES = readdirSync(join(ROOT, "docs/guides")).map((name) => `docs/guides/${name}`);

test.each(["docs/client.md", ...GUIDES])("all the code in %s is quoted from the files that it names", (page) => {
  const read = (path) => readFileSync(join(ROOT, path), "utf8");
  const flat = (text) => text.replace(/^ +/gm, "");
  const quotes = [...read(page).matchAll(/\]\((?:\.\.\/)+(examples\/\S+)\):\n\n```\w+\n(.*?)```/gs)];
  expect(quotes.length).toBeGreaterThan(0);
  expect(read(page).match(/^```(?!sh$|text$)\w+$/gm)).toHaveLength(quotes.length);
  for (const [, path, code] of quotes) {
    for (const part of code.trim().split("\n\n")) expect(flat(read(path))).toContain(flat(part));
  }
});
