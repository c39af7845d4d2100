import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, test, vi } from "vitest";
import { headgate } from "../../support/process.ts";
import { ended, inBrief } from "../../support/replays.ts";
import { mailOut, policy, publish, readContract, readCustomer } from "../../support/story.ts";
import { commandFor, failed, printed, startStandIn } from "../support/command.ts";
import { POLICY, REPLAYS, SHADOW } from "../support/http.ts";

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

    test("a candidate that only turns enforcement off fails the gate, as a replay and as a shadow", async () => {
      const { run, runtime } = await newTenant(policy);
      const monitoring = JSON.stringify({ ...policy, mode: "monitor" });
      await run("shadow set - --enforce", monitoring);
      for (const call of [readContract, publish]) await runtime.check("s", call);

      const gated = { code: 2, stdout: has("turns enforcement off"), stderr: has("turns enforcement off") };
      expect(await run("replay --policy - --enforce --fail-on newly-allowed", monitoring)).toStrictEqual(gated);
      expect(await run("shadow report --fail-on changed")).toStrictEqual(gated);
    });

    test("jobs are listed, and cancelled by their id", async () => {
      const { admin, run } = await newTenant();
      const { report: _, ...job } = await ended(admin, await admin.ok("POST", REPLAYS, {}));

      expect((await run("replay list")).stdout).toMatch(new RegExp(`^ID .*\\n${job.id} .* done +100%\\n$`));
      expect(JSON.parse((await run("replay list --json")).stdout)).toStrictEqual([job]);
      expect(await run(`replay cancel ${job.id}`)).toStrictEqual(printed("The replay had already ended: done.\n"));
      expect(await run("replay cancel none")).toStrictEqual(failed("headgate: Replay not found\n"));
    });

    test("a Ctrl-C during a poll that hangs still cancels the job", async () => {
      const job = { id: randomUUID(), status: "running", progress: 0, created_at: 1, ended_at: null, error: null };
      const standIn = await startStandIn(({ method }) => {
        if (method === "GET") command.child.kill("SIGINT");
        return method === "GET"
          ? command.exited.then(() => [503, ""])
          : [200, JSON.stringify({ ...job, report: null })];
      });
      const command = headgate(["replay"], { HEADGATE_URL: standIn.url, HEADGATE_KEY: "k" });

      expect(await command.exited.finally(standIn.close)).toStrictEqual(failed("headgate: the replay was cancelled\n"));
    });

    test.each(["replay", "policy suggest"])("%s reads standard input for one file only", async (command) => {
      expect(await offline(`${command} --policy - --from -`)).toStrictEqual(
        failed("headgate: only one of --policy and --from can be standard input\n"),
      );
    });

    test("an export is private, overwrites nothing, and replays with no server as it does with one", async () => {
      const { run } = await withHistory();
      const file = scratch("history.jsonl");
      expect(await run(`export --out ${file}`)).toStrictEqual(printed("", `Saved the history in ${file}\n`));
      expect(statSync(file).mode & 0o777).toBe(0o600);
      expect(await run(`export --out ${file}`)).toStrictEqual(failed(has("exists")));
      expect((await run("export")).stdout).toBe(readFileSync(file, "utf8"));

      const fromFile = await offline(`replay --policy - --from ${file} --json`, candidate);
      const fromServer = await run("replay --policy - --json", candidate);
      expect(JSON.parse(fromFile.stdout)).toStrictEqual(JSON.parse(fromServer.stdout));
    });

    test("an export that is broken off fails, and leaves no file", async () => {
      const headers = { "content-type": "application/x-ndjson", "content-length": 1000, connection: "close" };
      const standIn = await startStandIn(() => [200, '{"type":"start","format":1}\n', headers]);
      const file = scratch("broken.jsonl");
      const result = await commandFor({ url: standIn.url, key: "k" })(`export --out ${file}`).finally(standIn.close);
      expect([result, existsSync(file)]).toStrictEqual([failed(has("broke off before the end")), false]);
    });

    test("an export that is interrupted leaves no file", async () => {
      const standIn = createServer((_, response) => {
        response.writeHead(200, { "content-type": "application/x-ndjson" }).write('{"type":"start","format":1}\n');
      }).listen(0, "127.0.0.1");
      await once(standIn, "listening");
      const file = scratch("interrupted.jsonl");
      const url = `http://127.0.0.1:${standIn.address().port}`;
      const command = headgate(["export", "--out", file], { HEADGATE_URL: url, HEADGATE_KEY: "k" });
      await vi.waitFor(() => expect(readFileSync(file, "utf8")).toContain("start"), 60_000);

      const result = await command.stop("SIGINT").finally(() => standIn.close());

      expect([result, existsSync(file)]).toStrictEqual([
        failed(`headgate: interrupted, so ${file} is removed\n`),
        false,
      ]);
    });

    test("a shadow that is replaced while it catches up gives no report", async () => {
      const { admin } = await newTenant();
      await admin.ok("PUT", SHADOW, { policy });
      const shadow = await admin.ok("GET", SHADOW);
      const answers = [
        { ...shadow, id: 7, caught_up: false },
        { ...shadow, id: 9, caught_up: true },
      ];
      const standIn = await startStandIn(() => [200, JSON.stringify(answers.shift())]);

      const result = await commandFor({ url: standIn.url, key: "k" })("shadow report").finally(standIn.close);

      expect(result).toStrictEqual(failed(has("shadow 7 was replaced by 9")));
    });

    test("a shadow is promoted over a later policy only with --force", async () => {
      const { admin, run } = await newTenant();
      await admin.ok("PUT", SHADOW, { policy });
      await admin.ok("PUT", POLICY, policy);

      expect(await run("shadow promote")).toStrictEqual(failed(has("from version 0 to 1")));
      expect(await run("shadow promote --force")).toStrictEqual(printed(has("Version 2.")));
    });

    test("a shadow is set, read, reported on and promoted", async () => {
      const { run, runtime } = await newTenant();
      const [, id] = /^Shadow (\d+) is tried/.exec((await run("shadow set -", candidate)).stdout);
      for (const call of [readContract, publish]) await runtime.check("s", call);

      expect(inBrief(JSON.parse((await run("shadow report --json")).stdout))).toStrictEqual({
        shadow_id: Number(id),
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
