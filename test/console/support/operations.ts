/** An MCP server for the policy of the mandates example, which tells references apart by where they came from. */
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { returned } from "../../e2e/support/gateway.ts";

const { references, rules } = parse(
  readFileSync(new URL("../../../examples/mandates/policy.yaml", import.meta.url), "utf8"),
);

export const operationsPolicy = { references, rules };

export const operations = {
  "support.list_tickets": () => returned({ tickets: [{ subject: "cus_1041" }] }),
  "payments.list_failures": () => returned({ failures: [{ subject: "cus_2217" }] }),
  "cases.lookup_subject": () => returned({ case: 70_388 }),
};

/** Gives the reference to a case that was found through a failed payment, and so may not be traced to a person. */
export async function caseFromPayments(agent) {
  const [{ subject }] = (await agent.data("payments.list_failures")).failures;
  return agent.data("cases.lookup_subject", { subject });
}
