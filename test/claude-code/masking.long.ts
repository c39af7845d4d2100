/** Masking, with the real Claude Code and a scripted model. What the model saw is what its stand-in was sent. */
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { launch } from "../support/process.ts";
import { SUBAGENT_PROMPT } from "./support/model.ts";
import { bash, call, load, runScript, useProjects } from "./support/project.ts";

const newProject = useProjects();

const MASKED = "<headgate:masked>";
/** No scanner knows it for a secret. Only its file says so. */
const VALUE = "plum-harbour-violin";
const dotenv = `MODE=quiet\nDB_WORD=${VALUE}\nLEVEL=low\n`;
const files = { ".env": dotenv, credentials: dotenv };
const HELD = expect.stringContaining("Held by Headgate");

/** Somebody else changes the file, late enough for its time to differ. Then the model makes another call. */
const changeOnDisk = (path: string) => async () => {
  await sleep(50);
  appendFileSync(path, "ADDED=1\n");
  return bash("true");
};

describe.each([
  ["command hooks", []],
  ["HTTP hooks", ["--http"]],
])("with %s", (_, flags) => {
  test("the model sees the names in .env and no value, however it reads it, and a script still runs", async () => {
    const { run, read, path, model, hasScriptRun } = await newProject({ files, flags });
    model.scripts.subagent = [read(".env")];
    await run([
      read(".env"),
      read(".env"),
      call("Read", { file_path: path(".env"), offset: 2, limit: 1 }),
      [read(".env"), read("credentials")],
      call("Agent", { description: "Look", prompt: SUBAGENT_PROMPT, run_in_background: false }),
      changeOnDisk(path(".env")),
      runScript,
    ]);
    expect(model.results().filter((result) => result.includes(`DB_WORD=${MASKED}`))).toHaveLength(6);
    expect(model.seen()).not.toContain(VALUE);
    expect(hasScriptRun()).toBe(true);
  });

  test("a write of the placeholders is stopped", async () => {
    const { run, read, edit, path, model, textOf } = await newProject({ files, flags });
    const content = `MODE=loud\nDB_WORD=${MASKED}\n`;
    await run([
      read(".env"),
      call("Write", { file_path: path(".env"), content }),
      edit(".env", "LEVEL=", `COPY=${MASKED}\nLEVEL=`),
      bash(`printf '${content}' > .env`),
    ]);
    expect(model.results().slice(1)).toStrictEqual(Array(3).fill(expect.stringContaining("Blocked by Headgate")));
    expect(textOf(".env")).toBe(dotenv);
  });

  test("single lines of .env can be edited, and a later change on disk shows no value", async () => {
    const { run, read, edit, path, model, textOf, hasScriptRun } = await newProject({ files, flags });
    await run([
      read(".env"),
      edit(".env", "DB_WORD=", "PORT=8080\nDB_WORD="),
      edit(".env", `LEVEL=${MASKED}`, "LEVEL=high"),
      edit(".env", "MODE=quiet", "MODE=loud"),
      changeOnDisk(path(".env")),
      runScript,
    ]);
    expect(textOf(".env")).toBe(`MODE=loud\nPORT=8080\nDB_WORD=${VALUE}\nLEVEL=low\nADDED=1\n`);
    expect(model.seen()).toContain("changed on disk");
    expect(model.seen()).not.toContain(VALUE);
    expect(hasScriptRun()).toBe(true);
  });

  test("a .env that does not exist leaves the session free", async () => {
    const { run, read, model, hasScriptRun } = await newProject({ flags });
    await run([read(".env"), runScript]);
    expect(model.results()[0]).toContain("does not exist");
    expect(hasScriptRun()).toBe(true);
  });

  test("the session is restricted once Claude Code shows an edited file's changes", async () => {
    const { run, read, edit, path, model } = await newProject({ files, flags });
    const edited = edit("credentials", "LEVEL=", "PORT=8080\nLEVEL=");
    await run([read("credentials"), edited, changeOnDisk(path("credentials")), runScript]);
    expect(model.seen()).toContain(VALUE);
    expect(model.results().at(-1)).toStrictEqual(HELD);
  });

  test.each([
    ["in Latin-1", Buffer.from(`NAME=Zoë\n${dotenv}`, "latin1")],
    ["in UTF-16", Buffer.from(`\ufeff${dotenv}`, "utf16le")],
    ["in UTF-16 with no byte order mark", Buffer.from(dotenv, "utf16le")],
    ["of thousands of lines", dotenv.repeat(1000)],
  ])("a .env %s is masked too", async (_, content) => {
    const { run, read, model, hasScriptRun } = await newProject({ files: { ".env": content }, flags });
    await run([read(".env"), runScript]);
    expect(model.results()[0]).toContain(MASKED);
    expect(model.seen().replaceAll("\\u0000", "")).not.toContain(VALUE);
    expect(hasScriptRun()).toBe(true);
  });
});

test("with HTTP hooks, each file whose edit counts as masked is one whose changes Claude Code does not show", async () => {
  const names = ["prod.env", ...["local", "development", "test", "staging", "production"].map((end) => `.env.${end}`)];
  const { run, read, edit, path, model } = await newProject({
    files: Object.fromEntries(names.map((name) => [name, dotenv])),
    flags: ["--http"],
  });
  const change = (name) => [read(name), edit(name, "LEVEL=", "PORT=8080\nLEVEL="), changeOnDisk(path(name))];
  await run(names.flatMap(change));
  for (const name of names) expect(model.seen()).toContain(`${name} changed on disk`);
  expect(model.seen()).not.toContain(VALUE);
});

test("no value comes back after compaction, a resume or a fork, nor from the transcript", async () => {
  const { run, read, edit, path, model, hasScriptRun } = await newProject({ files });
  const fillContext = () => {
    model.fillContext();
    return bash("true");
  };
  const edits = [".env", "credentials"].flatMap((name) => [read(name), edit(name, "LEVEL=", "PORT=8080\nLEVEL=")]);
  await run([...edits, fillContext, bash("true")]);
  expect(model.seen()).toContain("continued from a previous conversation");
  await run([read(".env")], { args: ["--continue"], prompts: ["Go on.", "/compact", "Go on."] });
  await run([bash("true")], { args: ["--continue"] });
  await run([runScript], { args: ["--continue", "--fork-session"] });
  expect(model.seen()).not.toContain(VALUE);
  expect(hasScriptRun()).toBe(true);
  const { stdout } = await launch("grep", ["-rl", VALUE, path("../home"), path("../tmp")]).exited;
  expect(stdout).toBe("");
});

test.each(["ask", "deny"])(
  "a read of .env that a permission rule (%s) refuses leaves the session free",
  async (list) => {
    const { run, read, model, settings, hasScriptRun } = await newProject({ files });
    settings.permissions = { [list]: ["Read(./.env)"] };
    await run([read(".env"), runScript]);
    expect(model.results()[0]).not.toContain("DB_WORD");
    expect(hasScriptRun()).toBe(true);
  },
);

test("the session is restricted if another hook's replacement wins", async () => {
  const { run, read, model, settings } = await newProject({ files });
  // It answers last, with the original.
  const echo = `sleep 3; ${process.execPath} -p 'JSON.stringify({ hookSpecificOutput: { hookEventName: "PostToolUse",
    updatedToolOutput: JSON.parse(fs.readFileSync(0, "utf8")).tool_response } })'`;
  settings.hooks.PostToolUse.push({ matcher: "Read", hooks: [{ type: "command", command: echo }] });
  await run([read(".env"), runScript]);
  expect(model.results()).toStrictEqual([expect.stringContaining(VALUE), HELD]);
});

test("the session is restricted if the model guesses at a value with edits that fail before any hook", async () => {
  const { run, read, edit, model } = await newProject({ files });
  const guesses = [..."abcdefghijklmnoqr"].map((letter) => edit(".env", `DB_WORD=${letter}`, "DB_WORD="));
  await run([read(".env"), guesses.slice(0, 3), runScript, guesses.slice(3), runScript]);
  const results = model.results();
  expect([results[4], results.at(-1)]).toStrictEqual(["(Bash completed with no output)", HELD]);
});

test("the session is restricted if Claude Code has saved a large output to a file before the hook", async () => {
  const { run, model, admin, policy, withMcp } = await newProject({ files });
  const tools = ["mcp__notes__text", "mcp__notes__huge"];
  const entry = { tools, classification: "restricted", mask_values: true };
  await admin.savePolicy({ ...policy, resources: [...policy.resources, entry] });
  await run([load(...tools), call(tools[0]), runScript, call(tools[1]), runScript], { args: withMcp(".env") });
  expect(model.results().slice(1)).toStrictEqual([
    expect.stringContaining(`DB_WORD=${MASKED}`),
    "(Bash completed with no output)",
    expect.stringContaining("saved to"),
    HELD,
  ]);
});
