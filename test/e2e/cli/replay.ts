import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { inBrief } from "../../support/replays.ts";
import { mailOut, policy, publish, readContract, readCustomer } from "../../support/story.ts";
import { commandFor, failed, printed, startStandIn } from "../support/command.ts";

const has = (part) => expect.stringContaining(part);
const candidate = JSON.stringify(policy);
const offline = commandFor({ url: "none", key: undefined });

export function describeReplayCommands(newTenant, scratch) {
  async function withHistory() {
    const tenant = await newTenant();
    for (const call of [readCustomer, mailOut, publish]) await tenant.runtime.check("s", call);
    return tenant;
  }

  describe.concurrent("the commands over history", () => {
    test("replay gives the counts as JSON, writes the page, and fails its gate with 2", async () => {
      const { run } = await withHistory();
      const page = scratch("report.html");
      const { code, stdout } = await run(
        `replay --policy - --since 1h --json --html ${page} --fail-on newly-held`,
        candidate,
      );

      expect(code).toBe(2);
      expect(JSON.parse(stdout)).toMatchObject({
        calls: 3,
        changed: 2,
        newly_blocked: 1,
        newly_held: 1,
        newly_allowed: 0,
      });
      expect(readFileSync(page, "utf8")).toContain("never-publish");
      expect(await run("replay --policy - --fail-on newly-allowed", candidate)).toMatchObject({
        code: 0,
        stdout: has("never-publish"),
      });
      expect(await run("replay --since 1h --until 2h")).toStrictEqual(
        failed(has("--until must be later than --since")),
      );
    });

    test("an export is private, overwrites nothing, and replays with no server as it does with one", async () => {
      const { run } = await withHistory();
      const file = scratch("history.jsonl");
      expect(await run(`export --out ${file}`)).toStrictEqual(printed("", `The history is in ${file}\n`));
      expect(statSync(file).mode & 0o777).toBe(0o600);
      expect(await run(`export --out ${file}`)).toStrictEqual(failed(has("exists")));
      expect((await run("export")).stdout).toBe(readFileSync(file, "utf8"));

      expect(await offline(`replay --policy - --from ${file} --json`, candidate)).toStrictEqual(
        await run("replay --policy - --json", candidate),
      );
    });

    test("an export that is broken off fails, and leaves no file", async () => {
      const headers = { "content-type": "application/x-ndjson", "content-length": 1000, connection: "close" };
      const standIn = await startStandIn(() => [200, '{"type":"start","format":1}\n', headers]);
      const file = scratch("broken.jsonl");
      const result = await commandFor({ url: standIn.url, key: "k" })(`export --out ${file}`).finally(standIn.close);
      expect([result, existsSync(file)]).toStrictEqual([failed(has("broke off before the end")), false]);
    });

    test("a shadow is set, read, reported on and promoted", async () => {
      const { run, runtime } = await newTenant();
      const [, id] = /^Shadow (\d+) is tried/.exec((await run("shadow set -", candidate)).stdout);
      for (const call of [readContract, publish]) await runtime.check("s", call);

      expect(inBrief(JSON.parse((await run("shadow report --json")).stdout))).toStrictEqual({
        calls: 2,
        changed: 1,
        newly_blocked: 1,
      });
      const { stdout } = await run("shadow get");
      expect(await run(`shadow promote ${id}`)).toStrictEqual(
        printed("Version 1. Saved. It holds from the next call.\n"),
      );
      expect(await run("policy get")).toStrictEqual(printed(stdout));
      expect(await run("shadow delete")).toStrictEqual(printed("There was no shadow.\n"));
    });

    test("a suggested draft can be saved, and has an app for every tool that was seen", async () => {
      const { run } = await withHistory();
      const draft = scratch("draft.yaml");
      writeFileSync(draft, (await run("policy suggest")).stdout);

      expect(readFileSync(draft, "utf8")).toMatch(/^#.*draft/i);
      expect(JSON.parse((await run(`replay --policy ${draft} --json`)).stdout)).toMatchObject({
        calls: 3,
        unmatched_tools: [],
      });
      expect((await run(`policy put ${draft}`)).stdout).toContain("monitor mode");
      expect(await (await newTenant()).run("policy suggest")).toStrictEqual(failed(has("no call")));
    });
  });
}
