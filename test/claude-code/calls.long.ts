/** Calls, and text that reaches the model with no tool hook, with the real Claude Code and a scripted model. */
import { describe, expect, test } from "vitest";
import { approve } from "../e2e/support/approvals.ts";
import { APPROVALS } from "../e2e/support/http.ts";
import { textWithSsn } from "../support/story.ts";
import { SUBAGENT_PROMPT } from "./support/model.ts";
import { bash, call, load, runScript, useProjects } from "./support/project.ts";

const newProject = useProjects();

const data = { "people.txt": `${textWithSsn}\n`, "plain.txt": "Nothing of note\n" };
const skill = (body: string, header = "") => ({
  ".claude/skills/report/SKILL.md": `---\nname: report\ndescription: Reports\n${header}---\n${body}\n`,
});
const useSkill = call("Skill", { skill: "report" });

describe.each([
  ["command hooks", []],
  ["HTTP hooks", ["--http"]],
])("with %s", (_, flags) => {
  test("a script runs, waits for a person after a restricted read, and runs once it is approved", async () => {
    const { run, read, model, admin } = await newProject({ files: data, flags });
    const approveRequest = async () => {
      const { approvals } = await admin.ok("GET", APPROVALS);
      await approve(admin, approvals[0].request_id);
      return runScript;
    };
    await run([read("plain.txt"), runScript, read("people.txt"), runScript, approveRequest]);
    const [, before, , held, approved] = model.results();
    expect(held).toContain("Held by Headgate");
    expect([before, approved]).toStrictEqual(Array(2).fill("(Bash completed with no output)"));
  });

  test("no call is made while the server cannot be reached", async () => {
    const { run, relay, hasScriptRun, model } = await newProject({ flags });
    relay.faults.call = "the server cannot be reached";
    await run([runScript]);
    expect(model.results()).toHaveLength(1);
    expect(hasScriptRun()).toBe(false);
  });

  describe("a skill's inline command", () => {
    const files = { ...data, ...skill("!`./script.sh`"), ".claude/commands/ship.md": "!`./script.sh`\n" };

    test("runs in a clean session", async () => {
      const { run, hasScriptRun } = await newProject({ files, flags });
      await run([useSkill]);
      expect(hasScriptRun()).toBe(true);
    });

    test("is held after a restricted read, whether the model or the user starts it", async () => {
      const { run, read, hasScriptRun, model } = await newProject({ files, flags });
      await run([read("people.txt"), useSkill], { prompts: ["Go on.", "/report", "/ship"] });
      expect(model.seen()).toContain("not run: blocked by hook: Held by Headgate");
      expect(hasScriptRun()).toBe(false);
    });

    test("does not run if it cannot be judged, even under --fail-open", async () => {
      const { run, relay, hasScriptRun } = await newProject({ files, flags: [...flags, "--fail-open"] });
      relay.faults.call = "the key is refused";
      await run([], { prompts: ["/report"] });
      expect(hasScriptRun()).toBe(false);
    });

    test("labels the session by the file that it reads", async () => {
      const reading = { ".env": "MODE=quiet\n", ...skill("!`cat .env`") };
      const { run, model } = await newProject({ files: reading, flags });
      await run([useSkill, runScript]);
      expect(model.results()[1]).toContain("Held by Headgate");
    });
  });
});

describe("the session is labelled by what the model gets with no tool hook", () => {
  const watch = call("Monitor", { command: "cat people.txt", description: "People", timeout_ms: 5000 });
  test.each([
    ["the output of a skill's command", { files: skill("!`cat people.txt`"), steps: [useSkill] }],
    ["the output of a slash command's", { files: skill("!`cat people.txt`"), prompts: ["/report"] }],
    [
      "the output of a command in a skill that runs as a subagent",
      { files: skill(`${SUBAGENT_PROMPT} !\`cat people.txt\``, "context: fork\n"), steps: [useSkill] },
    ],
    ["a file that a skill names", { files: skill("See @people.txt"), steps: [useSkill] }],
    ["a file that a prompt names", { prompts: ["See @people.txt"] }],
    ["a file that CLAUDE.md imports", { files: { "CLAUDE.md": "See @people.txt\n" } }],
    ["the events of a monitor", { steps: [load("Monitor"), watch, bash("sleep 1")] }],
  ])("%s", async (_, { files = {}, steps = [], prompts }) => {
    const { run, model, hasScriptRun } = await newProject({ files: { ...data, ...files } });
    await run([...steps, runScript], { prompts });
    expect(model.seen()).toContain(textWithSsn);
    expect(model.results().at(-1)).toContain("Held by Headgate");
    expect(hasScriptRun()).toBe(false);
  });

  test("what was read before a fork", async () => {
    const { run, read, model } = await newProject({ files: data });
    await run([read("people.txt")]);
    await run([runScript], { args: ["--continue", "--fork-session"] });
    expect(model.results()[1]).toContain("Held by Headgate");
  });

  test("but not by the examples in instructions, nor by a call that was refused", async () => {
    const files = { ...data, ...skill(`For example, ${textWithSsn}`), "CLAUDE.md": `For example, ${textWithSsn}\n` };
    const { run, read, hasScriptRun, relay } = await newProject({ files: { ...files, ".env": "MODE=quiet\n" } });
    const withFault = (fault, step) => () => {
      relay.faults.call = fault;
      return step;
    };
    await run([useSkill, withFault("the key is refused", read(".env")), withFault(undefined, runScript)]);
    expect(hasScriptRun()).toBe(true);
  });
});

test("a session with no transcript is judged all the same", async () => {
  const { run, read, model } = await newProject({ files: data });
  await run([runScript, read("people.txt"), runScript], { args: ["--no-session-persistence"] });
  expect(model.results().map((result) => result.includes("Held by Headgate"))).toStrictEqual([false, false, true]);
});
