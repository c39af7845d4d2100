/** Checks the claude-code pack against the built-in tools that the Agent SDK lists. Only the SDK's types are read. */
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { makePolicy } from "../../apps/cli/src/packs/making.ts";
import { cached } from "../../infra/src/cache.ts";
import { outputOf } from "../../infra/src/run.ts";

const SDK = "@anthropic-ai/claude-agent-sdk";
const VERSION = "0.3.358";
/** Its commands are not read, so it is left to the rules for a tool that no app names. */
const UNNAMED = ["PowerShell"];
/** The types whose name is not their tool's. `Mcp` stands for any server's tool. */
const TOOL_OF_TYPE = {
  FileEdit: "Edit",
  FileRead: "Read",
  FileWrite: "Write",
  ListMcpResources: "ListMcpResourcesTool",
  ReadMcpResource: "ReadMcpResourceTool",
  ReadMcpResourceDir: "ReadMcpResourceDirTool",
  ProposeSkills: "propose_skills",
};
/** Arguments that name a file or an address, and that no entry of the pack needs to test. */
const HARMLESS = [
  "Artifact.out_dir",
  "Artifact.url",
  "EnterWorktree.path",
  "Glob.path",
  "Projects.path",
  "Workflow.scriptPath",
];

let listed: string[];
let inputs: { tool: string; fields: string[] }[];
let policy: Awaited<ReturnType<typeof makePolicy>>["policy"];

beforeAll(async () => {
  const folder = await cached(`claude-agent-sdk-${VERSION}`, { say: console.log }, async (prefix) => {
    const options = ["--prefix", prefix, "--ignore-scripts", "--omit=optional", "--legacy-peer-deps", "--no-audit"];
    await outputOf("npm", ["install", ...options, `${SDK}@${VERSION}`]);
  });
  const typesIn = (file: string) => readFile(join(folder, "node_modules", SDK, file), "utf8");
  const names = /const BUILTIN_TOOL_NAMES: readonly \[(.*)\]/.exec(await typesIn("sdk.d.ts"))?.[1] ?? "";
  listed = names.match(/\w+/g) ?? [];
  inputs = [...(await typesIn("sdk-tools.d.ts")).matchAll(/^export interface (\w+)Input \{(\}|[\s\S]*?^\})/gm)]
    .filter(([, type]) => type !== "Mcp")
    .map(([, type, body]) => ({
      tool: TOOL_OF_TYPE[type] ?? type,
      fields: body.match(/(?<=^ {2})\w+(?=\??:)/gm) ?? [],
    }));
  ({ policy } = await makePolicy({ domain: ["example.com"], pack: ["claude-code"], set: {} }, "."));
}, 600_000);

function appsOf(tool: string): string[] {
  return Object.entries(policy.apps).flatMap(([name, { tools }]) => (tools.includes(tool) ? [name] : []));
}

test("an app names each built-in tool", () => {
  expect([listed.length, inputs.length].map((count) => count > 30)).toStrictEqual([true, true]);
  const tools = new Set([...listed, ...inputs.map(({ tool }) => tool)]);
  expect([...tools].filter((tool) => appsOf(tool).length === 0)).toStrictEqual(UNNAMED);
});

test("an entry tests each argument that names a file, an address or a command", () => {
  const entries = [
    ...policy.exposure_rules,
    ...policy.resources,
    ...policy.rules.map(({ destination, when }) => ({ ...destination, when })),
  ];
  const isTested = (tool: string, field: string) =>
    entries.some(
      (entry) =>
        (entry.tools?.includes(tool) || appsOf(tool).some((app) => entry.apps?.includes(app))) &&
        [entry, ...(entry.when ?? [])].some(({ param }) => [param].flat().includes(field)),
    );
  const untested = inputs.flatMap(({ tool, fields }) =>
    fields
      .filter((field) => /(?:path|file|dir|glob|ur[il]|command|^w)s?$/i.test(field) && !isTested(tool, field))
      .map((field) => `${tool}.${field}`),
  );
  expect(untested.sort()).toStrictEqual(HARMLESS);
});
