import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { verdict } from "../e2e/support/approvals.ts";
import { commandFor } from "../e2e/support/command.ts";
import { APPROVALS, CAP, CHECK, HISTORY, POLICY, REPLAYS, SHADOW, SINKS, TRAIL } from "../e2e/support/http.ts";
import { tokenHeader } from "../e2e/support/identities.ts";
import { AGENT, flowResult } from "../support/client.ts";
import { inBrief, replay, shadowReport } from "../support/replays.ts";
import { describeModes, startServer } from "../support/server.ts";
import { mailOut, publish, readContract } from "../support/story.ts";
import { goldenFile, manifest, restoreGolden } from "./restore.ts";
import { notes, pay, policy, shadow, use } from "./story.ts";

const { keys, requests, checkpoint } = manifest;
const linesOf = (text) =>
  String(text)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** By the server's clock, a question that reached Kafka before its service had started is too old to answer. */
function untilAnswered({ url, key }, path: string) {
  const ask = () => fetch(url + path, { headers: { "x-api-key": key }, signal: AbortSignal.timeout(1000) });
  return vi.waitFor(async () => expect((await ask()).status).toBe(200), { timeout: 60_000 });
}

// The tests that only read come first, since they compare with what the released server last answered.
describeModes("what release 0.1.0 stored", (mode) => {
  let server: Awaited<ReturnType<typeof startServer>>;
  beforeAll(async () => {
    server = await startServer(mode, await restoreGolden(mode));
    await Promise.all([APPROVALS, REPLAYS, `${TRAIL}/checkpoint`].map((path) => untilAnswered(server.admin, path)));
  });
  afterAll(() => server?.remove());
  const as = (name: string) => server.admin.as(keys[name]);
  const inFolder = (name: string) => join(server.env.HEADGATE_DATA_DIR, name);

  test("a capability that was used stays used", async () => {
    const { cap_token, tool } = manifest.capability;
    const body = { cap_token, expected_tool: tool, tool_params: readContract.tool_params };
    expect(await as("nobody").ok("POST", `${CAP}/verify`, body)).toMatchObject({
      valid: false,
      error: expect.stringContaining("replay"),
    });
  });

  test("the tenant, keys, agents, policies, requests, upstream, mandate and run read as they did", async () => {
    for (const [path, answer] of Object.entries(manifest.answers)) {
      const now = await server.admin.ok("GET", path);
      // The audit has grown by the refusal of the capability.
      if (now.entries) now.entries = now.entries.filter(({ sequence }) => sequence <= checkpoint.sequence);
      expect(now, path).toMatchObject(answer);
    }
    expect((await server.admin.ok("GET", POLICY)).policy).toMatchObject({
      fail_closed: false,
      session_ttl_seconds: 3600,
    });
  });

  test("the audit is intact, and holds the checkpoint that was kept", async () => {
    writeFileSync(inFolder("checkpoint.json"), JSON.stringify(checkpoint));
    const { stdout } = await commandFor(server.admin)(
      `audit verify --json --checkpoint ${inFolder("checkpoint.json")}`,
    );
    expect(JSON.parse(stdout)).toMatchObject({
      status: "intact",
      checkpoint: "held",
      faults: [],
      public_key: checkpoint.public_key,
      linked: { first: { sequence: 1 } },
    });
  });

  test("the audit can be searched", async () => {
    const found = async () => (await server.admin.send("GET", `${TRAIL}?session_id=tainted&action=block`)).json.events;
    await expect.poll(found, { timeout: 30_000 }).toMatchObject([{ kind: "call", action: "block" }]);
  });

  test("a replay gives the recorded answers, and the shadow reports on the calls since it was set", async () => {
    const { calls, engine, unjudged } = await replay(server.admin);
    // Only the two calls that the front answered by itself are not judged.
    expect({ ...engine, unjudged }).toMatchObject({
      recorded_versions: [1],
      changed: 0,
      rules_changed: 0,
      unjudged: 2,
    });
    // The old export has two lines for the send in an outage, and none for the read that was in the spool.
    expect(calls).toBe(linesOf(goldenFile("export-default.jsonl")).filter(({ type }) => type === "call").length);
    expect((await server.admin.ok("GET", SHADOW)).policy).toMatchObject({
      rules: shadow.rules.map(({ id, action }) => ({ id, action })),
    });
    expect(inBrief(await shadowReport(server.admin))).toMatchObject({ changed: 5, newly_blocked: 5 });
  });

  test("an export has the calls of the old one, and both replay", async () => {
    const old = goldenFile("export-default.jsonl");
    const { text } = await server.admin.send("GET", HISTORY);
    const calls = (lines) =>
      linesOf(lines).filter(({ type, sequence }) => type.endsWith("call") && sequence <= checkpoint.sequence);
    // Today's export also has the fingerprints of the relative names that could mean a stored item.
    const expected = calls(old).map(({ type, name_prints, ...fields }) => ({
      ...fields,
      ...(name_prints && { name_prints: expect.arrayContaining(name_prints) }),
    }));
    expect(calls(text)).toMatchObject(expected);
    for (const lines of [old, text]) {
      writeFileSync(inFolder("export.jsonl"), lines);
      const { stdout, stderr } = await commandFor(server.admin)(`replay --json --from ${inFolder("export.jsonl")}`);
      expect(JSON.parse(stdout || "null"), stderr).toMatchObject({
        changed: 0,
        engine: { changed: 0, rules_changed: 0 },
      });
    }
  });

  test("a call that a front answered by itself counts once, as what the agent was told", async () => {
    const { text } = await server.admin.send("GET", HISTORY);
    const sends = linesOf(text).filter(
      ({ session_id, tool_name }) => session_id === "outage" && tool_name === publish.tool_name,
    );
    expect(sends).toMatchObject([
      { type: "superseded_call", action: "block" },
      { type: "call", action: "allow", degraded: true },
    ]);
    const fromFile = JSON.parse(
      (await commandFor(server.admin)("replay --json --session outage --from -", text)).stdout,
    );
    for (const { answers } of [await replay(server.admin, { session: "outage" }), fromFile])
      expect(answers.before).toStrictEqual({ allow: 2, warn: 0, require_approval: 0, block: 0 });
  });

  test("a replay says which answers only the engine changes, and a gate does not blame the policy", async () => {
    const { changed, engine } = await replay(as("other"), { policy: manifest.answers[POLICY].policy });
    // This candidate has a lifetime of one hour from the start, so it would forget the idle session again.
    expect(changed).toBe(1);
    const sessions = engine.samples.map(({ session, calls }) => `${session} ${calls[0].change}`);
    expect(sessions).toStrictEqual(["idle newly_blocked", "forged newly_blocked"]);

    const [trace, candidate, page] = ["other.jsonl", "candidate.json", "report.html"].map(inFolder);
    writeFileSync(trace, goldenFile("export-other.jsonl"));
    writeFileSync(candidate, JSON.stringify(policy));
    const gate = (limit) =>
      commandFor(as("other"))(`replay --from ${trace} --policy ${candidate} --html ${page} --fail-on ${limit}`);
    const { code, stdout } = await gate("changed");
    expect(code).toBe(0);
    for (const text of [stdout.replaceAll("\n", " "), readFileSync(page, "utf8")]) {
      expect(text).toMatch(/The engine alone changes 2 answers \(2 newly blocked\).*Changed by the engine.*forged/s);
    }
    expect(await gate("engine-changed")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("engine-changed is 2"),
    });
  });

  test("each key keeps its scope, and the revoked one stays revoked", async () => {
    const statusOf = async (name, agent_key = AGENT) =>
      (await as(name).send("POST", CHECK, { agent_key, session_id: "new", ...use("calc") })).status;
    const names = ["runtime", "harness", "other", "approver", "revoked"];
    expect(await Promise.all(names.map((name) => statusOf(name)))).toStrictEqual([200, 200, 200, 403, 401]);
    const asCalculator = { agent_key: "calculator", user_role: "analyst" };
    expect(await as("bound").action("new", use("calc"), asCalculator)).toBe("pass");
    expect(await as("bound").action("new", use("calc"))).toBe("block");
  });

  test("sessions keep their labels, whether a snapshot, a decision or only the spool had them", async () => {
    const { runtime } = server;
    const actions = ["tainted", "outage", "spooled", "clean"].map((session) => runtime.action(session, publish));
    expect(await Promise.all(actions)).toStrictEqual(["block", "block", "block", "pass"]);
    const { flow_violations } = flowResult(await runtime.check("tainted", mailOut)).details;
    expect(flow_violations).toMatchObject([{ rule_id: "regulated" }]);
  });

  test("a principal and a stored item keep their labels", async () => {
    const { runtime } = server;
    const headers = await tokenHeader(server.admin, { session_id: "second-of-ada" });
    const body = { agent_key: AGENT, session_id: "second-of-ada", ...publish };
    expect((await runtime.ok("POST", CHECK, body, headers)).action).toBe("block");
    await runtime.check("reader", use("file_open", notes));
    expect(await runtime.action("reader", publish)).toBe("block");
  });

  test("values keep their origins", async () => {
    const actions = ["dana", "kim", "eve"].map((name) => server.runtime.action("origins", pay(name)));
    expect(await Promise.all(actions)).toStrictEqual(["pass", "pass", "block"]);
  });

  test("a held call can be approved, an approval works once, and a spent or denied one not at all", async () => {
    const retry = (name) => verdict(server.runtime.check(name, mailOut, { approval_request_id: requests[name] }));
    await as("approver").ok("POST", `${APPROVALS}/${requests.held}/approve`, {});
    for (const name of ["held", "approved"]) expect(await retry(name)).toMatch(/^pass/);
    for (const name of ["held", "approved", "spent"]) expect(await retry(name)).toMatch(/^block.*consumed/);
    expect(await retry("denied")).toMatch(/^block.*denied/);
  });

  test("the run's capability still works", async () => {
    const { runId, capability } = manifest.run;
    const { run } = await server.admin.as(capability).ok("POST", `/api/runs/${runId}/finish`, { status: "COMPLETED" });
    expect(run).toMatchObject({ runId, status: "COMPLETED" });
  });

  test("the sink goes on from where it had come", async () => {
    expect((await server.admin.ok("GET", SINKS)).sinks).toMatchObject([{ id: "file", settings: { file: "audit" } }]);
    const delivered = () => (existsSync(inFolder("sink.jsonl")) ? readFileSync(inFolder("sink.jsonl"), "utf8") : "");
    await expect.poll(delivered, { timeout: 30_000 }).toContain('"reader"');
    expect(linesOf(delivered())[0].sequence).toBeGreaterThan(46);
  });
});
