/** Histories with prompts, outputs that are asked questions, resources and stores. */

import { policyInForce, sessionOfMandate, shadowPolicy } from "@headgate/engine/state";
import {
  extractFindings,
  itemName,
  outputSelectorsOf,
  promptFingerprints,
  REFERENCE_PREFIX,
  STORE_SCOPE,
  termScope,
} from "@headgate/policy";
import fc from "fast-check";
import * as t from "./replaying.ts";

const asking = (id, fields) => ({ id, destination: { tools: "mail_send" }, action: "warn", ...fields });
const from = (origin, more = {}) => ({ after: "anything", when: { param: "to", from: origin, ...more } });

/** Its rules only warn, and each shows one part of the state, so that an answer tells a lot. */
export const TELLING = {
  apps: {
    crm: { tools: "crm_*", classification: "confidential" },
    inbox: { tools: "inbox_*", untrusted: true },
    files: { tools: "file_*" },
    mail: { tools: "mail_*" },
    people: { tools: "contacts_*" },
  },
  exposure_rules: [],
  trusted_domains: "acme.com",
  trusted_fields: [{ tools: ["contacts_find", "inbox_read"], fields: "email" }],
  resources: [
    { tools: "file_read", param: "path", as: "paths", matches: "env$", classification: "restricted" },
    { tools: "repo_get", result: "kind", equals: "public", untrusted: true },
  ],
  stores: {
    disk: {
      writes: [
        { tools: "file_write", param: "path" },
        { tools: "file_create", result: "id" },
      ],
      reads: { tools: "file_read", param: "path" },
      sends: { tools: "mail_send", param: "attachment" },
      keep_days: 1,
    },
  },
  references: [
    { tools: "contacts_find", issues: [{ field: "email", kind: "address" }] },
    { tools: "mail_send", takes: [{ param: "to", kind: "address" }] },
  ],
  rules: [
    ...["prompt", "trusted", "untrusted", "nowhere"].map((origin) => asking(origin, from(origin))),
    asking("built-link", from("nowhere", { param: "body", as: "links" })),
    asking("injected", { after: "untrusted" }),
    asking("secret", { source: { classifications: "restricted" } }),
    asking("customers", { source: { classifications: "confidential" } }),
  ],
  session_ttl_seconds: 80,
  principal_window_seconds: 60,
};

/** It also stops reads and writes, which then leave nothing behind. */
export const STOPPING = {
  ...TELLING,
  unmatched_tools: { action: "warn" },
  rules: [
    ...TELLING.rules,
    { id: "no-more", after: "untrusted", destination: { tools: ["contacts_find", "file_create"] } },
    {
      id: "named-files",
      after: "untrusted",
      destination: { tools: ["file_write", "file_read"] },
      unless: { param: "path", from: "prompt" },
      action: "require_approval",
    },
  ],
};

/** It uses none of these features, and stops nothing. */
export const PLAIN = {
  apps: { crm: TELLING.apps.crm },
  exposure_rules: [],
  rules: [asking("customers", { source: { apps: "crm" } })],
  session_ttl_seconds: 100,
  principal_window_seconds: 100,
};

const POLICIES = [
  TELLING,
  STOPPING,
  PLAIN,
  { ...TELLING, session_ttl_seconds: 160, principal_scope: "agent" },
  { ...TELLING, trusted_fields: [{ tools: "contacts_find", fields: "note" }], resources: TELLING.resources.slice(1) },
  { ...STOPPING, mode: "monitor" },
];

const keyOf = (scope) => t.fingerprint("acme", scope);

export const prompted = (text, session = "s1") =>
  t.event("PromptGiven", {
    agent: "bot",
    session,
    fingerprints: promptFingerprints(text, keyOf(termScope(session))).fingerprints,
  });

export const itemCleared = (name) =>
  t.event("ItemCleared", { store: "disk", item: keyOf(STORE_SCOPE)(itemName(name)) });

export const shadowed = (fields) =>
  t.event("ShadowSet", { document: t.saved(fields).body.document, isEnforced: false });

/** An output's step with the answers to what the driver's policy and shadow now ask. `value` is an object of texts. */
export function withFindings(driver, step, args, value) {
  const { tool, route, session } = step.body.output.use;
  const policies = [policyInForce(driver.tenant).active, shadowPolicy(driver.tenant)].filter(Boolean);
  const questions = outputSelectorsOf(policies, tool, route);
  const result = { envelope: value, whole: value, bodies: [value] };
  const fingerprints = { ofTerm: keyOf(termScope(session)), ofName: keyOf(STORE_SCOPE) };
  const findings =
    questions && extractFindings(questions, { arguments: args, result, texts: Object.values(value) }, fingerprints);
  return { ...step, body: { ...step.body, findings } };
}

/** A call with what a front would have found in it. */
export function assessed(driver, tool, options) {
  const { use } = t.call(tool, options).body.call;
  const contents = { ...t.contents(options.params ?? {}), fingerprint: keyOf };
  return t.call(tool, { ...options, assessment: t.assess(use, contents, driver.tenant) });
}

/** A call and its output. */
export function used(driver, tool, params, value, options = {}) {
  driver.after(assessed(driver, tool, { ...options, params }));
  return driver.after(withFindings(driver, t.scanned(tool, [], { ...options, params }), params, value));
}

const pick = (...values) => fc.constantFrom(...values);
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const move = (kind, fields) => fc.record({ kind: pick(kind), ...fields });
const session = pick("s1", "s1", "s2", "s2", "s3");
const address = pick("ann@x.io", "bob@y.io", "ann@x.io", "bob@y.io", "cy@acme.com");
const path = pick("/a/one", "/a/one", "/a/two", "/a", "/b/.env", "doc-7");
const FLOOD = Array.from({ length: 72 }, (_, index) => `item${index}`).join(" ");
const text = fc.tuple(address, pick("", "", "https://x.io/p", "/a/one", FLOOD)).map((parts) => parts.join(" and "));

const use = (tool, params = {}, value = {}) =>
  move("use", {
    tool: pick(tool),
    params: fc.record(params),
    value: fc.record(value),
    session,
    user: pick(null, null, null, "ann"),
    keySession: pick(null, null, null, null, "s3"),
    way: pick(...Array(12).fill("assessed"), "stale", "overdue", "lost", "off", "degraded", "mandate", "mandate"),
  });

const step = weighted(
  [3, move("prompt", { session: pick("s1", "s2", sessionOfMandate("m")), text })],
  [
    10,
    use("mail_send", { to: address, body: pick("hello", "see https://x.io/p"), attachment: fc.oneof(pick(""), path) }),
  ],
  [2, use("inbox_read", {}, { email: address, body: text })],
  [2, use("contacts_find", { name: pick("ann", "ann", "ann@x.io") }, { email: address, note: text })],
  [1, use("repo_get", {}, { kind: pick("public", "private"), readme: text })],
  [2, use("crm_get")],
  [4, use("file_write", { path })],
  [1, use("file_create", {}, { id: path })],
  [4, use("file_read", { path }, { content: text })],
  [6, move("wait", { seconds: pick(5, 30, 45, 70, 85, 85, 30_000, 60_000, 87_000) })],
  [1, move("clear", { session })],
  [1, move("unlabel", { path })],
  [1, move("save", { fields: pick(...POLICIES) })],
);

export const originMoves = fc.noBias(fc.array(step, { minLength: 60, maxLength: 90 }));

/** Gives the driver, and for each output's sequence that of its call. */
export function playOrigins(moves, ...setUp) {
  const driver = t.givenNoPolicy(...setUp, t.run.mandated({ seconds: 30 * 86_400 }));
  const callOf = new Map();
  const late = [];
  const record = (call, output) => callOf.set(driver.after(output).history.length, call);

  /** A contact's address comes back as a token, which the next mail goes to. */
  let token = null;
  function useOverMcp({ tool, params, value }, id) {
    driver.outcome(t.run.started(id));
    const given = tool === "mail_send" && token ? { ...params, to: token } : params;
    const outcome = driver.outcome(t.run.gatewayCall(tool, { run: id, params: given, toolCallId: id }));
    if (!outcome.verdict?.allowed) return;
    if (tool === "contacts_find") token = `${REFERENCE_PREFIX}${id.padEnd(43, "0")}`;
    const issued =
      tool === "contacts_find" ? { issues: { [token]: ["address"] }, values: { [token]: value.email } } : {};
    record(
      driver.history.length,
      withFindings(driver, t.run.resultOf(outcome, issued), t.run.revealed(given, outcome), value),
    );
  }

  function useDirectly({ tool, params, value, way, session, user, keySession }, toolCallId) {
    const options = {
      params,
      session,
      user,
      keySession: keySession === session ? null : keySession,
      toolCallId,
      flowControlOff: way === "off",
    };
    const asked = way === "assessed" ? assessed(driver, tool, options) : t.call(tool, options);
    const scan = { sender: "scanner", number: driver.history.length };
    if (way === "degraded") driver.after(t.degraded(asked, { ...scan, sender: "lost" }, true));
    else if (!driver.verdict(asked).allowed) return;
    const call = driver.history.length;
    const output = t.withId(scan, withFindings(driver, t.scanned(tool, [], options), params, value));
    if (way === "overdue" || way === "lost") record(call, t.overdue(tool, scan, options));
    else record(call, output);
    if (way === "overdue") late.push([call, output]);
  }

  for (const [turn, each] of moves.entries()) {
    if (turn % 3 === 0 || each.kind === "wait") for (const landed of late.splice(0)) record(...landed);
    if (each.kind === "use") (each.way === "mandate" ? useOverMcp : useDirectly)(each, `call${turn}x`);
    else if (each.kind === "prompt") driver.after(prompted(each.text, each.session));
    else if (each.kind === "wait") driver.after(t.wait(each.seconds));
    else if (each.kind === "clear") driver.after(t.cleared(each.session));
    else if (each.kind === "unlabel") driver.outcome(itemCleared(each.path));
    else driver.after(t.saved(each.fields));
  }
  return { driver, callOf };
}
