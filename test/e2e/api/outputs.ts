import { describe, expect, test } from "vitest";
import { flowResult } from "../../support/client.ts";
import { mailIn, mailOut, policy, publish, readContract, textWithSsn } from "../../support/story.ts";
import { MIB, OUTPUT, refusal } from "../support/http.ts";

export function describeOutputs(newTenant) {
  describe("an output", () => {
    test("with an SSN comes back unchanged and tagged, and the next call is judged with it", async () => {
      const { runtime } = await newTenant(policy);
      expect(await runtime.action("s", mailOut)).toBe("pass");
      expect(await runtime.output("s", { note: textWithSsn })).toStrictEqual({
        allowed: true,
        action: "log",
        tags: ["PII", "SSN"],
        degraded: false,
        sanitized_output: { note: textWithSsn },
        tool_call_id: expect.stringMatching(/^tc_[0-9a-f]{12}$/),
        guardrail_results: [expect.objectContaining({ guardrail: "tool_output_sanitization", passed: true })],
      });
      expect(flowResult(await runtime.check("s", mailOut)).details.flow_violations).toMatchObject([
        { rule_id: "regulated", sources: [{ tool: "notes_read", classification: "restricted", evidence: "observed" }] },
      ]);
      expect(await runtime.action("s", mailIn)).toBe("pass");
    });

    test("may be any JSON, and if it is clean the session shows nothing", async () => {
      const { runtime } = await newTenant(policy);
      for (const value of [null, false, 0, "", "half a pair \ud83d and \0", [], { a: [{}] }]) {
        const { action, tags, sanitized_output } = await runtime.output("s", value);
        expect([action, tags, sanitized_output]).toStrictEqual(["pass", [], value]);
      }
      expect(await runtime.records("s")).toStrictEqual([]);
    });

    test("of a classified app is recorded with no call before it", async () => {
      const { runtime } = await newTenant(policy);
      await runtime.output("s", "Terms", { ...readContract, route: "files", tool_call_id: "call-1" });
      expect(await runtime.records("s")).toMatchObject([
        { apps: ["drive"], route: "files", path: "tool_output", tool_call_id: "call-1" },
      ]);
      expect(await runtime.action("s", publish)).toBe("block");
    });

    test("is scanned and returned as it was written, with its long numbers and repeated keys", async () => {
      const { runtime } = await newTenant();
      const written = `{"id": 9007199254740993, "huge": 1e999, "note": "${textWithSsn}", "note": "\\u0041"}`;
      const { text, json } = await runtime.send(
        "POST",
        OUTPUT,
        `{"tool_\\u006futput" : ${written} , "tool_name": "x"}`,
      );
      expect(json.tags).toStrictEqual(["PII", "SSN"]);
      expect(text).toContain(`"sanitized_output":${written}}`);
    });

    test("is tagged by the tenant's own patterns, and not by another's", async () => {
      const [clinic, shop] = await Promise.all([newTenant({ tag_patterns: { PHI: "MRN-\\d{8}" } }), newTenant()]);
      expect((await clinic.runtime.output("s", "MRN-00123456")).tags).toStrictEqual(["PHI"]);
      expect((await shop.runtime.output("s", "MRN-00123456")).tags).toStrictEqual([]);
    });

    test("with no session says that none holds its tags, if the policy fails open", async () => {
      const { runtime } = await newTenant({ ...policy, fail_closed: false });
      const { guardrail_results } = await runtime.output(null, textWithSsn);
      expect(guardrail_results[0].message).toBe("No session_id was given, so no session holds these tags: PII, SSN");
    });

    test("from a key that is bound to an agent goes on that agent's record, and on no other's", async () => {
      const { admin } = await newTenant({ ...policy, principal_scope: "agent" });
      await admin.register("bound");
      const bound = admin.as((await admin.issueKey("runtime", { agent_id: "bound" })).key);
      const body = { tool_name: "x", tool_output: textWithSsn };
      expect(await refusal(bound.send("POST", OUTPUT, { ...body, agent_key: "other" }))).toBe(
        "403 This key is for agent 'bound', not 'other'",
      );
      await bound.ok("POST", OUTPUT, body);
      expect(await bound.action("s", mailOut, { agent_key: "bound" })).toBe("block");
    });

    test("of 10 MB is tagged for an SSN at its very end", async () => {
      const { runtime } = await newTenant(policy);
      const line = "The café's quarterly report was read and filed.\n";
      const text = line.repeat((10 * MIB) / line.length + 1) + textWithSsn;
      const { tags, sanitized_output } = await runtime.output("s", text);
      expect(tags).toStrictEqual(["PII", "SSN"]);
      expect(sanitized_output === text).toBe(true);
      expect(await runtime.action("s", mailOut)).toBe("block");
    });
  });
}
