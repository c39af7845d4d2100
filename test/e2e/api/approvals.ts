import { describe, expect, test } from "vitest";
import { AGENT, flowResult } from "../../support/client.ts";
import { mailOut, policy, readCustomer, textWithSsn } from "../../support/story.ts";
import {
  approve,
  deny,
  granted,
  hold,
  holding,
  lastAudit,
  mailBody,
  newApprover,
  requestIdOf,
  verdict,
} from "../support/approvals.ts";
import { APPROVALS, CHECK, KEYS, MIB, refusal } from "../support/http.ts";

const now = (plusSeconds = 0) => expect.closeTo(Date.now() / 1000 + plusSeconds, -2);
const idsOf = ({ approvals }) => approvals.map(({ request_id }) => request_id);

export function describeApprovals(newTenant) {
  describe("a held call", () => {
    test("reaches a person with its evidence, and once approved goes through once", async () => {
      const { id: tenant_id, admin, runtime } = await newTenant(policy);
      await runtime.check("s", readCustomer);
      const { details } = flowResult(await runtime.check("s", mailOut, { workflow: "renewal" }));
      const { request_id, destination, flow_violations, lineage } = details;
      const pending = {
        request_id,
        tenant_id,
        status: "pending",
        agent_key: AGENT,
        session_id: "s",
        user: null,
        ...mailOut,
        route: "",
        workflow: "renewal",
        resource: null,
        rule_id: "xflow:customers",
        destination,
        flow_violations,
        lineage,
        required_approvals: 1,
        approvals: [],
        single_use: true,
        consumed_uses: 0,
        created_at: now(),
        expires_at: now(3600),
        approved_at: null,
        consumed_at: null,
        denied_at: null,
        denied_by: null,
        denied_by_key_id: null,
        decision_reason: null,
      };
      expect(await admin.ok("GET", APPROVALS)).toStrictEqual({ tenant_id, approvals: [pending], total: 1, next: null });

      const vote = { approver: "dana", reason: "Globex asked" };
      const { approval_grant, ...voted } = await admin.ok("POST", `${APPROVALS}/${request_id}/approve`, vote);
      const [{ key_id }] = (await admin.ok("GET", KEYS)).keys;
      const approvals = [{ ...vote, approved_at: now(), key_id, key_scope: "admin" }];
      const approved = { ...pending, status: "approved", approvals, approved_at: now() };
      expect(voted).toStrictEqual({ status: "approved", request: approved, counted: true, not_counted_because: null });
      expect(await lastAudit(admin)).toMatchObject({ action: "approval.approve", detail: "by dana: Globex asked" });

      const sent = await runtime.check("s", mailOut, { approval_grant });
      expect([sent.allowed, await verdict(sent)]).toStrictEqual([
        true,
        "pass: Cross-app flow approved by signed grant",
      ]);
      expect(flowResult(sent).details.approval).toStrictEqual({
        via: "approval_grant",
        request_id,
        grant_id: expect.any(String),
        approvers: [{ sub: "dana", method: "admin_key", at: now() }],
        breakglass: false,
      });
      expect(await verdict(runtime.check("s", mailOut, { approval_grant }))).toBe(
        "block: Cross-app flow approval grant rejected: approval replay detected (nonce already used)",
      );
      expect(await admin.ok("GET", `${APPROVALS}/${request_id}`)).toStrictEqual({
        status: "consumed",
        request: { ...approved, status: "consumed", consumed_uses: 1, consumed_at: now() },
        tool_params_json: '{"body":"Summary","to":"legal@globex.example"}',
        policy_domains: ["acme.example"],
      });
    });

    test("may name its request in place of the grant, and the two are one use", async () => {
      const { admin, runtime } = await newTenant(policy);
      const id = await hold(runtime);
      const byId = (more = {}) => verdict(runtime.check("s", mailOut, { approval_request_id: id, ...more }));
      expect(await byId()).toBe("block: Cross-app flow approval rejected: Approval request is pending");
      const { approval_grant } = await approve(admin, id);
      expect(await byId({ tool_params: { to: "eve@rival.example" } })).toMatch(/^block: .* arguments changed since/);
      expect(await byId()).toBe("pass: Cross-app flow approved (approval request consumed)");
      expect(await byId({ approval_grant })).toMatch(/^block: .* replay detected/);
    });

    test("that is denied loses its grant, and pages nobody when it is asked again", async () => {
      const tenant = await newTenant(policy);
      const { admin, runtime } = tenant;
      const { id, grant } = await granted(tenant);
      expect(await deny(admin, id, "Wrong customer")).toMatchObject({
        status: "denied",
        request: { denied_by: "omar", denied_at: now(), decision_reason: "Wrong customer" },
      });
      expect(await verdict(runtime.check("s", mailOut, { approval_grant: grant }))).toMatch(/^block: .* was denied$/);
      expect(await verdict(runtime.check("s", mailOut))).toMatch(/^block: .* cannot be asked for again before/);
      expect(await approve(admin, id, "lee")).toStrictEqual({
        status: "denied",
        request: expect.any(Object),
        counted: false,
        not_counted_because: `${id} is already denied`,
      });
      expect(idsOf(await admin.ok("GET", APPROVALS))).toStrictEqual([id]);
    });

    test("is not let through by its grant once another rule holds it, or blocks it", async () => {
      const tenant = await newTenant(policy);
      const { admin, runtime } = tenant;
      const { id, grant } = await granted(tenant);
      const send = () => runtime.check("s", mailOut, { approval_grant: grant });
      await admin.savePolicy({ ...policy, rules: [...policy.rules, { ...policy.rules.at(-1), id: "newer" }] });
      const again = await send();
      expect([again.action, requestIdOf(again) === id]).toStrictEqual(["pending_confirmation", false]);
      await admin.savePolicy(policy);
      await runtime.output("s", textWithSsn);
      expect(await verdict(send())).toMatch(/^block: Cross-app flow blocked by rule 'regulated'/);
      expect((await admin.ok("GET", `${APPROVALS}/${id}`)).status).toBe("approved");
    });

    test("is shown and bound with its 64-bit ids whole", async () => {
      const { admin, runtime } = await newTenant(policy);
      const params = (last) =>
        `{"__proto__":[-900719925474099${last}],"account":1234567890123456789${last},"to":"a@globex.example"}`;
      const send = (last, more) => runtime.ok("POST", CHECK, mailBody(params(last).replaceAll(":", " : "), more));
      await runtime.check("s", readCustomer);
      const id = requestIdOf(await send(3));
      expect(requestIdOf(await send(2))).not.toBe(id);
      expect((await admin.ok("GET", `${APPROVALS}/${id}`)).tool_params_json).toBe(params(3));
      expect((await admin.send("GET", APPROVALS)).text).toContain(`"tool_params":${params(3)}`);
      const { approval_grant } = await approve(admin, id);
      expect(await verdict(send(2, { approval_grant }))).toMatch(/^block: .* params mismatch/);
      expect((await send(3, { approval_grant })).action).toBe("pass");
    });

    test("is shown whole at 4 MB, where a page ends early", async () => {
      const { admin, runtime } = await newTenant(policy);
      const tool_params = { body: `${"word ".repeat(0.8 * MIB - 250)}end`, to: "legal@globex.example" };
      const older = await hold(runtime);
      const id = await hold(runtime, "s", { ...mailOut, tool_params });
      const shown = await admin.ok("GET", `${APPROVALS}/${id}`);
      expect(shown.tool_params_json === JSON.stringify(tool_params)).toBe(true);
      expect(shown.request.tool_params.body === tool_params.body).toBe(true);
      const first = await admin.ok("GET", APPROVALS);
      const second = await admin.ok("GET", `${APPROVALS}?before=${first.next}`);
      expect([idsOf(first), idsOf(second), second.next]).toStrictEqual([[id], [older], null]);
      const { approval_grant } = await approve(admin, id);
      expect(await runtime.action("s", mailOut, { tool_params, approval_grant })).toBe("pass");
    });
  });

  describe("the list of requests", () => {
    test("is filtered and paged, newest first", async () => {
      const { admin, runtime } = await newTenant(policy);
      await admin.register("other");
      const a = await hold(runtime, "a");
      const b = await hold(runtime, "b & c", { ...mailOut, tool_name: "mail_forward" });
      const c = await hold(runtime, "a", mailOut, { agent_key: "other" });
      await approve(admin, a);
      await deny(admin, b);
      const expected = {
        "status=": [c, b, a],
        "status=pending": [c],
        "status=approved": [a],
        "status=denied": [b],
        "status=expired": [],
        "agent_key=other": [c],
        "session_id=b+%26+c": [b],
        "tool_name=mail_send&session_id=a": [c, a],
        "rule_id=customers&status=denied": [b],
        "rule_id=xflow:customers": [c, b, a],
        "rule_id=customer": [],
      };
      const list = (query) => admin.ok("GET", `${APPROVALS}?${query}`);
      const found = await Promise.all(Object.keys(expected).map(async (query) => [query, idsOf(await list(query))]));
      expect(Object.fromEntries(found)).toStrictEqual(expected);
      const first = await list("limit=2");
      const second = await list(`limit=2&before=${first.next}`);
      expect([idsOf(first), idsOf(second), second.total, second.next]).toStrictEqual([[c, b], [a], 3, null]);
      expect(await refusal(admin.send("GET", `${APPROVALS}?status=open`))).toMatch(/^422 query.status: /);
    });

    test("hides arguments from agents, other agents from a bound key, and all from another tenant", async () => {
      const [{ admin, runtime }, stranger] = await Promise.all([newTenant(policy), newTenant(policy)]);
      const id = await hold(runtime);
      for (const path of ["", `/${id}`, `/${id}/wait?timeout=0`]) {
        const { text } = await runtime.send("GET", APPROVALS + path);
        expect([text.includes(id), text.includes("globex")]).toStrictEqual([true, false]);
      }
      const bound = admin.as((await admin.issueKey("runtime", { agent_id: "other" })).key);
      const notFound = `404 Approval request '${id}' not found`;
      for (const client of [bound, stranger.admin]) {
        for (const query of ["", `?agent_key=${AGENT}`]) {
          expect(await client.ok("GET", APPROVALS + query)).toMatchObject({ approvals: [], total: 0 });
        }
        for (const path of [id, `${id}/wait`]) {
          expect(await refusal(client.send("GET", `${APPROVALS}/${path}`))).toBe(notFound);
        }
      }
      expect(await refusal(stranger.admin.send("POST", `${APPROVALS}/${id}/approve`, { approver: "eve" }))).toBe(
        notFound,
      );
    });
  });

  describe("a vote", () => {
    test("counts once for each person, and an approver key votes as itself", async () => {
      const { admin, runtime } = await newTenant(holding({ min_approvals: 2 }));
      const keys = await Promise.all(["Dana", "Lee"].map((name) => admin.issueKey("approver", { name })));
      const [dana, lee] = keys.map(({ key }) => admin.as(key));
      const id = await hold(runtime);
      expect((await dana.ok("GET", `${APPROVALS}/${id}`)).request.tool_params).toStrictEqual(mailOut.tool_params);
      const again = `This person has already approved ${id}`;
      for (const [client, name, refused] of [
        [dana, "Somebody", null],
        [dana, "Somebody else", again],
        [admin, " DA\u200bNA ", again],
      ]) {
        const { request, ...rest } = await approve(client, id, name);
        expect([rest, request.approvals.length]).toStrictEqual([
          { status: "pending", counted: refused === null, not_counted_because: refused },
          1,
        ]);
      }
      const { request, approval_grant } = await lee.ok("POST", `${APPROVALS}/${id}/approve`);
      expect(request.approvals).toMatchObject(
        keys.map(({ name, key_id }) => ({ approver: name, key_id, key_scope: "approver" })),
      );
      expect(await runtime.action("s", mailOut, { approval_grant })).toBe("pass");
    });

    test("cannot fill a quorum of two with a second name, nor with a key that was issued since", async () => {
      const { admin, runtime } = await newTenant(holding({ min_approvals: 2 }));
      const lee = await newApprover(admin, "lee");
      const id = await hold(runtime);
      await approve(admin, id, "dana");
      const uncounted = (not_counted_because) => ({
        status: "pending",
        request: expect.objectContaining({ approvals: [expect.objectContaining({ approver: "dana" })] }),
        counted: false,
        not_counted_because,
      });
      expect(await approve(admin, id, "omar")).toStrictEqual(
        uncounted(`This key has already approved ${id}, as dana, and each approval needs a key of its own`),
      );
      expect(await approve(await newApprover(admin, "omar"), id)).toStrictEqual(
        uncounted(`${id} needs 2 approvals, so only keys that existed when it opened count, and this one is newer`),
      );
      const { approval_grant } = await approve(lee, id);
      expect(await runtime.action("s", mailOut, { approval_grant })).toBe("pass");
    });

    test("by a runtime key is refused and audited, and one by nobody is refused", async () => {
      const { admin, runtime } = await newTenant(policy);
      const id = await hold(runtime);
      const detail = "This needs an approver or admin key, and this key's scope is runtime";
      for (const target of [`${APPROVALS}/${id}/approve`, `${APPROVALS}/${id}/deny`]) {
        expect(await refusal(runtime.send("POST", target, { approver: "dana" }))).toBe(`403 ${detail}`);
        expect(await lastAudit(admin)).toMatchObject({ target, detail, refused: true, key_scope: "runtime" });
        expect(await refusal(admin.send("POST", target, { approver: "\u200b" }))).toMatch(/^422 body.approver: req/);
      }
      expect(await refusal(admin.send("POST", KEYS, { scope: "approver" }))).toMatch(/^422 body.name: an approver/);
      expect((await admin.ok("GET", `${APPROVALS}/${id}`)).request).toMatchObject({ status: "pending", approvals: [] });
    });
  });
}
