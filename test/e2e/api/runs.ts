import { describe, expect, test } from "vitest";
import { policy, publish, readContract } from "../../support/story.ts";
import { untilWaiting } from "../support/approvals.ts";
import { bearer, knock, startRun } from "../support/gateway.ts";
import { KEYS, MANDATES, REGISTRY, refusal } from "../support/http.ts";

const toolsOf = ({ grantedPermissions }) => grantedPermissions.map(({ tool }) => tool);
const inactive = (why) => `Run authority is no longer active: ${why}`;

export function describeRuns(newGateway) {
  describe("a run", () => {
    test("is retried once it has ended, no wider than it was, and still holds what it read", async () => {
      const { admin, newRun } = await newGateway(policy);
      const run = await newRun({}, { requestedPermissions: ["drive_*", "github_*"] });
      const agent = await run.connect();
      await agent.outcome(readContract);
      expect(await refusal(admin.send("POST", `${run.at}/retry`))).toBe("409 The run is still active: finish it first");
      expect((await run.own.ok("POST", `${run.at}/finish`, { status: "FAILED" })).run.status).toBe("FAILED");

      const retry = await startRun(admin, `${run.at}/retry`, { requestedPermissions: ["github_*", "mail_*"] });
      expect([retry.retryOfRunId, retry.policyContextId, toolsOf(retry)]).toStrictEqual([
        run.runId,
        run.policyContextId,
        ["github_*"],
      ]);
      expect([await agent.outcome(readContract), await (await retry.connect()).outcome(publish)]).toStrictEqual([
        "RUN_INACTIVE",
        "FLOW_DENIED",
      ]);
      await admin.ok("POST", `${retry.at}/revoke`);
      expect(await refusal(admin.send("POST", `${retry.at}/retry`))).toBe(
        "409 A run that was revoked cannot be retried",
      );
    });

    test("delegates no more than it holds, for no longer, and within every agent's registration", async () => {
      const { admin, newRun } = await newGateway(policy);
      await admin.register("reader", { tools: ["*_read"] });
      const run = await newRun({ permissions: ["mail_*", "notes_*"] }, { ttlSeconds: 300 });
      const child = await run.delegate({
        agentId: "reader",
        requestedPermissions: ["mail*", "crm_*"],
        ttlSeconds: 900,
      });
      expect([child.parentRunId, child.agentPrincipal, child.expiresAt, toolsOf(child)]).toStrictEqual([
        run.runId,
        "reader",
        run.expiresAt,
        ["mail_*"],
      ]);
      const agent = await (await child.delegate({ agentId: run.agentPrincipal })).connect();
      const outcomes = () => Promise.all(["mail_read", "mail_send", "notes_read"].map((tool) => agent.outcome(tool)));
      expect(await outcomes()).toStrictEqual(["ok", "SCOPE_DENIED", "SCOPE_DENIED"]);
      expect(await refusal(child.own.send("POST", `${child.at}/delegate`, { requestedPermissions: ["notes_*"] }))).toBe(
        "409 None of the requested permissions is held",
      );
      await admin.ok("DELETE", `${REGISTRY}/reader`);
      expect(await outcomes()).toStrictEqual(Array(3).fill("SCOPE_DENIED"));
    });

    test("reaches itself and those below it, and its end ends them and wakes who waits", async () => {
      const { admin, newRun } = await newGateway(policy);
      const run = await newRun();
      const [child, sibling] = [await run.delegate(), await run.delegate()];
      for (const { at } of [run, sibling]) {
        for (const [method, path] of [
          ["GET", at],
          ["POST", `${at}/revoke`],
          ["POST", `${at}/delegate`],
        ])
          expect(await refusal(child.own.send(method, path))).toMatch(/^404 Run .* not found/);
      }
      expect((await run.own.ok("POST", `${sibling.at}/revoke`)).affectedRunIds).toStrictEqual([sibling.runId]);

      const waiting = child.own.ok("GET", `${child.at}?wait=60`);
      await untilWaiting(admin, 1);
      const { affectedRunIds } = await admin.ok("POST", `${run.at}/finish`, { status: "COMPLETED" });
      expect(affectedRunIds).toStrictEqual([run.runId, child.runId]);
      expect((await waiting).inactiveBecause).toBe(inactive("the run is CANCELLED"));
      expect((await child.own.send("POST", `${child.at}/delegate`)).status).toBe(401);
      expect(await refusal(admin.send("POST", `${child.at}/retry`))).toMatch(/^409 The parent cannot delegate/);
    });

    test("ends with the key that started it, and with its mandate's lifetime", async () => {
      const { admin, upstream, newRun } = await newGateway(policy);
      const brief = await newRun({ ttlSeconds: 2 });
      const { key, key_id } = await admin.issueKey("harness");
      const run = await startRun(admin.as(key), `${MANDATES}/${(await newRun()).mandateId}/runs`);
      const agent = await (await run.delegate()).connect();
      await admin.ok("DELETE", `${KEYS}/${key_id}`);
      expect(await agent.outcome("notes_read")).toBe("RUN_INACTIVE");

      const standing = () => admin.ok("GET", brief.at);
      await expect.poll(standing, { timeout: 20_000 }).toMatchObject({
        run: { status: "EXPIRED" },
        inactiveBecause: inactive("the run has expired"),
      });
      expect((await knock(admin, bearer(brief.own.key))).text).toContain("RUN_INACTIVE");
      expect((await admin.ok("GET", `${MANDATES}/${brief.mandateId}`)).mandate.status).toBe("CLOSED");
      expect(await refusal(admin.send("POST", `${brief.at}/retry`))).toBe("409 The mandate has expired");
      expect(upstream.calls).toStrictEqual([]);
    });
  });

  describe("a run's capability", () => {
    test("that is changed, pieced together, or has ended gets 401", async () => {
      const { admin, upstream, newRun } = await newGateway(policy);
      const [run, other] = [await newRun(), await newRun()];
      const [name, secret, mac] = run.own.key.split(".");
      await admin.ok("POST", `${other.at}/revoke`);
      for (const [capability, method] of [
        ["mfr1_", "tools/call"],
        [`${name}.${secret}`, "tools/call"],
        [`${name}.${secret}A.${mac}`, "tools/call"],
        [other.own.key.replace(/^[^.]+/, name), "tools/call"],
        [other.own.key, "tools/list"],
      ]) {
        const { status, headers, text } = await knock(admin, bearer(capability), "tools", method);
        expect([status, JSON.parse(text).error, headers.get("www-authenticate")]).toStrictEqual([
          401,
          "invalid_token",
          'Bearer error="invalid_token"',
        ]);
      }
      expect(upstream.requests).toStrictEqual([]);
    });

    test("and another tenant's keys reach nothing across the line", async () => {
      const [ours, theirs] = await Promise.all([newGateway(policy), newGateway(policy)]);
      const [run, stranger] = [await ours.newRun(), await theirs.newRun()];
      const mandate = `${MANDATES}/${run.mandateId}`;
      const ofRun = [
        ["GET", run.at],
        ["POST", `${run.at}/revoke`],
        ["POST", `${run.at}/delegate`],
      ];
      for (const request of ofRun) expect((await stranger.own.send(...request)).status).toBe(404);
      for (const request of [
        ...ofRun,
        ["GET", `${run.at}/evidence`],
        ["POST", `${run.at}/retry`],
        ["GET", mandate],
        ["GET", `${mandate}/runs`],
        ["POST", `${mandate}/runs`],
        ["POST", `${mandate}/revoke`],
      ])
        expect((await theirs.admin.send(...request)).status).toBe(404);

      expect(await (await stranger.connect()).outcome("notes_read")).toBe("ok");
      expect([ours.upstream.calls.length, theirs.upstream.calls.length]).toStrictEqual([0, 1]);
    });
  });
}
