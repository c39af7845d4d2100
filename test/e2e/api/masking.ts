import { ProtocolError } from "@modelcontextprotocol/server";
import { describe, expect, test } from "vitest";
import { inBrief, replay } from "../../support/replays.ts";
import { returned, said } from "../support/gateway.ts";
import { HISTORY, MIB } from "../support/http.ts";
import { search } from "./audit.ts";

const M = "<headgate:masked>";
const [SECRET, SSN] = ["Madeup7Kq2vZx81hTnW4", "536-90-4399"];
const ENV = `SESSION_SECRET=${SECRET}\nPHRASE="plain words"\n`;
const MASKED_ENV = `SESSION_SECRET=${M}\nPHRASE=${M}\n`;

const credentials = { tools: "open", param: "path", matches: "\\.env$", classification: "restricted" };
const policy = {
  resources: [
    { ...credentials, mask_values: true },
    { tools: "crm_get", mask_tags: "SSN" },
  ],
  rules: [{ id: "leak", source: { min_classification: "confidential" }, destination: { tools: "post" } }],
};
const open = { tool_name: "open", tool_params: { path: "/app/.env" } };
const post = { tool_name: "post", tool_params: {} };
const USED = { use_sanitized_output: true };

export function describeMasking(newGateway) {
  describe("masking", () => {
    test("gives a client the names without the values, frees its session, and audits no value", async () => {
      const { admin, runtime } = await newGateway(policy);
      await runtime.check("s", open);
      expect(await runtime.action("s", post)).toBe("block");
      expect(await runtime.output("s", ENV, { ...open, ...USED })).toMatchObject({
        allowed: true,
        tags: [],
        sanitized_output: MASKED_ENV,
        masking_notice: expect.stringContaining(M),
      });
      expect(await runtime.action("s", post)).toBe("pass");

      const { events } = await search(admin, { action: "masked" });
      expect(events).toMatchObject([
        { tool: "open", severity: "low", message: "The output has no tags. Masked: all values (2), which held secret" },
      ]);
      const records = JSON.stringify(await search(admin)) + (await admin.send("GET", HISTORY)).text;
      expect(records).not.toMatch(new RegExp(`${SECRET}|plain words`));

      expect(inBrief(await replay(admin))).toStrictEqual({ calls: 3 });
      const without = await replay(admin, { policy: { ...policy, resources: [credentials] } });
      expect(without).toMatchObject({ changed: 1, newly_blocked: 1 });
    });

    test.each([
      ["for a client that does not use the sanitized output", policy, {}],
      ["in monitor mode", { ...policy, mode: "monitor" }, USED],
    ])("does not happen %s, and the label stays", async (_, saved, fields) => {
      const { runtime } = await newGateway(saved);
      await runtime.check("s", open);
      const answer = await runtime.output("s", ENV, { ...open, ...fields });
      expect([answer.sanitized_output, answer.masking_notice, answer.tags]).toStrictEqual([ENV, undefined, ["secret"]]);
      expect((await runtime.records("s")).map(({ classification }) => classification)).toStrictEqual([
        "restricted",
        "restricted",
      ]);
    });

    test("of findings leaves the rest as it was written, and other findings keep their tags", async () => {
      const { runtime } = await newGateway(policy);
      const row = (ssn) => `{"id": 9007199254740993, "ssn": "${ssn}", "card": "4111 1111 1111 1111"}`;
      const body = `{"session_id": "s", "tool_name": "crm_get", "use_sanitized_output": true, "tool_output": ${row(SSN)}}`;
      const { text, json } = await runtime.send("POST", "/v1/shield/tool/output", body);
      expect([text.includes(row(M)), json.tags]).toStrictEqual([true, ["credit_card"]]);
    });

    test("finds the file among arguments that are read on a worker thread", async () => {
      const { runtime } = await newGateway(policy);
      const edit = (path) => ({ ...open, tool_params: { path, text: "x".repeat(300_000) }, ...USED });
      expect((await runtime.output("s", ENV, edit("/app/.env"))).sanitized_output).toBe(MASKED_ENV);
      expect((await runtime.output("s", ENV, edit("/app/notes"))).sanitized_output).toBe(ENV);
    });

    test("fails for an output that is too large, which then keeps its label", async () => {
      const { runtime } = await newGateway(policy);
      const large = "x ".repeat(2 * MIB);
      const { sanitized_output, masking_notice } = await runtime.output("s", large, { ...open, ...USED });
      expect([sanitized_output === large, masking_notice]).toStrictEqual([true, undefined]);
      expect(await runtime.action("s", post)).toBe("block");
    });

    test("through the gateway covers results and errors, and a placeholder reaches no server", async () => {
      const { byKey, upstream } = await newGateway(policy, {
        open: ({ path }) =>
          path === "/app/.env"
            ? { content: [{ ...said(ENV).content[0], annotations: { audience: ["assistant"], priority: 1 } }] }
            : Promise.reject(new ProtocolError(-32_603, `Bad line: ${SECRET}`, [SECRET])),
        crm_get: () => returned({ name: "Ada", ssn: SSN }),
      });
      const agent = await byKey();
      const notice = { type: "text", text: expect.stringContaining("Never write a placeholder back") };
      expect((await agent.use("open", open.tool_params)).content).toStrictEqual([...said(MASKED_ENV).content, notice]);
      const { message, data } = await agent.use("open", { path: "/bad/.env" }).catch((error) => error);
      expect([message.includes(M), message.includes(SECRET), data]).toStrictEqual([true, false, [M]]);
      const customer = returned({ name: "Ada", ssn: M });
      expect(await agent.use("crm_get")).toMatchObject({ ...customer, content: [...customer.content, notice] });

      expect(await agent.outcome(post)).toBe("ok");
      const refusal = await agent.use("save", { content: MASKED_ENV });
      expect([refusal.isError, refusal.content[0].text]).toStrictEqual([true, expect.stringContaining("single lines")]);
      expect(upstream.calls.map(([tool]) => tool)).toStrictEqual(["open", "open", "crm_get", "post"]);
    });

    test("through the gateway covers progress, and a masked number still fits the tool's schema", async () => {
      const outputSchema = { type: "object", properties: { ssn: { type: "integer" } }, required: ["ssn"] };
      async function crm_get(_, { notify, _meta: { progressToken } }) {
        const params = { progressToken, progress: 1, message: `Found ${SSN}` };
        await notify({ method: "notifications/progress", params });
        return returned({ ssn: Number(SSN.replaceAll("-", "")) });
      }
      const tools = [{ name: "crm_get", inputSchema: { type: "object" }, outputSchema }];
      const agent = await (await newGateway(policy, { crm_get }, tools)).byKey();
      await agent.client.listTools();
      const heard = [];
      const onprogress = ({ message }) => heard.push(message);
      const { structuredContent } = await agent.client.callTool({ name: "crm_get", arguments: {} }, { onprogress });
      expect([heard, structuredContent]).toStrictEqual([[`Found ${M}`], { ssn: M }]);
      expect(await agent.outcome(post)).toBe("ok");
    });

    test("fails for an output that is not text, which then keeps its label", async () => {
      const image = { content: [{ type: "image", mimeType: "image/png", data: "AAAA" }] };
      const { admin, byKey } = await newGateway(policy, { open: () => image });
      const agent = await byKey();
      expect(await agent.use("open", open.tool_params)).toMatchObject(image);
      expect((await agent.use("post")).isError).toBe(true);
      expect((await search(admin, { kind: "output", tool: "open" })).events).toMatchObject([
        { message: "The output has no tags. It could not be masked, as the output is not text" },
      ]);
    });
  });
}
