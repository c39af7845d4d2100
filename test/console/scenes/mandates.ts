import { denialIn, issueMandate, startRun, startUpstreamHost } from "../../e2e/support/gateway.ts";
import { MANDATES, POLICY, UPSTREAMS } from "../../e2e/support/http.ts";
import { button, press } from "../support/browser.ts";
import { caseFromPayments, operations, operationsPolicy } from "../support/operations.ts";

/** The mandates pin the policy with references, and the company gets its own back for the other scenes. */
export async function fill(admin, facts) {
  const host = await startUpstreamHost();
  await admin.ok("PUT", `${UPSTREAMS}/operations`, { url: host.serve(operations).url });
  const { policy } = await admin.ok("GET", POLICY);
  await admin.savePolicy({ ...policy, ...operationsPolicy, rules: [...policy.rules, ...operationsPolicy.rules] });
  const issue = (agentId, purposeId, terms?) => issueMandate(admin, { agentId, purposeId, ...terms });
  const revoked = await issue("coding-agent", "dependency-upgrade", { permissions: ["github_*"] });
  const revocation = { actorPrincipal: "sam@acme.example", reason: "The upgrade was called off." };
  await admin.ok("POST", `${MANDATES}/${revoked.mandateId}/revoke`, revocation);
  await issue("research-agent", "market-survey", { ownerPrincipal: "lee@acme.example", ttlSeconds: 7 * 86_400 });
  await issue("sales-assistant", "renewal-reminders", { ownerPrincipal: "maria@acme.example", ttlSeconds: 7200 });
  const { mandateId } = await issue("support-agent", "morning-brief", {
    ownerPrincipal: "dana@acme.example",
    permissions: ["support.*", "payments.*", "cases.*", { tool: "crm.*", route: "operations", action: "read" }],
    budgets: [{ tool: "crm.*", maxCalls: 5 }, { tool: "support.list_tickets", maxCalls: 1 }, { maxCalls: 50 }],
  });
  const long = (word: string) => word.repeat(20).slice(0, 128);
  await admin.register(long("reconciliation"));
  const wordy = await issue(long("reconciliation"), long("quarterlyreview"), {
    ownerPrincipal: `${long("accounting")}@acme.example`,
    permissions: [long("ledger_export")],
    budgets: [{ tool: long("ledger_export"), maxCalls: 1_000_000 }],
  });
  await admin.savePolicy(policy);

  const closers = [host.close];
  const connect = (run) => run.connect({ route: "operations", onEnd: (close) => closers.unshift(close) });
  const root = await startRun(admin, `${MANDATES}/${mandateId}/runs`);
  const lookUp = await root.delegate({ agentId: "research-agent", requestedPermissions: ["cases.*", "crm.*"] });
  const count = await root.delegate({ agentId: "sales-assistant", requestedPermissions: ["payments.*"] });
  await lookUp.delegate({ requestedPermissions: ["cases.lookup_subject"] });
  const [agent, helper, counter] = await Promise.all([root, lookUp, count].map(connect));
  const [{ subject }] = (await agent.data("support.list_tickets")).tickets;
  await helper.use("crm.resolve_customer", await helper.data("cases.lookup_subject", { subject }));
  const denied = await helper.use("crm.resolve_customer", await caseFromPayments(agent));
  await counter.use("mail.send");
  await admin.ok("POST", `${count.at}/finish`, { status: "FAILED" });
  const retry = await startRun(admin, `${count.at}/retry`);
  await (await connect(retry)).use("payments.aggregate_failures");
  await admin.ok("POST", `${retry.at}/finish`, { status: "COMPLETED" });
  const wordyRun = await startRun(admin, `${MANDATES}/${wordy.mandateId}/runs`);
  await (await connect(wordyRun)).use(long("ledger_import"));
  const { receiptId } = denialIn(denied);
  facts.mandates = {
    mandateId,
    revokedId: revoked.mandateId,
    runId: lookUp.runId,
    receiptId,
    wordyPlace: `/mandates/${wordy.mandateId}?run=${wordyRun.runId}`,
  };
  return () => Promise.all(closers.map((close) => close()));
}

const mandate = ({ mandates }) => `/mandates/${mandates.mandateId}`;
const run = (facts) => `${mandate(facts)}?run=${facts.mandates.runId}`;
const states = ["full"];

export const scenes = [
  { name: "mandates", place: () => "/mandates" },
  {
    name: "mandates-issue",
    place: () => "/mandates",
    states,
    async prepare(page) {
      await press(button(page, "Issue a mandate"));
      await press(button(page, "Add a budget"));
    },
  },
  { name: "mandate", place: mandate },
  { name: "mandate-run", place: run, states },
  { name: "mandate-receipt", place: (facts) => `${mandate(facts)}?receipt=${facts.mandates.receiptId}`, states },
  { name: "mandate-revoke", place: run, states, prepare: (page) => press(button(page, "Revoke run")) },
  { name: "mandate-revoked", place: ({ mandates }) => `/mandates/${mandates.revokedId}`, states },
  { name: "mandate-long-names", place: ({ mandates }) => mandates.wordyPlace, states },
  {
    name: "mandate-capability",
    place: mandate,
    states,
    async prepare(page) {
      await press(button(page, "Start a run"));
      await press(button(page, "Start"));
      await button(page, "I have copied it").waitFor();
    },
  },
];
