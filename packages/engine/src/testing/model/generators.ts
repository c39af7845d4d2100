// Generators of policies that use the whole language, and of histories to play under them.
// The vocabulary is small, so that sessions, values, items and rules meet often.

import fc from "fast-check";

const pick = (...values) => fc.constantFrom(...values);
const some = (...values) => fc.subarray(values, { minLength: 1, maxLength: 2 });
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const mostly = (usual, ...others) => pick(...Array(4 * others.length).fill(usual), ...others);
const several = (item, minLength, maxLength) => fc.array(item, { minLength, maxLength, size: "max" });
const asArbitrary = (value) => (value instanceof fc.Arbitrary ? value : fc.constant(value));
/** An object whose fields are constants or generators. A field that comes out undefined is left out. */
const record = (fields) =>
  fc
    .record(Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, asArbitrary(value)])))
    .map((value) => Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)));
const maybe = (value) => fc.oneof(fc.constant(undefined), asArbitrary(value));
const seldom = (value) => weighted([3, fc.constant(undefined)], [1, asArbitrary(value)]);
const oneOf = (...shapes) => fc.oneof(...shapes.map(record));
const merged = (...parts) => fc.tuple(...parts).map((objects) => Object.assign({}, ...objects));

const APPS = ["crm", "inbox", "files", "mail"];
const TAGS = ["PII", "SSN", "custom"];
const ORIGINS = ["prompt", "trusted", "untrusted", "nowhere"];
const ADDRESSES = ["ann@acme.com", "bob@eu.partner.org", "eve@rival.io", "kim@notacme.com"];
const LINKS = ["https://acme.com/plan", "https://rival.io/drop", "https://partner.org/form"];
const WORDS = ["apples", "pears"];
const PATHS = [
  "/hr/pay",
  "/hr/pay",
  "/hr/old/list",
  "/hr",
  "/hrx",
  "/tmp/note",
  "/tmp/../hr/pay",
  "/HR/Pay",
  "/app/.env",
];

// Policies

const classification = pick("public", "internal", "confidential", "restricted");
const exposures = some("internal", "external", "unknown", "public");
const domains = some("acme.com", "partner.org");
const recipients = pick(["to"], ["to"], ["to", "cc.email"], ["cc.*.email"]);

const condition = oneOf(
  { param: "mode", equals: pick(true, true, false, 1, "draft") },
  { param: "mode", not_equals: pick(true, "draft") },
  { param: recipients, in: some(...ADDRESSES) },
  { param: recipients, not_in: some(...ADDRESSES) },
  { param: "path", as: maybe("paths"), matches: pick("^/hr/", "^/tmp/", "env$") },
  { param: "path", as: maybe("paths"), not_matches: "^/hr" },
  { param: recipients, domain_in: domains },
  { param: recipients, domain_not_in: domains },
  { param: "body", as: "links", domain_not_in: domains },
  { param: ["to", "body"], as: "hosts", in: some("acme.com", "rival.io") },
  { param: pick("mode", "to", "path"), missing: fc.boolean() },
);

const traced = oneOf({ param: recipients }, { param: recipients }, { param: "body", as: "links" }, { param: "topic" });
const originCondition = merged(traced, oneOf({ from: some(...ORIGINS) }, { not_from: some(...ORIGINS) }));
const resultCondition = oneOf({ result: "level", equals: "high" }, { result: "email", domain_not_in: domains });

const scopeException = oneOf({ tools: some("mail_send", "file_*") }, { apps: some(...APPS) });
const callerException = oneOf({ agents: ["aide"] }, { exposure: exposures }, { exposure: ["unknown"] });

/** `when` and `unless`, made of these conditions and these other exceptions. */
function guard(conditions, others) {
  const exception = weighted(
    [4, conditions],
    [3, others],
    [1, merged(others, conditions)],
    [1, record({ when: several(conditions, 2, 2) })],
  );
  const [when, unless] = [several(conditions, 1, 2), several(exception, 1, 2)];
  return oneOf(
    { when: several(conditions, 1, 1) },
    { unless: several(exception, 1, 1) },
    { unless },
    { when, unless: maybe(unless) },
  );
}

const source = oneOf(
  { apps: some(...APPS) },
  { min_classification: classification, apps: seldom(some(...APPS)) },
  { classifications: several(classification, 1, 1) },
  { tags: some(...TAGS, "unclassified"), apps: seldom(some(...APPS)) },
);
const destination = oneOf(
  { tools: ["*"] },
  { tools: ["mail_*"] },
  { exposure: exposures },
  { apps: some("mail", "files") },
);
const trigger = oneOf({ source }, { source }, { after: "untrusted", source: seldom(source) });
const ruleFields = record({ destination, action: mostly("warn", "require_approval", "block"), enabled: true });
const ruleGuard = (conditions) => guard(conditions, fc.oneof(scopeException, callerException));
const anyTrigger = fc.oneof(trigger, record({ after: "anything" }));
const originRule = merged(
  ruleFields,
  record({ after: mostly("anything", "untrusted"), destination: { tools: ["mail_send"] } }),
  ruleGuard(originCondition),
);

const rules = fc
  .tuple(
    several(merged(ruleFields, trigger), 3, 6),
    several(merged(ruleFields, anyTrigger, ruleGuard(condition)), 3, 6),
    weighted([1, fc.constant([])], [7, several(originRule, 2, 5)]),
  )
  .map((lists) => lists.flat().map((rule, index) => ({ id: `r${index}`, ...rule })));

const exposureRule = merged(
  oneOf({ apps: ["mail"] }, { tools: ["file_write"], apps: ["mail"] }),
  fc.oneof(condition, guard(condition, scopeException)),
  record({ exposure: pick("external", "external", "unknown", "public") }),
);

const labels = oneOf(
  { classification },
  { tags: some(...TAGS) },
  { untrusted: true, classification: maybe(classification) },
);
const readers = oneOf({ tools: some("file_read", "crm_get", "inbox_read") }, { apps: some("files", "crm") });
const onArguments = fc.oneof(condition, guard(condition, scopeException));
const resource = fc.oneof(
  merged(readers, labels, onArguments),
  merged(readers, labels, fc.oneof(resultCondition, record({ unless: several(resultCondition, 1, 1) }))),
  merged(record({ tools: ["mail_send"], access: pick("send", "read_and_send") }), labels, onArguments),
  merged(record({ tools: ["file_read"], param: "path", matches: pick("env$", "^/hr"), mask_values: true }), labels),
);

const keepDays = pick(1, 3, undefined);
const stores = record({
  disk: record({
    writes: [{ tools: ["file_write"], param: "path" }],
    reads: [{ tools: ["file_read"], param: "path" }, { tools: ["file_search"] }],
    sends: maybe([{ apps: ["mail"], param: "path" }]),
    keep_days: keepDays,
  }),
  wiki: maybe(
    record({
      writes: [{ tools: ["page_create"], result: "id" }],
      reads: [
        { tools: ["inbox_read"], result: "id" },
        { tools: ["file_read"], param: "topic" },
      ],
      keep_days: keepDays,
    }),
  ),
});

const trustedFields = fc.subarray([
  { apps: ["crm"], fields: ["email", "id"] },
  { tools: ["inbox_read"], fields: ["email"] },
  { tools: ["file_read", "crm_get"], fields: ["text"], as: "links" },
  { tools: ["crm_get", "file_read"], fields: ["*"], when: [{ param: "mode", equals: true }] },
]);

const policy = record({
  enabled: true,
  mode: pick(...Array(9).fill("enforce"), "monitor"),
  session_ttl_seconds: seldom(600),
  principal_scope: pick("agent_user", "agent_user", "agent", "off", "off"),
  principal_window_seconds: pick(600, 3600),
  default_exposure: mostly("internal", "external"),
  tag_classifications: record({ custom: maybe(classification), PII: seldom(classification) }),
  apps: record({
    crm: record({
      tools: ["crm_*"],
      routes: maybe(["sales"]),
      servers: maybe(["work"]),
      classification: maybe(classification),
    }),
    inbox: record({ tools: ["inbox_*"], untrusted: mostly(true, false), classification: seldom(classification) }),
    files: oneOf(
      { tools: ["file_*", "page_*"] },
      { tools: ["file_*", "page_*"] },
      { tools: ["file_*"], source_tools: ["file_read"], classification: "internal", untrusted: maybe(true) },
    ),
    mail: record({ tools: ["mail_*"], servers: maybe(["work"]), exposure: seldom(pick("external", "unknown")) }),
  }),
  unmatched_tools: maybe(
    record({
      classification: seldom(classification),
      untrusted: maybe(true),
      tags: maybe(["unclassified"]),
      exposure: maybe(pick("unknown", "public")),
      action: seldom(pick("warn", "block")),
    }),
  ),
  exposure_rules: several(exposureRule, 0, 3),
  resources: several(resource, 0, 4),
  stores,
  trusted_domains: seldom(domains),
  trusted_fields: trustedFields,
  rules,
});

// Histories

const address = pick(...ADDRESSES);
const path = pick(...PATHS);
const mode = pick(true, true, "yes", false, "1.0", " Draft", null, undefined);
const text = several(pick(...ADDRESSES, ...LINKS, ...LINKS, ...WORDS), 1, 3).map((words) => words.join(" "));
const session = pick("s1", "s1", "s2");
const caller = record({
  session,
  agent: mostly("bot", "aide"),
  user: pick(null, null, "ann", "bob"),
  route: "",
  hasCallId: fc.boolean(),
});

const mailArguments = merged(
  weighted([8, record({ to: fc.oneof(address, some(...ADDRESSES)) })], [1, record({ To: address })], [1, record({})]),
  record({
    cc: seldom(several(record({ email: address }), 1, 2)),
    body: maybe(weighted([12, text], [1, fc.constant("KEY=<headgate:masked>")])),
    topic: maybe(pick(...WORDS)),
    path: pick(...PATHS, undefined, undefined),
    mode,
  }),
);
const send = record({ tool: mostly("mail_send", "work.mail_send"), params: mailArguments });
const write = oneOf(
  { tool: "file_write", params: record({ path, body: seldom(text) }) },
  { tool: "file_write", params: record({ path, mode }) },
  { tool: "page_create", params: record({ body: seldom(text) }) },
);
const read = oneOf(
  {
    tool: mostly("crm_get", "work.crm_get", "mcp__sales__list"),
    params: record({ mode, to: seldom(address), topic: seldom(pick(...WORDS)) }),
  },
  { tool: "inbox_read", params: record({ mode, to: seldom(address) }) },
  { tool: "file_read", params: record({ path, mode, topic: seldom(pick(...WORDS)) }) },
  {
    tool: pick("file_read", "file_read", "file_search", "calc"),
    params: record({ path: mostly("/hr/pay", "/hr", undefined) }),
  },
);

const row = record({ email: address, text, id: maybe(pick(...WORDS)), level: maybe(pick("high", "low")) });
const output = record({
  result: fc.oneof(row, several(row, 1, 2)),
  tags: mostly([], ["PII"], ["custom"]),
  isMasked: fc.boolean(),
});
const use = (kind, tools) => merged(record({ kind }), caller, tools, output);

/** Fingerprints and stored items may stay a little longer than their lifetimes. These pauses end clear of that margin. */
const seconds = pick(5, 700, 700, 172_800, 172_800, 35 * 86_400);

/** Steps in a row about one value, which chance alone would seldom put together. */
const story = fc.tuple(caller, caller, address, pick(...WORDS)).chain(([first, second, email, id]) => {
  const step = (by, tool, params, result) => ({ kind: "callAndOutput", ...by, tool, params, result, tags: [] });
  const lateScan = { ...step(first, "file_read", {}, {}), kind: "callAndLateScan" };
  const mail = { ...step(first, "mail_send", { to: email, topic: id }), kind: "call" };
  return pick(
    [step(first, "crm_get", { to: email, topic: id }, { email, id }), mail],
    [step(first, "crm_get", {}, { email, id }), { kind: "amend", fields: { trusted_fields: [] } }, mail],
    [lateScan, step(first, "crm_get", {}, { email, id }), { kind: "land" }, mail],
    [step(first, "page_create", {}, { id }), step(second, "inbox_read", {}, { id })],
  );
});

const move = weighted(
  [5, story],
  [2, record({ kind: "amend", fields: record({ trusted_fields: trustedFields }) })],
  [30, use("call", send)],
  [4, use("call", read)],
  [24, use("callAndOutput", read)],
  [12, use("callAndOutput", write)],
  [2, use("output", read)],
  [1, use("callAndLateScan", read)],
  [3, record({ kind: "land" })],
  [6, record({ kind: "prompt", session, text })],
  [4, record({ kind: "wait", seconds })],
  [1, record({ kind: "save", policy })],
  [2, record({ kind: "clear", session })],
  [1, record({ kind: "clearItem", store: "disk", name: path })],
);

/** Turns each amendment into a save of the latest policy with those fields changed. */
function withAmendmentsSaved(moves) {
  let latest = null;
  return moves.map((move) => {
    if (move.kind !== "save" && move.kind !== "amend") return move;
    latest = move.policy ?? { ...latest, ...move.fields };
    return { kind: "save", policy: latest };
  });
}

/** A policy, and then moves under it, which may save other policies. */
export const languageHistory = fc
  .tuple(record({ kind: "save", policy }), several(move, 0, 100))
  .map((parts) => withAmendmentsSaved(parts.flat(2)));
