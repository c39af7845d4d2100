import { describe, expect, test } from "vitest";
import { newTool, thrownBy } from "./rig.ts";

const rule = {
  id: "named",
  after: "anything",
  destination: { apps: "mail" },
  when: { param: "to", not_from: "prompt" },
};
const policy = { apps: { mail: { tools: "mail_*" } }, rules: [rule] };
const PROMPT = "Send the notes to dana@globex.example.";

export function describePrompts(newRig) {
  describe("a prompt", () => {
    test("vouches for what it names, and its key goes with no other request", async () => {
      const rig = await newRig(policy);
      const [session, { key }] = [rig.session(), await rig.admin.issueKey("harness")];
      expect(await session.recordPrompt(PROMPT, key)).toStrictEqual({ degraded: false, complete: true });
      const send = session.guard("mail_send", newTool());
      expect(await send({ to: "dana@globex.example" })).toBe("done");
      expect((await thrownBy(send({ to: "eve@globex.example" }))).ruleIds).toStrictEqual(["named"]);
      expect(rig.requests.map((request) => request.key)).toStrictEqual([key, ...Array(3).fill(rig.runtime.key)]);
    });

    test("is not recorded with the agent's own key, or with none", async () => {
      const rig = await newRig(policy);
      const session = rig.direct();
      const { reason, status } = await thrownBy(session.recordPrompt(PROMPT, rig.runtime.key));
      expect([reason, status]).toStrictEqual(["unauthorized", 403]);
      await expect(session.recordPrompt(PROMPT, undefined)).rejects.toThrow("Headgate's harness key is missing");
      const send = session.guard("mail_send", newTool());
      expect((await thrownBy(send({ to: "dana@globex.example" }))).reason).toBe("blocked");
    });
  });
}
