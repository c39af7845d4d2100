import { referenceId, withValuesAt } from "@headgate/policy";
import { sessionOfMandate } from "../state/index.ts";
import { givenNoPolicy, openArguments } from "./driver.ts";
import { byKey, call, event, inClear, POLICY, saved, scanned } from "./steps.ts";

export const REFERENCES = [
  { tools: "tickets_list", action: "read", issues: [{ field: "*.subject", kind: "subject", labels: "SUPPORT" }] },
  { tools: "payments_list", action: "read", issues: [{ field: "*.subject", kind: "subject", labels: "PAYMENT" }] },
  {
    tools: "cases_find",
    action: "derive",
    resource_kind: "case",
    takes: [{ param: "subject", kind: "subject" }],
    issues: [{ field: "case", kind: "case" }],
  },
  { tools: "cases_merge", takes: [{ param: "case", kind: "case" }], issues: [{ field: "case", kind: "case" }] },
  { tools: "people_resolve", action: "read", takes: [{ param: "case", kind: "case" }] },
];

export const NO_TRACING = {
  id: "no-tracing",
  source: { reference_labels: "PAYMENT" },
  destination: { tools: "people_resolve" },
  safe_alternatives: ["payments_count", "tickets_list"],
};

/** Saves POLICY with REFERENCES and NO_TRACING, and with these top-level fields replaced. */
export const savedWithReferences = (fields = {}) =>
  saved({ references: REFERENCES, rules: [...POLICY.rules, NO_TRACING], ...fields });

/** A tool's pattern, or any of a permission's fields. */
export function permission(fields) {
  const given = typeof fields === "string" ? { tool: fields } : fields;
  return { route: "*", tool: "*", action: "*", resourceKind: "*", ...given };
}

export const budget = (on, callsMax) => ({ on: permission(on), callsMax });
export const proof = (runId) => ({ runId, digest: `digest of ${runId}` });

export function mandated({ permissions = ["*"], policyVersion = null, seconds = 86_400, ...fields } = {}) {
  const terms = { id: "m", agent: "bot", role: null, owner: null, purpose: "a brief", budgets: [], ...fields };
  return event("MandateIssued", {
    terms: { ...terms, permissions: permissions.map(permission) },
    policyVersion,
    ttlMs: seconds * 1000,
  });
}

export const mandateRevoked = (id = "m", fields = {}) =>
  event("MandateRevoked", { id, by: null, reason: "", ...fields });

/** A run that asks has a capability, and no key. */
const askedBy = (by, step) => (by ? byKey(null, step) : step);

function requested(start, id, from, { by = null, agent = null, permissions = null, seconds = 600 } = {}) {
  const limits = { permissions: permissions?.map(permission) ?? null, ttlMs: seconds * 1000 };
  const fields = { id, start, from, by, agent, runtimeInstanceId: "", tokenDigest: proof(id).digest };
  return askedBy(by, event("RunRequested", { ...fields, ...limits }));
}

export const started = (id = "root", options = {}) => requested("new", id, options.mandate ?? "m", options);
export const delegated = (id, parent, options = {}) => requested("delegation", id, parent, options);
export const retried = (id, earlier, options = {}) => requested("retry", id, earlier, options);
export const ended = (id, ending = "COMPLETED", by = null) =>
  askedBy(by, event("RunEnded", { id, ending, by, reason: "" }));
export const inspected = (id, by = null) => askedBy(by, event("RunInspected", { id, by }));

export const upstreamSet = (route, url = "https://desk.example/mcp") =>
  event("UpstreamSet", {
    route,
    upstream: { route, transport: "http", address: inClear({ url }), timeoutSeconds: 60 },
  });
export const upstreamRemoved = (route) => event("UpstreamSet", { route, upstream: null });

/** The mandate `m` with these terms and its run `root`, under `savedWithReferences` as version 1. */
export const givenRun = (terms = {}, ...steps) =>
  givenNoPolicy(savedWithReferences(), mandated(terms), started(), ...steps);

/** A call through the gateway, by the run `root` unless another is named. With `run: null` it is a key's. */
export function gatewayCall(tool, { run = "root", mandate = "m", ...options } = {}) {
  const fields = { path: "mcp_tools_call", route: "desk", ...options };
  if (run === null) return call(tool, fields);
  return byKey(null, call(tool, { session: sessionOfMandate(mandate), run: proof(run), ...fields }));
}

/** The result of an allowed call. `issues` gives each new token its kind and labels. The token `t` stands for `raw t`. */
export function resultOf({ use, gatewayVerdict }, { issues = {}, values = {}, tags = [], isFailure = false } = {}) {
  const references = Object.entries(issues).map(([token, [referenceKind, ...labels]]) => ({
    id: referenceId(token),
    referenceKind,
    labels,
    value: inClear({ value: values[token] ?? `raw ${token}` }),
  }));
  const { receiptId, inherited } = gatewayVerdict;
  const step = scanned(use.tool, tags, use);
  step.body.output.completion = { receiptId, isFailure, summary: "a result", inherited, references };
  return step;
}

/** What the gateway does with a call: has it judged and, if it is allowed, records its result. Gives the outcome. */
export function use(driver, tool, options = {}) {
  const outcome = driver.outcome(gatewayCall(tool, options));
  if (outcome.verdict?.allowed) driver.after(resultOf(outcome, options));
  return outcome;
}

/** A call's denial code, or ALLOWED. */
export const codeOf = (driver, tool, options) => use(driver, tool, options).gatewayVerdict.code ?? "ALLOWED";

export const receiptOf = (driver, { gatewayVerdict }) => driver.tenant.read("Receipt", gatewayVerdict.receiptId);

/** The arguments that the upstream gets. */
export function revealed(params, { gatewayVerdict }) {
  const places = gatewayVerdict.swaps.map(({ path, value }) => ({ path, value: openArguments("acme", value).value }));
  return withValuesAt(params, places);
}
