/** A scratch project in which the real Claude Code works, guarded by a real server with the claude-code pack. */
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { commandFor } from "../../e2e/support/command.ts";
import { AGENT } from "../../support/client.ts";
import { startServer } from "../../support/server.ts";
import { converse, environmentIn, installClaude } from "./claude.ts";
import { type Step, startModel, type ToolCall } from "./model.ts";
import { startRelay } from "./relay.ts";

const TOOLS = "Bash,Read,Edit,Write,Grep,Glob,NotebookEdit,Skill,Agent,Monitor,WebFetch,WebSearch,mcp__notes";

export const call = (name: string, input: object = {}): ToolCall => ({ name, input });
export const bash = (command: string): ToolCall => call("Bash", { command });

/** Most tools must be loaded before the model may call them. */
export const load = (...names: string[]): ToolCall => call("ToolSearch", { query: `select:${names.join(",")}` });

/** It stands for any program that may send data: the pack holds it once the session has read something restricted. */
export const runScript = bash("./script.sh");

type Setup = {
  readonly files?: Record<string, string | Buffer>;
  /** For `headgate hooks`. */
  readonly flags?: readonly string[];
};

/** Starts a server for the tests of a file, and gives the function that makes a project with a tenant of its own. */
export function useProjects() {
  let program: string;
  let server: Awaited<ReturnType<typeof startServer>>;
  let policy: object;
  beforeAll(async () => {
    [program, server] = await Promise.all([installClaude(), startServer("embedded")]);
    const { stdout } = await commandFor(server.admin)("init --domain acme.example --pack claude-code --json --out -");
    policy = { ...JSON.parse(stdout), mode: "enforce" };
  }, 600_000);
  afterAll(() => server?.remove());

  return async function newProject({ files = {}, flags = [] }: Setup = {}) {
    const root = realpathSync(mkdtempSync(join(tmpdir(), "headgate-claude-")));
    const path = (name = "") => join(root, "project", name);
    for (const folder of ["home", "tmp", "project"]) mkdirSync(join(root, folder));
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), content);
    }
    writeFileSync(path("script.sh"), "#!/bin/sh\ntouch script-ran\n", { mode: 0o755 });

    const { admin, runtime } = await server.admin.newTenant(policy);
    const [model, relay] = await Promise.all([startModel(), startRelay(server.admin.url)]);
    const ended = new AbortController();
    onTestFinished(async () => {
      ended.abort();
      await Promise.all([model.close(), relay.close()]);
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    });
    const printed = await commandFor({ url: relay.url, key: undefined })(["hooks", "--agent", AGENT, ...flags]);
    // The check of a page's host before WebFetch would go to Anthropic.
    const settings = { ...JSON.parse(printed.stdout), skipWebFetchPreflight: true };
    const env = { ...environmentIn(root, model.url), HEADGATE_RUNTIME_KEY: runtime.key };

    return {
      admin,
      policy,
      model,
      relay,
      settings,
      env,
      path,
      read: (name: string) => call("Read", { file_path: path(name) }),
      edit: (name: string, old_string: string, new_string: string) =>
        call("Edit", { file_path: path(name), old_string, new_string }),
      textOf: (name: string) => readFileSync(path(name), "utf8"),
      hasScriptRun: () => existsSync(path("script-ran")),
      /** The arguments that give Claude Code an MCP server, whose answers are the text of this file. */
      withMcp(name: string) {
        const notes = { command: process.execPath, args: [join(import.meta.dirname, "mcp-server.mjs"), path(name)] };
        return ["--mcp-config", JSON.stringify({ mcpServers: { notes } })];
      },
      async run(steps: Step[], { prompts = ["Go on."], args = [] }: { prompts?: string[]; args?: string[] } = {}) {
        model.scripts.main = [...steps];
        const common = [
          "--settings",
          JSON.stringify(settings),
          "--permission-mode",
          "default",
          "--allowedTools",
          TOOLS,
        ];
        await converse(program, [...common, ...args], prompts, { cwd: path(), env, signal: ended.signal });
      },
    };
  };
}
