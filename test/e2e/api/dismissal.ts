import { describe, expect, test } from "vitest";
import { FLOW } from "../../support/client.ts";
import { mailOut, policy, publish, readContract, textWithSsn } from "../../support/story.ts";
import { lastAudit } from "../support/approvals.ts";
import { refusal } from "../support/http.ts";

const DISMISS = `${FLOW}/sessions/s/dismiss`;
const reason = "A part number";

export function describeDismissal(newTenant) {
  describe("a dismissal", () => {
    test("takes one finding off a session and its principal, leaves the rest, and is audited", async () => {
      const { id, admin, runtime } = await newTenant({ ...policy, principal_scope: "agent" });
      await runtime.check("s", readContract);
      await runtime.output("s", textWithSsn);
      const actions = (call) => Promise.all(["s", "next"].map((session) => runtime.action(session, call)));
      expect(await actions(mailOut)).toStrictEqual(["block", "block"]);
      const [contract, { record_id }] = await admin.records("s");
      expect(await admin.ok("POST", DISMISS, { record_id, reason })).toStrictEqual({
        tenant_id: id,
        session_id: "s",
        dismissed: true,
      });
      expect(await admin.records("s")).toStrictEqual([contract]);
      expect([await actions(mailOut), await actions(publish)]).toStrictEqual([
        ["pass", "pass"],
        ["block", "block"],
      ]);
      expect(await lastAudit(admin)).toMatchObject({
        action: "session.dismiss",
        target: "s",
        detail: `PII, SSN in 1 of 1 from notes_read: ${reason}`,
      });
    });

    test("covers only the tags and the repeats that it names", async () => {
      const { admin, runtime } = await newTenant(policy);
      for (let count = 0; count < 3; count++) await runtime.output("s", textWithSsn);
      const [{ record_id }] = await admin.records("s");
      await admin.ok("POST", DISMISS, { record_id, reason, tags: ["SSN"], repeats: 2 });
      expect(await admin.records("s")).toMatchObject([
        { record_id, tags: ["PII"], repeats: 2 },
        { tags: ["PII", "SSN"], repeats: 1 },
      ]);
      expect(await runtime.action("s", mailOut)).toBe("block");
    });

    test("is refused for a record that has changed since it was seen, a label, or no reason", async () => {
      const { admin, runtime } = await newTenant(policy);
      await runtime.output("s", textWithSsn);
      const [seen] = await admin.records("s");
      await runtime.output("s", textWithSsn);
      await runtime.check("s", readContract);
      const records = await admin.records("s");
      const [{ record_id }, contract] = records;
      for (const [changes, why] of [
        [{ record_id: seen.record_id }, /^404 The session has no record/],
        [{ record_id: contract.record_id }, /^409 .* no finding to dismiss/],
        [{ tags: ["secret"] }, /^409 .* no tag 'secret'/],
        [{ repeats: 3 }, /^409 .* stands for 2, not 3/],
        [{ reason: " " }, /^422 body.reason/],
        [{ tag: "SSN" }, /^422 body.tag: unknown field; did you mean 'tags'/],
      ]) {
        expect(await refusal(admin.send("POST", DISMISS, { record_id, reason, ...changes }))).toMatch(why);
      }
      expect(await admin.records("s")).toStrictEqual(records);
    });
  });
}
