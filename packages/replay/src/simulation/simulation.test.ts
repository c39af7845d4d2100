import { expect, test } from "vitest";
import {
  approved,
  askFirst,
  call,
  changesIn,
  cleared,
  denied,
  dismissed,
  given,
  givenNoPolicy,
  mail,
  minting,
  naming,
  overdue,
  POLICY,
  policyWith,
  publish,
  read,
  reportOf,
  run,
  saved,
  scanned,
  tenantMode,
  unknownsIn,
  wait,
  withId,
} from "../testing/replaying.ts";

const NO_CRM = { id: "no-crm", source: { apps: "wiki" }, destination: { apps: "crm" } };
const STRICT = { rules: [...POLICY.rules, NO_CRM] };
const strict = { policy: policyWith(STRICT) };
const SCAN = { sender: "recorder", number: 1 };
const BLOCKED_READ = "s1 crm_get newly_blocked";
const FREED_POST = "s1 web_post newly_allowed";
const wiki = (options) => read("wiki_get", options);
const crm = (options) => read("crm_get", options);
const ssn = (options) => scanned("crm_get", ["SSN"], options);
const changesAfter = (...steps) => changesIn(reportOf(given(...steps), strict));

test("where a candidate blocks a read, the later send is no longer tainted by it", () => {
  const report = reportOf(given(wiki(), crm(), publish()), strict);
  expect(changesIn(report)).toStrictEqual([BLOCKED_READ, FREED_POST]);
  expect(report.samples[0].calls[1].lineage.map(({ tool }) => tool)).toStrictEqual(["wiki_get"]);
});

test("nor by the read's output", () => {
  const report = reportOf(given(wiki(), crm(), ssn(), publish()), strict);
  expect(changesIn(report)).toStrictEqual([BLOCKED_READ, FREED_POST]);
  expect(unknownsIn(report)).toStrictEqual({ no_output: 1, same_calls: 1, dropped_outputs: 1 });
});

test("nor by an overdue output, before or after its scan lands", () => {
  const after = given(wiki(), crm(), overdue("crm_get", SCAN), publish(), withId(SCAN, ssn()), publish());
  const report = reportOf(after, strict);
  expect(changesIn(report)).toStrictEqual([BLOCKED_READ, FREED_POST, FREED_POST]);
  expect(unknownsIn(report).dropped_outputs).toBe(1);
});

test("nor is another session of the same principal", () => {
  const user = "ann";
  const changes = changesAfter(wiki({ user }), crm({ user }), ssn({ user }), publish({ user, session: "s2" }));
  expect(changes).toStrictEqual([BLOCKED_READ, "s2 web_post newly_allowed"]);
});

test("where a candidate allows a read that was blocked, the later send is tainted by it", () => {
  const report = reportOf(givenNoPolicy(saved(STRICT), wiki(), crm(), publish()), { policy: policyWith() });
  expect(changesIn(report)).toStrictEqual(["s1 crm_get newly_allowed", "s1 web_post newly_blocked"]);
});

test.each([
  ["of another tool", scanned("calc", ["SSN"])],
  ["of another route", ssn({ route: "eu" })],
  ["with other arguments", ssn({ params: { id: 2 } })],
  ["with another call's id", ssn({ toolCallId: "b" })],
])("an output %s is not the blocked read's, and stays", (_, output) => {
  expect(changesAfter(wiki(), crm({ toolCallId: "a" }), output, publish())).toStrictEqual([BLOCKED_READ]);
});

test("a call with no id takes one output with it, and one with an id takes all that bear it", () => {
  expect(changesAfter(wiki(), crm(), ssn(), ssn(), publish())).toStrictEqual([BLOCKED_READ]);
  const id = { toolCallId: "a" };
  expect(changesAfter(wiki(), crm(id), ssn(id), ssn(id), publish())).toStrictEqual([BLOCKED_READ, FREED_POST]);
});

test("an output with no id is that of a call that was made, and not of a later one that was refused", () => {
  const changes = changesAfter(wiki(), crm(), crm({ agent: "stranger" }), ssn(), publish());
  expect(changes).toStrictEqual([BLOCKED_READ, FREED_POST]);
});

test("an output that came although its call was refused stays", () => {
  const id = { toolCallId: "a" };
  const after = givenNoPolicy(saved(STRICT), wiki(), crm(id), ssn(id), publish());
  expect(changesIn(reportOf(after, strict))).toStrictEqual([]);
});

test("a scan that lands clears its overdue output, though a blocked call came between", () => {
  const calc = { id: "no-calc", source: { apps: "wiki" }, destination: { tools: "calc" } };
  const landed = withId(SCAN, scanned("calc", []));
  const after = given(call("calc"), overdue("calc", SCAN), wiki(), call("calc"), landed, publish());
  const policy = policyWith({ rules: [...POLICY.rules, calc] });
  expect(changesIn(reportOf(after, { policy }))).toStrictEqual(["s1 calc newly_blocked"]);
});

test("an output is linked across 31 later calls, and stays after more", () => {
  const across = (count) => changesAfter(wiki(), crm(), ...Array(count).fill(call("calc")), ssn(), publish());
  expect([across(31), across(32)]).toStrictEqual([[BLOCKED_READ, FREED_POST], [BLOCKED_READ]]);
});

test("an output is linked for as long as its session is in use", () => {
  const changes = changesAfter(wiki(), crm(), wait(3000), call("calc"), wait(3000), ssn(), publish());
  expect(changes).toStrictEqual([BLOCKED_READ, FREED_POST]);
});

test("with no session, an output is linked only to its own user's call", () => {
  const [ann, bob] = ["ann", "bob"].map((user) => ({ session: null, user }));
  const steps = [wiki(ann), crm(ann), ssn(bob), ssn(ann), publish(bob), call("web_put", ann)];
  const policy = { ...strict.policy, fail_closed: false };
  const changes = changesIn(reportOf(given(saved({ fail_closed: false }), ...steps), { policy }));
  expect(changes).toStrictEqual(["null crm_get newly_blocked", "null web_put newly_allowed"]);
});

test("exposure rules see the resource that a capability was asked for", () => {
  const after = given(crm(), call("wiki_put", minting({ resource: "blog/1" })), call("wiki_put", minting()));
  const exposure_rules = [{ apps: "wiki", param: "$resource", matches: "^blog/", exposure: "public" }];
  expect(changesIn(reportOf(after, { policy: policyWith({ exposure_rules }) }))).toStrictEqual([
    "s1 wiki_put newly_blocked",
  ]);
});

const HOURLY = saved({ session_ttl_seconds: 3600 });

test("the candidate's lifetimes count, and so do clears and dismissals", () => {
  const longer = { policy: policyWith({ session_ttl_seconds: 7200 }) };
  const under = (...steps) => changesIn(reportOf(givenNoPolicy(HOURLY, ...steps, wait(3600), publish()), longer));
  expect(under(crm())).toStrictEqual(["s1 web_post newly_blocked"]);
  expect(under(crm(), cleared())).toStrictEqual([]);
  expect(under(scanned("calc", ["SSN"]))).toStrictEqual(["s1 web_post newly_blocked"]);
  expect(under(scanned("calc", ["SSN"]), dismissed(4))).toStrictEqual([]);
});

test("people vote as they did, whichever rule holds the call, and a larger quorum is not met", () => {
  const after = given(crm());
  const request = after.hold(mail());
  after.after(approved(request), mail(undefined, naming(request)));
  after.after(denied(after.hold(mail("bob@rival.io"))), mail("bob@rival.io"));
  const under = (rule) => reportOf(after, { policy: policyWith({ rules: [askFirst(rule)] }) });
  expect(under({ id: "renamed" })).toMatchObject({ changed: 0, rules_changed: 4 });
  expect(changesIn(under({ min_approvals: 2 }))).toStrictEqual(["s1 mail_send newly_held"]);
});

test("a later round of an approved call needs no new approval", () => {
  const after = given(crm(), mail(undefined, { resumes: { rules: ["ask-first"], approvals: 1 } }));
  expect(reportOf(after).answers.after).toStrictEqual({ allow: 2, warn: 0, require_approval: 0, block: 0 });
});

test("the registry's refusals stand under any candidate", () => {
  const report = reportOf(given(crm({ agent: "stranger" })), { policy: policyWith({ rules: [] }) });
  expect(report.answers.after).toStrictEqual({ allow: 0, warn: 0, require_approval: 0, block: 1 });
});

test("a call on which the engine failed is blocked again, renews nothing, and is judged afresh by a candidate", () => {
  const after = givenNoPolicy(HOURLY, crm(), wait(3000));
  const broken = mail(undefined, { assessment: { policyVersion: 1, exposure: "external", findings: {} } });
  expect(after.rule(broken).error).toBeInstanceOf(TypeError);
  after.after(wait(600), publish());
  expect(reportOf(after)).toMatchObject({ calls: 3, changed: 0 });
  const policy = policyWith({ exposure_rules: [], rules: POLICY.rules.slice(1) });
  expect(changesIn(reportOf(after, { policy }))).toStrictEqual(["s1 mail_send newly_allowed"]);
});

test("exposure rules see the values behind references", () => {
  const references = [...run.REFERENCES, { tools: "mail_send", takes: [{ param: "to", kind: "subject" }] }];
  const after = givenNoPolicy(run.savedWithReferences({ references }), run.mandated(), run.started());
  run.use(after, "crm_get");
  run.use(after, "tickets_list", { issues: { t1: ["subject"] }, values: { t1: "cfo@acme.com" } });
  run.use(after, "mail_send", { params: { to: "t1" } });
  const exposure_rules = [{ apps: "mail", param: "to", equals: "cfo@acme.com", exposure: "external" }];
  const report = reportOf(after, { policy: policyWith({ references, exposure_rules }) });
  expect(changesIn(report)).toStrictEqual(["headgate:mandate:m mail_send newly_held"]);
});

test("a rule that fires in today's policy and in a mandate's counts once", () => {
  const after = run.givenRun({}, saved({ rules: [askFirst({ min_approvals: 2 })] }));
  after.after(run.mandated({ id: "n" }), run.started("other", { mandate: "n" }), saved());
  const who = { run: "other", mandate: "n" };
  run.use(after, "crm_get", who);
  const { verdict } = run.use(after, "mail_send", { ...who, params: { to: "eve@rival.io" } });
  expect(verdict.flow.violations).toHaveLength(2);
  expect(reportOf(after).by_rule).toMatchObject([{ rule: "ask-first", calls: 1 }]);
});

test.each([
  ["the candidate's monitor mode", { mode: "monitor" }, [], {}, "monitor_mode", 1],
  ["the tenant's monitor mode", {}, [tenantMode("monitor")], {}, "monitor_mode", 1],
  ["flow control being off", {}, [], { flowControlOff: true }, "flow_control_off", 2],
])("%s lets calls through, unless the replay enforces", (_, fields, steps, options, code, count) => {
  const after = givenNoPolicy(...steps, crm(options), publish(options));
  const [asIs, enforced] = [false, true].map((isEnforced) =>
    reportOf(after, { policy: policyWith(fields), isEnforced }),
  );
  expect([changesIn(asIs), unknownsIn(asIs)]).toStrictEqual([[], { [code]: count }]);
  expect([changesIn(enforced), unknownsIn(enforced), enforced.enforce]).toStrictEqual([
    ["s1 web_post newly_blocked"],
    { same_calls: 1 },
    true,
  ]);
});

test("a baseline takes the place of the record, with lineage of its own", () => {
  const after = givenNoPolicy(wiki(), crm(), ssn(), publish());
  const report = reportOf(after, { policy: policyWith(), baseline: policyWith(STRICT) });
  expect(changesIn(report)).toStrictEqual(["s1 crm_get newly_allowed", "s1 web_post newly_blocked"]);
  // The read was made, so its output is known.
  expect([report.baseline, unknownsIn(report)]).toStrictEqual(["policy", { same_calls: 1 }]);
  const tagged = givenNoPolicy(scanned("calc", ["SSN"]), publish());
  expect(reportOf(tagged, { policy: policyWith(), baseline: policyWith() }).changed).toBe(0);
});
