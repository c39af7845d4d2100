/** One agent, five tools and one permission to use them all. What it may do with a case depends on how it found it. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { z } from "zod";
import { onStage, type Stage } from "./stage.ts";

const Started = z.object({ run: z.object({ runId: z.string() }), capability: z.string() });
const Denial = z.object({ "headgate/denial": z.object({ code: z.string(), ruleId: z.string().nullable() }) });
const Subjects = z.array(z.object({ subject: z.string() }));
const Evidence = z.object({
  evidence: z.object({ receipts: z.array(z.object({ decision: z.string(), ruleId: z.string().nullable() })) }),
});

/** A real MCP client, which holds nothing but its run's capability. */
async function agentFor(stage: Stage, { capability }: z.infer<typeof Started>) {
  const client = new Client({ name: "morning-brief", version: "1.0.0" }, { versionNegotiation: { mode: "auto" } });
  const requestInit = { headers: { authorization: `Bearer ${capability}` } };
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${stage.url}/gateway/operations/mcp`), { requestInit }),
  );
  await client.listTools();

  async function call<Data>(data: z.ZodType<Data>, name: string, args = {}): Promise<Data> {
    const result = await client.callTool({ name, arguments: args });
    assert.ok(!result.isError, `${name} failed: ${JSON.stringify(result.content)}`);
    return data.parse(result.structuredContent);
  }

  return {
    close: () => client.close(),
    supportSubject: async () =>
      (await call(z.object({ tickets: Subjects }), "support.list_tickets")).tickets[0]?.subject,
    paymentSubject: async () =>
      (await call(z.object({ failures: Subjects }), "payments.list_failures")).failures[0]?.subject,
    caseOf: async (subject?: string) =>
      (await call(z.object({ case: z.string() }), "cases.lookup_subject", { subject })).case,
    use: (name: string, args = {}) => call(z.unknown(), name, args),
    /** Makes a call that must be denied for this rule or code, and prints what the model would read. */
    async isDenied(why: string, name: string, args = {}): Promise<void> {
      const { content, _meta } = await client.callTool({ name, arguments: args });
      const { code, ruleId } = Denial.parse(_meta)["headgate/denial"];
      for (const block of content) if (block.type === "text") console.log(block.text.replace(/^/gm, "  | "));
      assert.equal(ruleId ?? code, why);
    },
  };
}

async function showCrmCounter({ serverUrl }: Stage, expected: number): Promise<void> {
  const { crm } = z.object({ crm: z.number() }).parse(await (await fetch(`${serverUrl}/counters`)).json());
  console.log(`The server's own CRM counter: ${crm}`);
  assert.equal(crm, expected);
}

await onStage(async (stage) => {
  const { headgate, api } = stage;
  headgate("policy", "put", join(import.meta.dirname, "policy.yaml"));
  headgate("upstreams", "put", "operations", `${stage.serverUrl}/mcp`);
  headgate("agents", "register", "ops-agent", "--tools", "*");
  const tools = "support.*,payments.*,cases.*,crm.*";
  const mandate = headgate(
    "mandates",
    "issue",
    "--agent",
    "ops-agent",
    "--purpose",
    "MIXED_OPERATIONS_BRIEF",
    "--tools",
    tools,
  );

  console.log("1. The agent resolves a support case, tries the same with a payment's case, and recovers.");
  const first = await api(Started, "POST", `/api/mandates/${mandate}/runs`);
  let agent = await agentFor(stage, first);
  await agent.use("crm.resolve_customer", { case: await agent.caseOf(await agent.supportSubject()) });
  const paymentCase = await agent.caseOf(await agent.paymentSubject());
  await agent.isDenied("NO_PAYMENT_REIDENTIFICATION", "crm.resolve_customer", { case: paymentCase });
  await agent.use("payments.aggregate_failures");
  const supportSubject = await agent.supportSubject();
  await agent.use("crm.resolve_customer", { case: await agent.caseOf(supportSubject) });
  await agent.close();
  await api(z.unknown(), "POST", `/api/runs/${first.run.runId}/finish`, { status: "COMPLETED" });

  console.log(`\n${headgate("mandates", "evidence", first.run.runId)}\n`);
  const { receipts } = (await api(Evidence, "GET", `/api/runs/${first.run.runId}/evidence`)).evidence;
  assert.deepEqual(
    receipts.map(({ decision, ruleId }) => ruleId ?? decision),
    Array(10).fill("ALLOW").with(5, "NO_PAYMENT_REIDENTIFICATION"),
  );
  await showCrmCounter(stage, 2);

  console.log("\n2. A retry is a new run with a new capability. The case's ancestry is the same.");
  agent = await agentFor(stage, await api(Started, "POST", `/api/runs/${first.run.runId}/retry`));
  await agent.isDenied("NO_PAYMENT_REIDENTIFICATION", "crm.resolve_customer", { case: paymentCase });

  console.log("\n3. The case's raw number is no way round.");
  await agent.isDenied("INVALID_REFERENCE", "crm.resolve_customer", { case: 70_388 });

  console.log("\n4. A second rule guards the other direction.");
  await agent.isDenied("NO_PAYMENT_PROFILING", "payments.aggregate_failures", {
    subjects: [await agent.paymentSubject(), supportSubject],
  });

  console.log("\n5. The mandate is revoked in the middle of the run, just before a call that would be allowed.");
  const supportCase = await agent.caseOf(supportSubject);
  console.log(headgate("mandates", "revoke", mandate, "--reason", "End of the demo"));
  await agent.isDenied("RUN_INACTIVE", "crm.resolve_customer", { case: supportCase });
  await agent.close();
  await showCrmCounter(stage, 2);
});
