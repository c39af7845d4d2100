import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { BIN, headgate, launch } from "../../support/process.ts";
import { commandFor, failed, printed } from "../support/command.ts";
import { bearer, issueMandate, knock, startRun, startUpstreamHost } from "../support/gateway.ts";
import { MANDATES, RUNS } from "../support/http.ts";

const has = (part) => expect.stringContaining(part);
const STUBBORN = "trap '' TERM; sleep 60 & echo $$ $! $HEADGATE_RUN_ID; wait";

/** A zombie counts as gone, as a container may have nobody to reap it. */
const isAlive = (pid) => /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid]).stdout.toString());

export function describeMandateCommands(newTenant) {
  async function mandated() {
    const { admin, run } = await newTenant();
    const { mandateId } = await issueMandate(admin);
    const env = { HEADGATE_URL: admin.url, HEADGATE_KEY: admin.key, SAME_KEY: admin.key, KEPT: "yes" };
    const runs = async () => (await admin.ok("GET", `${MANDATES}/${mandateId}/runs`)).runs;
    return {
      admin,
      run,
      mandateId,
      runs,
      statuses: async () => (await runs()).map(({ status }) => status),
      start: (...args) => headgate(["run", "--mandate", mandateId, ...args], env),
    };
  }

  describe.concurrent("headgate upstreams and mandates", () => {
    test("put a server behind a route, issue a mandate for it, show its evidence and revoke it", async ({
      onTestFinished,
    }) => {
      const host = await startUpstreamHost();
      onTestFinished(host.close);
      const upstream = host.serve();
      const { admin } = await newTenant();
      const run = commandFor(admin, { TOKEN: "Bearer secret" });
      const put = `upstreams put tools ${upstream.url}?key=k --header Authorization=`;
      expect(await run(`${put}UNSET`)).toStrictEqual(failed(has("the variable that it names is not set")));
      expect(await run(`${put}TOKEN`)).toStrictEqual(printed(`Point MCP clients at ${admin.url}/gateway/tools/mcp\n`));
      const issued = await run(
        `mandates issue --agent ${AGENT} --purpose brief --tools notes_*,mail_send --budget notes_*=1`,
      );
      const id = issued.stdout.trim();
      const { runId, own } = await startRun(admin, `${MANDATES}/${id}/runs`);
      for (let count = 0; count < 2; count++) await knock(admin, bearer(own.key));
      expect(upstream.requests.at(-1).headers.authorization).toBe("Bearer secret");

      const lines = ["upstreams list", "mandates list", `mandates runs ${id}`, `mandates evidence ${runId}`];
      expect(
        (await Promise.all(lines.map((line) => run(line)))).map(({ stdout }) => stdout.replace(/ +/g, " ")),
      ).toStrictEqual([
        has(`\ntools http tenant ${upstream.url}?***\n`),
        has(`\n${id} ACTIVE ${AGENT} brief `),
        has(`\n${runId} ACTIVE ${AGENT} `),
        expect.stringMatching(/ notes_read ALLOW SUCCEEDED\n\S+ notes_read DENY NOT_INVOKED BUDGET_EXHAUSTED\n$/),
      ]);
      expect(await run(`mandates revoke ${id}`)).toStrictEqual(printed("Revoked. Runs ended: 1.\n"));
      expect(await run("upstreams remove tools")).toStrictEqual(printed("Removed tools.\n"));
    });

    test("tell the story of npm run demo:mandates", async () => {
      const demo = fileURLToPath(new URL("../../../examples/mandates/demo.ts", import.meta.url));
      expect(await launch(process.execPath, ["--import", "tsx", demo]).exited).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(
          /NO_PAYMENT_REIDENTIFICATION.*NO_PAYMENT_PROFILING.*RUN_INACTIVE.*counter: 2\n$/s,
        ),
      });
    });
  });

  describe.concurrent("headgate run", () => {
    test("gives the agent its capability in the environment alone, and not the key", async () => {
      const { admin, start, runs } = await mandated();
      const script = "console.log(JSON.stringify([process.env, process.argv.slice(1)]))";
      const { code, stdout, stderr } = await start(
        "--tools",
        "mail_*",
        "--",
        process.execPath,
        "-e",
        script,
        "--",
        "--ttl",
      ).exited;
      const [env, argv] = JSON.parse(stdout);
      const [{ runId, status, grantedPermissions }] = await runs();
      expect([code, status, grantedPermissions[0].tool, argv]).toStrictEqual([0, "COMPLETED", "mail_*", ["--ttl"]]);
      expect(env).toMatchObject({ HEADGATE_URL: admin.url, HEADGATE_RUN_ID: runId, KEPT: "yes" });
      expect((await admin.as(env.HEADGATE_CAPABILITY).ok("GET", `${RUNS}/${runId}`)).run.runId).toBe(runId);
      expect([stdout.includes(admin.key), stderr]).toStrictEqual([false, `headgate: run ${runId} has started\n`]);
    });

    test("ends the run as the agent ended, passes on signals, and retries", async () => {
      const { run, start, runs, statuses } = await mandated();
      expect((await start("sh", "-c", "exit 3").exited).code).toBe(3);
      expect(await start("no-such-program").exited).toMatchObject({ code: 127, stderr: has("no such program") });
      const sleeping = start("sh", "-c", "echo up; exec sleep 60");
      await sleeping.prints(/up/);
      expect((await sleeping.stop("SIGINT")).code).toBe(130);
      const [{ runId }] = await runs();
      expect((await run(`run --retry ${runId} true`)).code).toBe(0);
      expect(await run("run true")).toStrictEqual(failed("headgate: give one of --mandate, --retry and --delegate\n"));
      expect(await statuses()).toStrictEqual(["COMPLETED", "CANCELLED", "FAILED", "FAILED"]);
      expect((await runs())[0].retryOfRunId).toBe(runId);
    });

    test("on a revocation stops a delegate and its child, though they ignore SIGTERM", async () => {
      const { run, start, runs } = await mandated();
      const outer = start(
        "sh",
        "-c",
        '"$@" & wait',
        "sh",
        process.execPath,
        BIN,
        "run",
        "--delegate",
        "sh",
        "-c",
        STUBBORN,
      );
      const [, agent, child, runId] = await outer.prints(/(\d+) (\d+) (\S+)\n/);
      const [inner, root] = await runs();
      expect([inner.runId, inner.parentRunId, isAlive(agent), isAlive(child)]).toStrictEqual([
        runId,
        root.runId,
        true,
        true,
      ]);
      expect(await run(`mandates revoke --run ${root.runId}`)).toStrictEqual(printed("Revoked. Runs ended: 2.\n"));
      expect(await outer.exited).toMatchObject({ code: 77, stderr: has("the run is REVOKED. Stopping the agent.") });
      await expect.poll(() => [agent, child].filter(isAlive), { timeout: 20_000 }).toStrictEqual([]);
    });

    test("stops the agent when its run expires, and takes it along if it is killed itself", async () => {
      const { start } = await mandated();
      const [brief, killed] = [
        start("--ttl", "1", "sleep", "60"),
        start("sh", "-c", `trap "echo resized" WINCH; ${STUBBORN}; wait`),
      ];
      const pids = (await killed.prints(/(\d+) (\d+) /)).slice(1);
      // Once it passes a signal on, it has finished starting the agent.
      killed.child.kill("SIGWINCH");
      await killed.prints(/resized/);
      killed.child.kill("SIGKILL");
      await expect.poll(() => pids.filter(isAlive), { timeout: 20_000 }).toStrictEqual([]);
      expect(await brief.exited).toMatchObject({ code: 77, stderr: has("the run has expired") });
    });
  });
}
