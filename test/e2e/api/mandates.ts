import { describe, expect, test } from "vitest";
import { AGENT } from "../../support/client.ts";
import { mailIn, policy, publish, readContract } from "../../support/story.ts";
import { denialIn, issueMandate, said, startRun } from "../support/gateway.ts";
import { AUDIT, MANDATES, POLICY, refusal } from "../support/http.ts";

const any = { route: "*", action: "*", resourceKind: "*" };
const inputSchema = { type: "object" };

export function describeMandates(newGateway) {
  describe("a mandate", () => {
    test("is issued, found, listed in pages, and revoked with its runs", async () => {
      const { id, admin } = await newGateway(policy);
      expect(await admin.ok("GET", `/api/agents/${AGENT}/mandate`)).toStrictEqual({ mandate: null });
      const first = await issueMandate(admin);
      const mandate = await issueMandate(admin, {
        permissions: ["mail_*"],
        budgets: [{ maxCalls: 3 }],
        ownerPrincipal: "ada",
      });
      expect(mandate).toMatchObject({
        status: "ACTIVE",
        agentPrincipal: AGENT,
        ownerPrincipal: "ada",
        policyId: id,
        policyVersion: 1,
        grantedPermissions: [{ ...any, tool: "mail_*" }],
        budgets: [{ ...any, tool: "*", maxCalls: 3, usedCalls: 0 }],
      });
      expect(Date.parse(mandate.expiresAt) - Date.parse(mandate.issuedAt)).toBe(86_400_000);
      const at = `${MANDATES}/${mandate.mandateId}`;
      for (const path of [at, `/api/agents/${AGENT}/mandate`])
        expect(await admin.ok("GET", path)).toStrictEqual({ mandate });
      const page = await admin.ok("GET", `${MANDATES}?limit=1`);
      expect([page.mandates, await admin.ok("GET", `${MANDATES}?before=${page.next}`)]).toStrictEqual([
        [mandate],
        { mandates: [first], next: null },
      ]);
      expect((await admin.ok("GET", `${MANDATES}?agentId=other`)).mandates).toStrictEqual([]);

      const { runId } = await startRun(admin, `${at}/runs`);
      expect(await admin.ok("POST", `${at}/revoke`, { actorPrincipal: "dana", reason: "Done" })).toMatchObject({
        mandate: { status: "REVOKED", revokedBy: "dana", revocationReason: "Done" },
        affectedRunIds: [runId],
      });
      expect((await admin.ok("POST", `${at}/revoke`)).affectedRunIds).toStrictEqual([]);
      expect((await admin.ok("GET", `${at}/runs`)).runs).toMatchObject([{ runId, status: "REVOKED" }]);
      expect(await refusal(admin.send("POST", `${at}/runs`))).toBe("409 The mandate has been revoked");
      const { entries } = await admin.ok("GET", `${AUDIT}?limit=2`);
      expect(entries.map(({ action }) => action)).toStrictEqual(["mandate.revoke", "mandate.issue"]);
    });

    test("is refused if a typo would make it wider than was meant, or it names what is not there", async () => {
      const { admin } = await newGateway(policy);
      for (const [changes, why] of [
        [{ budget: [] }, /^422 body.budget: unknown field; did you mean 'budgets'/],
        [{ permissions: [{ tool: "a", routes: "b" }] }, /^422 body.permissions.0: Unrecognized key/],
        [{ permissions: ["*_read"] }, /^422 body.permissions.0.tool: may have a \* only at its end/],
        [{ permissions: [] }, /^422 body.permissions/],
        [{ agentId: "stranger" }, /^403 .*stranger/],
        [{ policyVersion: 2 }, /^404 Policy version 2 not found/],
      ]) {
        const body = { agentId: AGENT, purposeId: "test", permissions: ["*"], ...changes };
        expect(await refusal(admin.send("POST", MANDATES, body))).toMatch(why);
      }
      expect((await admin.ok("GET", MANDATES)).mandates).toStrictEqual([]);
    });

    test("gives a run what it, the request and the registry all hold, and lists no more", async () => {
      const names = ["mail_send", "mail_read", "drive_read_file", "notes_read"];
      const { admin, upstream, newRun } = await newGateway(
        policy,
        {},
        names.map((name) => ({ name, inputSchema })),
      );
      await admin.register("narrow", { tools: ["mail_send", "drive_*", "notes_*"] });
      await admin.ok("PUT", "/v1/tenant/me", { mode: "monitor" });
      const permissions = ["mail_*", "drive_*", { route: "elsewhere", tool: "notes_*" }];
      const run = await newRun({ agentId: "narrow", permissions }, { requestedPermissions: ["mail*", "notes_read"] });
      const agent = await run.connect();

      expect((await agent.client.listTools()).tools.map(({ name }) => name)).toStrictEqual(["mail_send"]);
      expect(await Promise.all(names.map((name) => agent.outcome(name)))).toStrictEqual([
        "ok",
        ...Array(3).fill("SCOPE_DENIED"),
      ]);
      await expect(agent.client.readResource({ uri: "notes:1" })).rejects.toMatchObject({
        data: { code: "SCOPE_DENIED" },
      });
      expect(upstream.calls).toStrictEqual([["mail_send", {}]]);
    });

    test("keeps the rules of its policy when they are dropped, and takes on new ones", async () => {
      const { admin, newRun } = await newGateway(policy);
      const pinned = await (await newRun()).connect();
      const noMail = { id: "no-mail", source: { apps: ["drive"] }, destination: { apps: ["mail"] } };
      await admin.savePolicy({ ...policy, rules: [noMail] });
      const later = await (await newRun()).connect();
      for (const agent of [pinned, later]) await agent.outcome(readContract);
      const outcomes = (agent) => Promise.all([publish, mailIn].map((call) => agent.outcome(call)));

      expect([await outcomes(pinned), await outcomes(later)]).toStrictEqual([
        ["FLOW_DENIED", "FLOW_DENIED"],
        ["ok", "FLOW_DENIED"],
      ]);
      await admin.ok("DELETE", POLICY);
      expect(await outcomes(pinned)).toStrictEqual(["FLOW_DENIED", "ok"]);
    });

    test("loses a tool, from its list too, that today's policy gives another action", async () => {
      const naming = (action) => ({ ...policy, references: [{ tools: "notes_read", action }] });
      const { admin, newRun } = await newGateway(naming("read"), {}, [{ name: "notes_read", inputSchema }]);
      const agent = await (await newRun({ permissions: [{ tool: "*", action: "read" }] })).connect({ era: "legacy" });
      const standing = async () => [(await agent.client.listTools()).tools.length, await agent.outcome("notes_read")];
      expect(await standing()).toStrictEqual([1, "ok"]);
      await admin.savePolicy(naming("export"));
      expect(await standing()).toStrictEqual([0, "SCOPE_DENIED"]);
    });

    test("has budgets that its runs share, and that a denied call does not spend", async () => {
      const { admin, newRun } = await newGateway(policy);
      const run = await newRun({ budgets: [{ tool: "github_*", maxCalls: 2 }, { maxCalls: 4 }] });
      const [parent, child] = [await run.connect(), await (await run.delegate()).connect()];
      const outcomes = [];
      for (const [agent, call] of [
        [parent, readContract],
        [child, publish],
        [child, "github_list"],
        [parent, "github_list"],
        [child, "github_list"],
        [child, mailIn],
        [parent, mailIn],
      ])
        outcomes.push(await agent.outcome(call));

      expect(outcomes).toStrictEqual(["ok", "FLOW_DENIED", "ok", "ok", "BUDGET_EXHAUSTED", "ok", "BUDGET_EXHAUSTED"]);
      const { mandate } = await admin.ok("GET", `${MANDATES}/${run.mandateId}`);
      expect(mandate.budgets.map(({ usedCalls }) => usedCalls)).toStrictEqual([2, 4]);
    });
  });

  describe("evidence", () => {
    test("has a receipt for every call of the mandate, in order and in pages, and none of its data", async () => {
      const answers = {
        drive_read_file: () => said("The price is secret"),
        drive_list: () => ({ ...said("No"), isError: true }),
      };
      const { admin, newRun, evidence } = await newGateway(policy, answers);
      const run = await newRun({ permissions: ["drive_*", "github_*"] });
      const child = await run.delegate();
      const [agent, helper] = [await run.connect(), await child.connect({ era: "legacy" })];
      const read = await agent.use(readContract.tool_name, readContract.tool_params);
      await helper.outcome(readContract);
      await agent.use("drive_list");
      const denied = await agent.use(publish.tool_name, publish.tool_params);
      await agent.outcome(mailIn);
      await admin.ok("POST", `${child.at}/revoke`);
      await helper.outcome(readContract);

      const whole = await evidence(run);
      const row = (each) => [
        each.code,
        each.staticScopeDecision,
        each.outcome,
        each.downstreamInvoked,
        each.ruleId,
        each.counterAfter,
      ];
      expect(whole.receipts.map(row)).toStrictEqual([
        [null, "ALLOW", "SUCCEEDED", true, null, 1],
        [null, "ALLOW", "SUCCEEDED", true, null, 2],
        [null, "ALLOW", "FAILED", true, null, 1],
        ["FLOW_DENIED", "ALLOW", "NOT_INVOKED", false, "never-publish", 0],
        ["SCOPE_DENIED", "DENY", "NOT_INVOKED", false, null, 0],
        ["RUN_INACTIVE", "NOT_EVALUATED", "NOT_INVOKED", false, null, 2],
      ]);
      expect(whole.receipts.map(({ runId }) => runId === child.runId)).toStrictEqual([
        false,
        true,
        false,
        false,
        false,
        true,
      ]);
      expect([whole.receipts[0].id, whole.receipts[3].id]).toStrictEqual([
        read._meta["headgate/receiptId"],
        denialIn(denied).receiptId,
      ]);
      expect(whole).toMatchObject({ runId: run.runId, runStatus: "ACTIVE", mandateStatus: "ACTIVE", next: null });
      expect(whole.upstreamCalls).toStrictEqual({ drive_read_file: 2, drive_list: 1 });
      expect(JSON.stringify(whole)).not.toMatch(/contract\.pdf|secret|finance@|mfr1_/);

      const first = await evidence(child, "?limit=4");
      const second = await evidence(child, `?limit=2&after=${first.next}`);
      expect([[...first.receipts, ...second.receipts], second.next]).toStrictEqual([whole.receipts, null]);

      const listed = (query) => admin.ok("GET", `${MANDATES}/${run.mandateId}/receipts?${query}`);
      const picked = (...places) => ({ receipts: places.map((place) => whole.receipts[place]), next: null });
      const newest = await listed("limit=4");
      expect(newest.receipts).toStrictEqual(picked(5, 4, 3, 2).receipts);
      expect(await listed(`before=${newest.next}`)).toStrictEqual(picked(1, 0));
      expect(await listed(`runId=${child.runId}`)).toStrictEqual(picked(5, 1));
      expect(await listed(`runId=${run.runId}&decision=DENY`)).toStrictEqual(picked(4, 3));
    });
  });
}
