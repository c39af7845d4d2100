import { describe, expect, test } from "vitest";
import { approve, deny, holding, newApprover, untilWaiting } from "../e2e/support/approvals.ts";
import { APPROVALS, CHECK } from "../e2e/support/http.ts";
import { mailOut, readCustomer } from "../support/story.ts";
import { newTool, thrownBy } from "./rig.ts";

const mail = mailOut.tool_params;

export function describeHolds(newRig, moveClock) {
  /** A session that has read a customer's record, so that its mail to the outside is held. */
  async function newHolding(saved?: object) {
    const rig = await newRig(saved);
    await rig.runtime.check("s", readCustomer);
    const [tool, holds] = [newTool(), []];
    const note = (hold) => holds.push(hold);
    const sender = (options = {}, open = rig.direct) => open({ onHeld: note, ...options }).guard("mail_send", tool);
    return { rig, admin: rig.admin, tool, holds, sender };
  }

  describe("a held call", () => {
    test("waits for its quorum, and runs with the arguments that people saw", async () => {
      const { admin, tool, holds, sender } = await newHolding(holding({ min_approvals: 2 }));
      const omar = await newApprover(admin, "omar");
      const input = { to: [mail.to], body: "Summary" };
      const sending = sender()(input, { toolCallId: "c1" });
      input.to.push("eve@initech.example");
      await untilWaiting(admin, 1);
      const [{ requestId }] = holds;
      const { request } = await approve(admin, requestId, "dana");
      expect(tool.mock.calls).toStrictEqual([]);
      await approve(omar, requestId);
      expect(await sending).toBe("done");
      expect([tool.mock.calls[0][0], request.tool_params]).toStrictEqual(Array(2).fill({ ...mail, to: [mail.to] }));
      expect(holds).toStrictEqual([
        {
          tool: "mail_send",
          toolCallId: "c1",
          requestId,
          requiredApprovals: 2,
          expiresAt: new Date(Math.round(request.expires_at * 1000)),
          ruleIds: ["customers"],
          message: expect.stringContaining("rule 'customers'"),
          advice: expect.stringContaining("acme.example"),
        },
      ]);
      expect((await admin.ok("GET", `${APPROVALS}/${requestId}`)).status).toBe("consumed");
    });

    test("that is denied never runs, and the model is told why", async () => {
      const { admin, tool, sender } = await newHolding();
      const send = sender({ onHeld: ({ requestId }) => deny(admin, requestId, "Use the portal") });
      const { reason, requestId, message } = await thrownBy(send(mail));
      expect(reason).toBe("denied");
      expect(message).toMatch(`mail_send did not run. Approval request ${requestId} was denied: "Use the portal".`);
      expect(message).toMatch(/rule 'customers'.*\n.*acme\.example/);
      expect(message).not.toMatch(/pending|repeat/);
      expect([(await thrownBy(send(mail))).reason, tool.mock.calls]).toStrictEqual(["blocked", []]);
    });

    test.each([0, 50])("gives up after %i ms, and its repeat uses the approval, once", async (waitMs) => {
      const { admin, tool, sender } = await newHolding();
      const send = sender({ waitMs });
      const { reason, requestId, message } = await thrownBy(send(mail));
      expect(message).toMatch(/is pending\..*\n.*repeat this call with exactly the same arguments/);
      expect([reason, (await thrownBy(send(mail))).requestId]).toStrictEqual(["pending", requestId]);
      await approve(admin, requestId);
      expect((await thrownBy(send({ ...mail, body: "Other" }))).reason).toBe("pending");
      expect(await send({ body: mail.body, to: mail.to })).toBe("done");
      const again = await thrownBy(send(mail));
      expect([again.reason, again.requestId === requestId, tool.mock.calls.length]).toStrictEqual([
        "pending",
        false,
        1,
      ]);
    });

    test("can be repeated through another object that shares the store", async () => {
      const { admin, sender } = await newHolding();
      const requests = new Map();
      const send = () => sender({ waitMs: 0, requests })(mail);
      const { requestId } = await thrownBy(send());
      const [digest] = requests.keys();
      requests.set(digest, "apr_forgotten");
      expect((await thrownBy(send())).requestId).toBe(requestId);
      await approve(admin, requestId);
      expect([await send(), requests.size]).toStrictEqual(["done", 0]);
    });

    test("that is made twice at once runs once on one approval", async () => {
      const { admin, tool, holds, sender } = await newHolding();
      const send = sender();
      const both = Promise.all([send(mail), send(mail)].map((sending) => sending.catch(({ reason }) => reason)));
      await untilWaiting(admin, 2);
      await approve(admin, holds[0].requestId);
      expect([(await both).sort(), tool.mock.calls.length]).toStrictEqual([["blocked", "done"], 1]);
    });

    test("is held again if the policy has since asked for more, and blocked if it now forbids it", async () => {
      const { admin, tool, sender } = await newHolding();
      const policies = [holding({ min_approvals: 2 }), holding({ action: "block" })];
      const omar = admin.as((await admin.issueKey("approver", { name: "omar" })).key);
      const quorums = [];
      async function onHeld({ requestId, requiredApprovals }) {
        quorums.push(requiredApprovals);
        for (const voter of [admin, omar]) await approve(voter, requestId);
        await admin.savePolicy(policies.shift());
      }
      const { reason } = await thrownBy(sender({ onHeld })(mail));
      expect([quorums, reason, tool.mock.calls]).toStrictEqual([[1, 2], "blocked", []]);
    });

    test("stops waiting when its signal fires", async () => {
      const { admin, tool, sender } = await newHolding();
      const [stop, reason] = [new AbortController(), new Error("stopped")];
      const sending = thrownBy(sender()(mail, { abortSignal: stop.signal }));
      await untilWaiting(admin, 1);
      stop.abort(reason);
      expect([await sending, tool.mock.calls]).toStrictEqual([reason, []]);
      await untilWaiting(admin, 0);
    });

    test("goes on waiting through a lost connection", async () => {
      const { rig, admin, sender } = await newHolding();
      const faults = ["drop"];
      rig.intercept = ({ path }) => path.includes("/wait") && faults.shift();
      const onHeld = ({ requestId }) => approve(admin, requestId);
      expect([await sender({ retries: 0, onHeld }, rig.session)(mail), faults]).toStrictEqual(["done", []]);
    });

    test("never fails open", async () => {
      const { rig, admin, tool, sender } = await newHolding();
      async function onHeld({ requestId }) {
        await approve(admin, requestId);
        rig.intercept = ({ path }) => path === CHECK && "drop";
      }
      const send = sender({ retries: 0, failOpen: () => true, onHeld }, rig.session);
      const reasons = [(await thrownBy(send(mail))).reason, (await thrownBy(send(mail))).reason];
      expect([reasons, tool.mock.calls]).toStrictEqual([["unreachable", "unreachable"], []]);
    });

    test("never runs once its request has expired", async () => {
      const { admin, tool, sender } = await newHolding(holding({ approval_ttl_seconds: 60 }));
      const sending = thrownBy(sender({ waitMs: Number.POSITIVE_INFINITY })(mail));
      await untilWaiting(admin, 1);
      await moveClock(62);
      const { reason, requestId, message } = await sending;
      expect([reason, tool.mock.calls]).toStrictEqual(["expired", []]);
      expect(message).toMatch(`mail_send did not run. Approval request ${requestId} has expired. `);
    });
  });
}
