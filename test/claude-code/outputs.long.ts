/** Outputs that could not be recorded, with the real Claude Code and a scripted model. */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { newAuthority } from "@headgate/infra/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { textWithSsn } from "../support/story.ts";
import { SUBAGENT_PROMPT } from "./support/model.ts";
import { bash, call, load, runScript, useProjects } from "./support/project.ts";
import { FAULTS } from "./support/relay.ts";

const newProject = useProjects();

const WITHHELD = "<headgate:withheld>";
const cell = { id: "a", cell_type: "code", metadata: {}, source: textWithSsn, outputs: [], execution_count: null };
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const files = {
  "people.txt": `${textWithSsn}\n`,
  "many.txt": `${textWithSsn}\n`.repeat(5000),
  "book.ipynb": JSON.stringify({ cells: [cell], metadata: {}, nbformat: 4, nbformat_minor: 5 }),
  "scan.png": Buffer.from(PIXEL, "base64"),
};
const MCP_TOOLS = ["mcp__notes__text", "mcp__notes__record", "mcp__notes__fail"];
const OTHER_TOOLS = ["NotebookEdit", "WebFetch", "WebSearch", "ReadMcpResourceTool", "ListMcpResourcesTool"];
const loadTools = load(...MCP_TOOLS, ...OTHER_TOOLS);
const SERVER_REFUSALS = [
  "the key is refused",
  "the body does not parse",
  "the body is too large",
  "the server is overloaded",
] as const;

/** A page on loopback, whose certificate Claude Code is made to trust. */
async function pageFor({ env, path }): Promise<string> {
  const authority = await newAuthority(path(".."), "pages");
  const { cert, key } = await authority.issue("page");
  env.NODE_EXTRA_CA_CERTS = authority.cert;
  const page = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (_, response) =>
    response.end("News"),
  );
  await once(page.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => page.close().closeAllConnections());
  return `https://127.0.0.1:${page.address().port}/`;
}

/** A call of each tool that gives the model data. */
async function dataCalls(project) {
  const { read, edit, path } = project;
  return [
    read("people.txt"),
    read("book.ipynb"),
    read("scan.png"),
    bash("cat people.txt"),
    bash("cat many.txt"),
    call("Grep", { pattern: "SSN", path: "people.txt", output_mode: "content" }),
    call("Glob", { pattern: "*.txt" }),
    edit("people.txt", "SSN", "Her SSN"),
    call("NotebookEdit", { notebook_path: path("book.ipynb"), cell_id: "a", new_source: "1" }),
    call("WebFetch", { url: await pageFor(project), prompt: "Quote it" }),
    call("WebSearch", { query: "people" }),
    call("ReadMcpResourceTool", { server: "notes", uri: "notes://one" }),
    call("mcp__notes__text"),
    call("mcp__notes__record"),
  ];
}

/** A step at which the output route's fault begins, or with none ends. */
const withFault = (relay, fault, step) => () => {
  relay.faults.output = fault;
  return step;
};

describe("an output that could not be recorded is withheld", () => {
  test("in each tool's own shape, and the turn goes on", async () => {
    const project = await newProject({ files });
    const { run, model, relay, withMcp, path } = project;
    const [first, ...rest] = [
      ...(await dataCalls(project)),
      call("ListMcpResourcesTool"),
      call("Write", { file_path: path("new.txt"), content: "New" }),
    ];
    await project.admin.savePolicy({ ...project.policy, mode: "monitor" });
    await run([loadTools, withFault(relay, "the server cannot be reached", first), ...rest], {
      args: withMcp("people.txt"),
    });
    expect(model.results().slice(1)).toStrictEqual([first, ...rest].map(() => expect.stringContaining(WITHHELD)));
    expect(model.seen()).not.toContain(textWithSsn);
  });

  test.each(Object.keys(FAULTS))("if %s", async (fault) => {
    const { run, read, model, relay, hasScriptRun } = await newProject({ files });
    relay.faults.output = fault;
    await run([read("people.txt"), withFault(relay, undefined, runScript)]);
    await run([], { args: ["--continue"] });
    expect(model.results()[0]).toContain(WITHHELD);
    expect(model.seen()).toContain("The tool ran, but Headgate withholds its output");
    expect(model.seen()).not.toContain(textWithSsn);
    expect(hasScriptRun()).toBe(true);
  });

  test("by HTTP hooks for each tool, though the server has not read which tool it is", async () => {
    const project = await newProject({ files, flags: ["--http"] });
    const { run, model, relay, withMcp } = project;
    const [first, ...rest] = await dataCalls(project);
    await project.admin.savePolicy({ ...project.policy, mode: "monitor" });
    // Each such output ends the turn.
    const prompts = Array(rest.length + 2).fill("Go on.");
    await run([loadTools, withFault(relay, "the key is refused", first), ...rest], {
      prompts,
      args: withMcp("people.txt"),
    });
    expect(model.results().slice(1)).toStrictEqual([first, ...rest].map(() => expect.stringContaining(WITHHELD)));
    expect(model.seen()).not.toContain(textWithSsn);
  });

  test.each(SERVER_REFUSALS)("under the settings of version 0.1, if %s", async (fault) => {
    const { run, read, model, relay, settings } = await newProject({ files, flags: ["--http"] });
    delete settings.hooks.PreSkillShellCommand;
    for (const [{ hooks }] of Object.values(settings.hooks)) hooks[0].url = hooks[0].url.split("?")[0];
    relay.faults.output = fault;
    await run([read("people.txt")], { prompts: ["Go on.", "Go on."] });
    expect(model.results()[0]).toContain(WITHHELD);
    expect(model.seen()).not.toContain(textWithSsn);
  });
});

describe("an output that can be neither recorded nor withheld stops every call until it is recorded", () => {
  test.each([
    ["a failed command", bash("cat people.txt; exit 1"), []],
    ["a failed MCP tool", call("mcp__notes__fail"), []],
    ["a failed command, with no transcript", bash("cat people.txt; exit 1"), ["--no-session-persistence"]],
  ])("%s", async (_, failing, args) => {
    const { run, model, relay, withMcp, hasScriptRun } = await newProject({ files });
    const steps = [withFault(relay, "the server cannot be reached", failing), runScript];
    await run([loadTools, ...steps, withFault(relay, undefined, runScript)], {
      args: [...withMcp("people.txt"), ...args],
    });
    expect(model.results().slice(1)).toStrictEqual([
      expect.stringContaining(textWithSsn),
      expect.stringContaining("Headgate could not judge this call"),
      expect.stringContaining("Held by Headgate"),
    ]);
    expect(hasScriptRun()).toBe(false);
  });

  test("also in a subagent, and after the session is resumed", async () => {
    const { run, model, relay } = await newProject({ files });
    model.scripts.subagent = [withFault(relay, "the key is refused", bash("cat people.txt; exit 1"))];
    await run([call("Agent", { description: "Look", prompt: SUBAGENT_PROMPT, run_in_background: false })]);
    await run([withFault(relay, undefined, runScript)], { args: ["--continue"] });
    expect(model.results().at(-1)).toContain("Held by Headgate");
  });
});

test("an output whose hook died is recorded before the next call", async () => {
  const { run, read, model, settings } = await newProject({ files });
  settings.hooks.PostToolUse[0].hooks[0].command = "kill -9 $$";
  await run([read("people.txt"), runScript]);
  expect(model.results()[1]).toContain("Held by Headgate");
});

test("under --fail-open the work goes on in an outage, and what was read counts once it ends", async () => {
  const { run, read, model, relay } = await newProject({ files, flags: ["--fail-open"] });
  Object.assign(relay.faults, { call: "the server cannot be reached", output: "the server cannot be reached" });
  const afterOutage = () => {
    Object.assign(relay.faults, { call: undefined, output: undefined });
    return runScript;
  };
  await run([read("people.txt"), runScript, afterOutage]);
  expect(model.results()).toStrictEqual([
    expect.stringContaining(textWithSsn),
    "(Bash completed with no output)",
    expect.stringContaining("Held by Headgate"),
  ]);
});
