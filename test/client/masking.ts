import { describe, expect, test } from "vitest";
import { newTool, thrownBy } from "./rig.ts";

const M = "<headgate:masked>";
const ENV = "TOKEN=plain words\n";
const policy = {
  resources: [
    { tools: "open", classification: "restricted", mask_values: true },
    { tools: "crm_get", mask_tags: "SSN" },
  ],
  rules: [{ id: "leak", source: { min_classification: "confidential" }, destination: { tools: "post" } }],
};

export function describeMasking(newRig) {
  describe("under a policy that masks", () => {
    const newSession = async () => {
      const session = (await newRig(policy)).direct();
      return { session, post: session.guard("post", newTool()) };
    };

    test("the caller gets the masked output, may go on, and cannot write it back", async () => {
      const { session, post } = await newSession();
      const text = await session.guard("open", newTool(ENV))({ path: ".env" });
      expect([text, await post()]).toStrictEqual([`TOKEN=${M}\n`, "done"]);
      expect((await thrownBy(session.guard("save", newTool())({ text }))).ruleIds).toStrictEqual(["masked_values"]);
    });

    test("an output with no finding is the tool's own, and one with a finding is its JSON", async () => {
      const { session } = await newSession();
      const clean = { since: new Date(0) };
      expect(await session.guard("crm_get", newTool(clean))()).toBe(clean);
      expect(await session.guard("crm_get", newTool({ ...clean, ssn: "536-90-4399" }))()).toStrictEqual({
        since: "1970-01-01T00:00:00.000Z",
        ssn: M,
      });
    });

    test("a thrown error is masked too, and has no cause", async () => {
      const { session, post } = await newSession();
      const error = await thrownBy(session.guard("open", () => Promise.reject(new SyntaxError("plain words")))());
      expect([error.message, error.cause, await post()]).toStrictEqual([`SyntaxError: ${M}`, undefined, "done"]);
    });

    test("bytes and streams are passed on as they are, and keep their label", async () => {
      const bytes = await newSession();
      expect(String(await bytes.session.guard("open", newTool(Buffer.from(ENV)))())).toBe(ENV);
      const streamed = await newSession();
      const read = streamed.session.guardStream("open", async function* () {
        yield ENV;
      });
      for await (const piece of read()) expect(piece).toBe(ENV);
      for (const { post } of [bytes, streamed]) expect((await thrownBy(post())).ruleIds).toStrictEqual(["leak"]);
    });
  });
}
