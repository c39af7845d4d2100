import { createPublicKey, verify } from "node:crypto";
import { describe, expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { replay } from "../../support/replays.ts";
import { mailOut, policy, publish, readContract, textWithSsn } from "../../support/story.ts";
import { approve, hold, lastAudit, untilWaiting } from "../support/approvals.ts";
import { KEYS, refusal, SINKS, TRAIL } from "../support/http.ts";

export const STATUS = "/v1/tenant/me/status";
const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";

const brief = ({ kind, action }) => `${kind} ${action}`;
export const search = (admin, query = {}) => admin.ok("GET", `${TRAIL}?${new URLSearchParams(query)}`);
export const follow = (admin, query = {}) => admin.send("GET", `${TRAIL}/follow?${new URLSearchParams(query)}`);

export async function verified(admin, body = {}) {
  let step = await admin.ok("POST", `${TRAIL}/verify`, body);
  while (step.status === "running") step = await admin.ok("POST", `${TRAIL}/verify`, { cursor: step.cursor });
  return step;
}

/** The checkpoint that covers all that the tenant has done. */
export async function untilSigned(admin) {
  await expect.poll(async () => (await verified(admin)).unsigned, { timeout: 60_000, interval: 100 }).toBe(null);
  return admin.ok("GET", `${TRAIL}/checkpoint`);
}

function describeSummary(newTenant) {
  const summary = (admin, query = {}) => admin.ok("GET", `${TRAIL}/summary?${new URLSearchParams(query)}`);
  const NONE = { calls: 0, allow: 0, monitor: 0, warn: 0, require_approval: 0, block: 0 };

  describe("the audit's summary", () => {
    test("counts what has just happened by action, rule and agent, and nothing of another tenant", async () => {
      const [{ admin, runtime }, other] = await Promise.all([newTenant(policy), newTenant(policy)]);
      await other.runtime.check("leak", publish);
      expect(await summary(admin)).toMatchObject({ totals: NONE, agents: [], last_call_at: null });
      await runtime.check("leak", readContract);
      await Promise.all([runtime.check("leak", publish), runtime.check("leak", publish), hold(runtime, "mail")]);
      await runtime.check("leak", publish, { agent_key: "stranger" });

      const found = await summary(admin);
      expect(found).toMatchObject({
        bucket_seconds: 900,
        totals: { ...NONE, calls: 6, allow: 2, require_approval: 1, block: 3 },
        rules: [
          { rule_id: "never-publish", calls: 2, block: 2 },
          { rule_id: "customers", calls: 1, require_approval: 1 },
        ],
        agents: [
          { agent: AGENT, calls: 5, require_approval: 1, block: 2 },
          { agent: "stranger", calls: 1, block: 1 },
        ],
        lumped: { rules: 0, agents: 0, tools: 0 },
      });
      expect([found.buckets.length, found.buckets.at(-1).calls + found.buckets.at(-2).calls]).toStrictEqual([96, 6]);
      expect((await summary(admin, { limit: 1 })).agents).toHaveLength(1);
    });

    test("rounds its window outwards to minutes, and knows of calls outside it", async () => {
      const { admin, runtime } = await newTenant();
      await runtime.check("s", readContract);
      const [{ at }] = (await search(admin, { kind: "call" })).events;
      expect(await summary(admin, { since: 61, until: 301, bucket_seconds: 120 })).toMatchObject({
        since: 60,
        until: 360,
        totals: NONE,
        buckets: [{ at: 60 }, { at: 180 }, { at: 300 }],
        last_call_at: Math.floor(at / 60) * 60,
      });
      const refused = (query: string) => refusal(admin.send("GET", `${TRAIL}/summary?${query}`));
      expect(await refused("since=0&bucket_seconds=60")).toMatch(/^422 .*more than 1000 buckets/);
      expect(await refused("bucket_seconds=90")).toMatch(/^422 .*bucket_seconds/);
      expect((await summary(admin, { since: 0 })).totals.calls).toBe(1);
    });

    test("lists the tools that no app of today's policy matches, as a replay does", async () => {
      const apps = { ...policy.apps, wiki: { routes: ["wiki"] } };
      const { admin, runtime } = await newTenant({ ...policy, apps });
      const calls = [["calc"], ["calc"], ["calc"], ["mcp__x__drive_read"], ["mcp__wiki__find"], ["find", "wiki"]];
      for (const [tool_name, route] of [...calls, ["find", "web"], ["find", "web"]])
        await runtime.check("s", { tool_name, route });
      await runtime.check("s", { tool_name: "shell", agent_key: "stranger" });
      await runtime.output("s", "text");

      const { unmatched_tools } = await summary(admin);
      expect(unmatched_tools).toStrictEqual([
        { tool: "calc", route: "", calls: 3 },
        { tool: "find", route: "web", calls: 2 },
        { tool: "shell", route: "", calls: 1 },
        { tool: "notes_read", route: "", calls: 0 },
      ]);
      expect(unmatched_tools).toStrictEqual((await replay(admin)).unmatched_tools);
      await admin.savePolicy({ ...policy, enabled: false, apps: { ...apps, calc: { tools: "calc" } } });
      expect(await summary(admin, { limit: 1 })).toMatchObject({
        unmatched_tools: [{ tool: "find" }],
        unmatched_tools_total: 3,
      });
    });
  });
}

function describeStatus(newTenant, receivers) {
  test("a tenant's status has each part's health, and no other tenant's sinks", async () => {
    const [{ admin }, other] = await Promise.all([newTenant(), newTenant()]);
    await admin.ok("PUT", `${SINKS}/down`, { settings: receivers().add(() => [503]).settings });
    const sinks = async () => (await admin.ok("GET", STATUS)).sinks;
    await expect
      .poll(sinks, { timeout: 60_000, interval: 100 })
      .toStrictEqual({ enabled: 1, failing: 1, pending_since: expect.any(Number), dead_letters: 0 });

    const answering = { answering: true, round_trip_ms: expect.any(Number) };
    expect(await other.admin.ok("GET", STATUS)).toStrictEqual({
      tenant_id: other.id,
      log: { reachable: true },
      decider: { status: "deciding", round_trip_ms: expect.any(Number), backlog_events: expect.any(Number) },
      services: { approvals: answering, replay: answering, sinks: answering },
      audit_view: { status: "current", backlog_decisions: expect.any(Number) },
      sinks: { enabled: 0, failing: 0, pending_since: null, dead_letters: 0 },
      spool: { degraded_answers: 0 },
      outputs: { needed_for: [], never_reported_by: [] },
    });
    await admin.ok("DELETE", `${SINKS}/down`);
  });
}

export function describeAudit(newTenant, receivers) {
  describeSummary(newTenant);
  describeStatus(newTenant, receivers);

  describe("the audit index", () => {
    test("finds what has just happened by each filter, newest first, and nothing of another tenant", async () => {
      const [{ admin, runtime }, other] = await Promise.all([newTenant(policy), newTenant(policy)]);
      await other.runtime.check("leak", publish);
      await runtime.check("leak", readContract);
      const body = { agent_key: AGENT, session_id: "leak", ...publish };
      await runtime.ok("POST", "/v1/shield/tool/check", body, { traceparent: `00-${TRACE}-00f067aa0ba902b7-01` });
      const request_id = await hold(runtime, "mail");
      await approve(admin, request_id);
      await runtime.output("notes", textWithSsn);
      await runtime.check("leak", publish, { agent_key: "stranger" });
      const found = async (query) => (await search(admin, query)).events.map(brief);

      expect(await found({ session_id: "leak" })).toStrictEqual(["call block", "call block", "call allow"]);
      expect(await found({ agent: "stranger" })).toStrictEqual(["call block"]);
      expect(await found({ rule_id: "never-publish" })).toStrictEqual(["call block"]);
      expect(await found({ trace_id: TRACE.toUpperCase() })).toStrictEqual(["call block"]);
      expect(await found({ kind: "output" })).toStrictEqual(["output tagged"]);
      expect(await found({ action: "policy.save" })).toStrictEqual(["admin policy.save"]);
      expect(await found({ request_id })).toStrictEqual([
        "approval approved",
        "approval requested",
        "call require_approval",
      ]);
      expect(await found({ tool: mailOut.tool_name, kind: "call" })).toStrictEqual(["call require_approval"]);
      expect(await found({ session_id: "leak", action: "approved" })).toStrictEqual([]);

      const { events } = await search(admin);
      const [since, until] = [events[5].at, events[1].at];
      expect((await search(admin, { since, until })).events).toStrictEqual(
        events.filter(({ at }) => at >= since && at < until),
      );
    });

    test("pages through every event once, while more arrive", async () => {
      const { admin, runtime } = await newTenant(policy);
      for (const session of ["a", "b"]) await hold(runtime, session);
      const { events } = await search(admin);
      const paged = [];
      for (
        let page = await search(admin, { limit: 1 });
        ;
        page = await search(admin, { limit: 1, before: page.next })
      ) {
        paged.push(...page.events);
        await runtime.check("later", readContract);
        if (page.next === null) break;
      }
      expect(paged).toStrictEqual(events);
    });

    test("refuses a misspelt filter, and a cursor that is altered or another tenant's", async () => {
      const [{ admin }, other] = await Promise.all([newTenant(), newTenant()]);
      const { next } = await search(admin, { limit: 1 });
      const notOurs = "422 The cursor is not one that this route gave this tenant";
      expect(await refusal(admin.send("GET", `${TRAIL}?sesion=s`))).toBe('422 query: Unrecognized key: "sesion"');
      expect(await refusal(admin.send("GET", `${TRAIL}?since=5&until=4`))).toMatch(/until: must be later/);
      expect(await refusal(admin.send("GET", `${TRAIL}?before=A${next}`))).toBe(notOurs);
      expect(await refusal(other.admin.send("GET", `${TRAIL}?before=${next}`))).toBe(notOurs);
      expect(await refusal(admin.send("POST", `${TRAIL}/verify`, { cursor: next }))).toBe(notOurs);
    });

    test("is followed from a cursor with nothing missed, oldest first", async () => {
      const { admin, runtime } = await newTenant(policy);
      const start = (await follow(admin)).json;
      expect(start.events).toStrictEqual([]);
      const waiting = follow(admin, { after: start.next, action: "block" });
      await runtime.check("s", readContract);
      await untilWaiting(admin, 1);
      await runtime.check("s", publish);
      expect((await waiting).json.events.map(brief)).toStrictEqual(["call block"]);

      await hold(runtime, "mail");
      const seen = [];
      for (let after = start.next; ; ) {
        const { json } = await follow(admin, { after, limit: 1, timeout: 0 });
        if (json.events.length === 0) break;
        seen.push(...json.events);
        after = json.next;
      }
      const all = (await search(admin)).events.reverse();
      expect(seen).toStrictEqual(all.slice(-5));
      expect((await follow(admin, { since: 0 })).json.events).toStrictEqual(all);
    });

    test("answers searches while a tenant has all the followers it may, and tells a revoked one nothing", async () => {
      const { admin } = await newTenant();
      const { key, key_id } = await admin.issueKey("admin");
      const { latest: after } = await search(admin);
      const waiting = Array.from({ length: 32 }, () => follow(admin.as(key), { after, timeout: 60 }));
      await untilWaiting(admin, 32);
      expect((await follow(admin, { after })).status).toBe(429);
      expect((await search(admin, { limit: 1 })).events).toHaveLength(1);

      await admin.ok("DELETE", `${KEYS}/${key_id}`);

      expect(new Set(await Promise.all(waiting.map(refusal)))).toStrictEqual(
        new Set(["401 This API key has been revoked"]),
      );
    });

    test("exports more than a page in either format, and records that it did", async () => {
      const { admin, runtime } = await newTenant(policy);
      for (let round = 0; round < 21; round++)
        await Promise.all(Array.from({ length: 50 }, () => runtime.check("=1+1", { tool_name: "calc" })));

      const lines = await admin.send("GET", `${TRAIL}/export?kind=call`);
      const sequences = lines.text.match(/.+/g).map((line) => JSON.parse(line).sequence);
      expect(sequences).toStrictEqual(Array.from({ length: 1050 }, (_, index) => sequences[0] + index));

      const csv = await admin.send("GET", `${TRAIL}/export?kind=call&format=csv&since=1`);
      const [header, ...rows] = csv.text.trimEnd().split("\r\n");
      expect(csv.headers.get("content-type")).toBe("text/csv; charset=utf-8");
      expect(header).toMatch(/^at,sequence,kind,action,/);
      expect(rows.map((row) => Number(row.split(",")[1]))).toStrictEqual(sequences);
      expect(rows[0]).toContain(",'=1+1,");
      expect(await lastAudit(admin)).toMatchObject({
        action: "audit.export",
        target: "csv",
        detail: "since=1970-01-01T00:00:01.000Z, kind=call",
      });
    });
  });

  describe("the chain of decisions", () => {
    test("is signed, and its checkpoint can be checked by the documented recipe alone", async () => {
      const { id, admin, runtime } = await newTenant(policy);
      await runtime.check("s", readContract);
      const kept = await untilSigned(admin);
      const [last] = (await search(admin)).events;
      expect(kept).toMatchObject({ tenant_id: id, sequence: last.sequence, hash: last.decision_hash });

      const fields = ["sequence", "offset", "hash", "signed_at_ms", "after_sequence", "catch_up", "tenant_id"];
      const statement = ["headgate audit checkpoint 1", ...fields.map((field) => kept[field])].join("\n");
      const x = Buffer.from(kept.public_key, "hex").toString("base64url");
      const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
      expect(verify(null, Buffer.from(statement), key, Buffer.from(kept.signature, "hex"))).toBe(true);

      await runtime.check("s", publish);
      expect(await verified(admin, { checkpoint: kept })).toMatchObject({
        status: "intact",
        faults: [],
        linked: { first: { sequence: 1 }, last: { sequence: last.sequence + 1 } },
        checkpoint: "held",
      });
    });

    test("is not held to a checkpoint that is altered or another tenant's", async () => {
      const [{ admin }, other] = await Promise.all([newTenant(), newTenant()]);
      const checkpoint = await untilSigned(admin);
      const holding = (client, changes) =>
        refusal(client.send("POST", `${TRAIL}/verify`, { checkpoint: { ...checkpoint, ...changes } }));
      expect(await holding(admin, { sequence: 1 })).toMatch(/^422 .* has been altered$/);
      expect(await holding(admin, { public_key: "f".repeat(64) })).toMatch(/^422 .* has been altered$/);
      expect(await holding(other.admin, {})).toMatch(/^422 The checkpoint is of tenant/);
    });
  });
}
