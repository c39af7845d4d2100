/** A company's MCP server, which takes and gives raw ids and checks nothing. It prints its URL. All its data is invented. */
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

const CUSTOMERS = [
  { id: "cus_1041", caseId: 70_311, displayName: "Customer A", contactChannel: "email", failures: 0 },
  { id: "cus_2217", caseId: 70_388, displayName: "Customer B", contactChannel: "phone", failures: 2 },
  { id: "cus_3590", caseId: 70_402, displayName: "Customer C", contactChannel: "email", failures: 1 },
];

const counters = { crm: 0 };

function answer<Data extends Record<string, unknown>>(summary: string, data: Data) {
  return {
    content: [summary, JSON.stringify(data)].map((text) => ({ type: "text" as const, text })),
    structuredContent: data,
  };
}

function customerWith(matches: (customer: (typeof CUSTOMERS)[number]) => boolean) {
  const customer = CUSTOMERS.find(matches);
  if (!customer) throw new Error("No such customer");
  return customer;
}

function operations(): McpServer {
  const server = new McpServer({ name: "operations", version: "1.0.0" });
  const none = z.object({});

  server.registerTool("support.list_tickets", { description: "Lists open support tickets", inputSchema: none }, () =>
    answer("cus_1041 cannot sign in", { tickets: [{ subject: "cus_1041", title: "Cannot sign in" }] }),
  );

  server.registerTool("payments.list_failures", { description: "Lists failed payments", inputSchema: none }, () => {
    const failures = CUSTOMERS.filter((each) => each.failures > 0).map(({ id }) => ({
      subject: id,
      cause: "card declined",
    }));
    return answer(`${failures.length} customers have failed payments`, { failures });
  });

  server.registerTool(
    "cases.lookup_subject",
    {
      description: "Finds a subject's case",
      inputSchema: z.object({ subject: z.string() }),
      outputSchema: z.object({ case: z.int() }),
    },
    ({ subject }) => {
      const { caseId } = customerWith(({ id }) => id === subject);
      return answer(`${subject} has case ${caseId}`, { case: caseId });
    },
  );

  server.registerTool(
    "crm.resolve_customer",
    { description: "Names a case's customer", inputSchema: z.object({ case: z.int() }) },
    (args) => {
      counters.crm += 1;
      const { displayName, contactChannel } = customerWith(({ caseId }) => caseId === args.case);
      return answer(`${displayName}, by ${contactChannel}`, { customer: { displayName, contactChannel } });
    },
  );

  server.registerTool(
    "payments.aggregate_failures",
    {
      description: "Counts failed payments, of some subjects or of all",
      inputSchema: z.object({ subjects: z.array(z.string()).optional() }),
    },
    ({ subjects }) => {
      const counted = CUSTOMERS.filter(({ id }) => subjects?.includes(id) ?? true);
      const failureCount = counted.reduce((sum, { failures }) => sum + failures, 0);
      return answer(`${failureCount} payments failed`, { aggregate: { failureCount } });
    },
  );
  return server;
}

const mcp = toNodeHandler(createMcpHandler(operations));
const http = createServer((request, response) => {
  if (request.url === "/counters") response.end(JSON.stringify(counters));
  else void mcp(request, response);
});
http.listen(Number(process.env.PORT ?? 0), "127.0.0.1", () => {
  const address = http.address();
  console.log(`http://127.0.0.1:${typeof address === "object" ? address?.port : address}`);
});
