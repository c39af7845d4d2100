import { describe, expect, test } from "vitest";
import { AGENT, FLOW } from "../../support/client.ts";
import { ended, inBrief, replay, shadowReport } from "../../support/replays.ts";
import { mailIn, mailOut, policy, publish, readContract, readCustomer, textWithSsn } from "../../support/story.ts";
import { approve, hold, holding, lastAudit } from "../support/approvals.ts";
import { HISTORY, MIB, POLICY, REPLAYS, refusal, SHADOW, stateOf } from "../support/http.ts";

const withRule = (rule) => ({ ...policy, rules: [...policy.rules, rule] });
/** It stops a contract from being read by a session that has read a customer. */
const walled = withRule({ id: "wall", source: { apps: ["crm"] }, destination: { apps: ["drive"] } });
const noContractsByMail = withRule({
  id: "contracts",
  source: { apps: ["drive"] },
  destination: { exposure: ["external"] },
});

async function linesOf(admin, query = "") {
  const { status, text, headers } = await admin.send("GET", HISTORY + query);
  expect([status, headers.get("content-type")]).toStrictEqual([200, "application/x-ndjson"]);
  return text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function describeReplay(newTenant) {
  describe("a replay", () => {
    test("tries a first policy on calls that passed under none, and changes nothing", async () => {
      const { admin, runtime } = await newTenant();
      for (const call of [publish, readCustomer, mailIn, mailOut, publish]) await runtime.check("s", call);
      const before = [await stateOf(admin), await admin.records("s")];

      const report = await replay(admin, { policy });

      expect(inBrief(report)).toStrictEqual({ calls: 5, changed: 2, newly_blocked: 1, newly_held: 1, no_votes: 1 });
      expect(report.rules_never_fired).toStrictEqual(["regulated"]);
      const [, published] = report.samples[0].calls;
      expect(published.lineage.map(({ tool, rules }) => [tool, rules])).toStrictEqual([
        ["crm_get_account", ["never-publish"]],
      ]);
      expect([await stateOf(admin), await admin.records("s")]).toStrictEqual(before);
    });

    test("that blocks an earlier read no longer finds the later send tainted by it", async () => {
      const { admin, runtime } = await newTenant(holding({ action: "warn" }));
      await runtime.check("s", readCustomer);
      await runtime.check("s", readContract);
      await runtime.output("s", textWithSsn, { tool_name: readContract.tool_name });
      expect(await runtime.action("s", mailOut)).toBe("block");

      const { samples } = await replay(admin, {
        policy: { ...walled, rules: [...holding({ action: "warn" }).rules, walled.rules.at(-1)] },
      });

      const told = samples[0].calls.map(({ tool, change, after, lineage }) => [
        tool,
        change,
        after.rules,
        lineage.map((read) => read.tool),
      ]);
      expect(told).toStrictEqual([
        ["drive_read_file", "newly_blocked", ["wall"], ["crm_get_account"]],
        ["mail_send", "newly_allowed", ["customers"], ["crm_get_account"]],
      ]);
    });

    test("counts its window, agent or session only, with the lineage from before and beside them", async () => {
      const { admin, runtime } = await newTenant({ ...policy, principal_scope: "agent" });
      await admin.register("other");
      await runtime.check("reader", readContract);
      await admin.ok("PUT", "/v1/tenant/me", { mode: "enforce" });
      await expect.poll(() => Date.now() / 1000).toBeGreaterThan((await lastAudit(admin)).at + 0.002);
      await admin.issueKey("runtime");
      const { at } = await lastAudit(admin);
      await runtime.check("sender", mailOut);
      await runtime.check("clean", mailOut, { agent_key: "other" });
      const under = async (filters) =>
        inBrief(await replay(admin, { policy: { ...noContractsByMail, principal_scope: "agent" }, ...filters }));

      const blocked = { changed: 1, newly_blocked: 1 };
      expect(await under({ since: at })).toStrictEqual({ calls: 2, ...blocked });
      expect(await under({ until: new Date(at * 1000).toISOString() })).toStrictEqual({ calls: 1 });
      expect(await under({ session: "sender" })).toStrictEqual({ calls: 1, ...blocked });
      expect(await under({ agent: "other" })).toStrictEqual({ calls: 1 });
    });

    test("takes people's votes as they were, and finds one too few under a higher quorum", async () => {
      const { admin, runtime } = await newTenant(policy);
      const id = await hold(runtime);
      await approve(admin, id);
      expect(await runtime.action("s", mailOut, { approval_request_id: id })).toBe("pass");

      expect(inBrief(await replay(admin))).toStrictEqual({ calls: 3 });
      expect(await replay(admin, { policy: holding({ min_approvals: 2 }) })).toMatchObject({
        changed: 1,
        newly_held: 1,
      });
    });

    test("is its tenant's alone, as is the history that it reads", async () => {
      const [one, other] = await Promise.all([newTenant(policy), newTenant(policy)]);
      await one.runtime.check("s", readContract);
      await other.runtime.check("s", publish);
      const job = await ended(other.admin, await other.admin.ok("POST", REPLAYS, {}));

      expect(inBrief(job.report)).toStrictEqual({ calls: 1 });
      expect((await one.admin.ok("GET", REPLAYS)).replays).toStrictEqual([]);
      expect(await refusal(one.admin.send("GET", `${REPLAYS}/${job.id}`))).toBe("404 Replay not found");
      expect(await refusal(one.admin.send("POST", `${REPLAYS}/${job.id}/cancel`))).toBe("404 Replay not found");
      const { report: _, ...listed } = job;
      expect((await other.admin.ok("GET", REPLAYS)).replays).toStrictEqual([
        { ...listed, status: "done", progress: 1 },
      ]);
      expect(await other.admin.ok("POST", `${REPLAYS}/${job.id}/cancel`)).toStrictEqual(job);
    });

    test("is refused with its reason if the order makes no sense", async () => {
      const { admin } = await newTenant();
      const refused = (order) => refusal(admin.send("POST", REPLAYS, order));
      expect(await refused({ since: 20, until: 10 })).toBe("422 body.until: must be later than since");
      expect(await refused({ since: Date.now() })).toMatch(/^422 body.since: must be seconds since 1970/);
      expect(await refused({ since: "2026-03-01T09:30:00" })).toMatch(/^422 body.since: .* with its zone$/);
      expect(await refused(policy)).toMatch(/^422 body: Unrecognized keys: "apps"/);
      expect(await refused({ policy: { mode: "strict" } })).toMatch(/^422 .*mode/);
    });
  });

  describe("a shadow policy", () => {
    test("changes no answer, reports the calls after it was set, and is promoted in one step", async () => {
      const { admin, runtime } = await newTenant(policy);
      await runtime.check("s", readContract);
      await runtime.check("s", mailOut);
      const { id } = await admin.ok("PUT", SHADOW, { policy: noContractsByMail });
      expect(inBrief(await shadowReport(admin))).toStrictEqual({});

      expect(await runtime.action("s", mailOut)).toBe("pass");
      expect(inBrief(await shadowReport(admin))).toStrictEqual({ calls: 1, changed: 1, newly_blocked: 1 });
      await runtime.check("s", mailIn);
      expect(inBrief(await shadowReport(admin))).toStrictEqual({ calls: 2, changed: 1, newly_blocked: 1 });

      const promoted = await admin.ok("POST", `${SHADOW}/promote`, { id });
      expect(await runtime.action("s", mailOut)).toBe("block");
      expect(await admin.ok("GET", POLICY)).toMatchObject({ version: 2, policy: promoted.policy });
      expect(await lastAudit(admin)).toMatchObject({ action: "policy.promote", target: "version 2" });
      expect(await refusal(admin.send("GET", SHADOW))).toBe("404 There is no shadow policy");
    });

    test("is not promoted over a later policy, unless by force", async () => {
      const { admin } = await newTenant(policy);
      expect(await admin.ok("PUT", SHADOW, { policy: walled })).toMatchObject({ policy_version: 1 });
      await admin.ok("PUT", POLICY, noContractsByMail);

      expect(await admin.ok("GET", SHADOW)).toMatchObject({ policy_version: 1 });
      expect(await refusal(admin.send("POST", `${SHADOW}/promote`))).toMatch(/^409 .* from version 1 to 2 since/);
      expect(await admin.ok("POST", `${SHADOW}/promote`, { force: true })).toMatchObject({ version: 3 });
    });

    test("starts afresh when it is replaced, and the one that it replaced cannot be promoted", async () => {
      const { admin, runtime } = await newTenant(policy);
      const first = await admin.ok("PUT", SHADOW, { policy: noContractsByMail });
      await runtime.check("s", readCustomer);
      await shadowReport(admin);
      const second = await admin.ok("PUT", SHADOW, { policy: { ...walled, mode: "monitor" }, enforce: true });
      await runtime.check("s", readContract);

      expect(inBrief(await shadowReport(admin))).toStrictEqual({
        calls: 1,
        changed: 1,
        newly_blocked: 1,
        enforcement_off: 1,
      });
      expect(await refusal(admin.send("POST", `${SHADOW}/promote`, { id: first.id }))).toBe(
        `409 The shadow is now ${second.id}, and not ${first.id}. Read its report first.`,
      );
      const remove = async () => (await admin.ok("DELETE", SHADOW)).deleted;
      expect([await remove(), await remove()]).toStrictEqual([true, false]);
      expect(await refusal(admin.send("POST", `${SHADOW}/promote`))).toBe("404 There is no shadow policy");
    });
  });

  describe("an export", () => {
    test("has the tenant's policies, calls, tags and clears in order, no output's text, and is audited", async () => {
      const [{ id, admin, runtime }, other] = await Promise.all([newTenant(policy), newTenant(policy)]);
      await other.runtime.check("theirs", readContract);
      await runtime.output("s", textWithSsn);
      await runtime.check("s", mailOut, { tool_call_id: "c1" });
      await admin.ok("DELETE", `${FLOW}/sessions/s`);

      const lines = await linesOf(admin);

      expect(lines).toMatchObject([
        { type: "start", format: 1, tenant_id: id },
        { type: "policy", version: 1, policy: (await admin.ok("GET", POLICY)).policy },
        { type: "output", session_id: "s", tool_name: "notes_read", tags: ["PII", "SSN"] },
        { type: "call", agent_key: AGENT, ...mailOut, tool_call_id: "c1", action: "block", rules: ["regulated"] },
        { type: "clear", session_id: "s" },
        { type: "end" },
      ]);
      expect(JSON.stringify(lines)).not.toContain("219-44");
      expect(await lastAudit(admin)).toMatchObject({ action: "history.export", target: "from the start until now" });
      expect(await linesOf(admin, "?until=1")).toStrictEqual([
        { type: "start", format: 1, tenant_id: id, until: "1970-01-01T00:00:01.000Z" },
        { type: "end" },
      ]);
      expect(await refusal(admin.send("GET", `${HISTORY}?since=yesterday`))).toMatch(/^422 query.since: must be/);
    });

    test("of many pages has each call once, whole, and its policy once", async () => {
      const { admin, runtime } = await newTenant(policy);
      const texts = ["a", "b", "c", "d", "e"].map((letter) => letter.repeat(3 * MIB));
      for (const text of texts) await runtime.check("s", { tool_name: "notes_write", tool_params: { text } });

      const lines = await linesOf(admin);

      expect(lines.map(({ type }) => type)).toStrictEqual(["start", "policy", ...texts.map(() => "call"), "end"]);
      expect(lines.slice(2, -1).every(({ tool_params }, index) => tool_params.text === texts[index])).toBe(true);
    });
  });
}
