import { describe, expect, test } from "vitest";
import { degradedVerdict } from "../state/index.ts";
import { blocked, given, held, monitored, passed, START_MS } from "../testing/driver.ts";
import * as step from "../testing/steps.ts";

const { approved, askFirst, minting, naming, read, saved, wait, withGrant } = step;
const mail = (...options) => step.mail(undefined, Object.assign({}, ...options));
const OTHER_CALL = "Approval request does not match this tool execution";

function asked(options = {}) {
  const after = given(saved({ session_ttl_seconds: 86_400 }), step.registered("aide"), read());
  return { after: after.after(read("crm_get", { session: "s2" })), id: after.hold(mail(options)) };
}

function granted(options = {}) {
  const { after, id } = asked(options);
  return { after: after.after(approved(id)), id };
}

/** How the call is answered with a grant, and then with the request's id. */
function answers(after, id, callWith = mail) {
  return [withGrant(id), naming(id)].map((proof) => {
    const { action, flow } = after.verdict(callWith(proof));
    return [action, flow.message];
  });
}

const refusals = (ofGrant, ofId) => [
  ["block", `Cross-app flow approval grant rejected: ${ofGrant}`],
  ["block", `Cross-app flow approval rejected: ${ofId}`],
];

describe.each([
  ["a grant", withGrant, "approval_grant", "grant-1", "Cross-app flow approved by signed grant"],
  ["a request's id", naming, "approval_request", null, "Cross-app flow approved (approval request consumed)"],
])("%s", (_name, proofOf, via, grantId, message) => {
  test("admits the approved call, and says who approved it", () => {
    const { after, id } = granted();
    const request = after.tenant.read("Request", id);
    const { allowed, action, flow } = after.after(wait(1)).verdict(mail(proofOf(id)));
    expect([allowed, action, flow.message, flow.request]).toStrictEqual([true, "pass", message, null]);
    expect(flow.approval).toStrictEqual({ via, requestId: id, grantId, votes: request.approvals });
    const consumed = { ...request, status: "consumed", consumedAtMs: START_MS + 1000 };
    expect(after.tenant.read("Request", id)).toStrictEqual(consumed);
  });

  test("once spent, admits no second call by either proof", () => {
    const { after, id } = granted();
    expect(answers(after.after(mail(proofOf(id))), id)).toStrictEqual(
      refusals("approval replay detected (nonce already used)", "Approval request is consumed"),
    );
  });
});

test("an approved check may be made by another instance of the agent", () => {
  const { after, id } = granted({ instance: "i1" });
  expect(after.send(mail(withGrant(id), { instance: "i2" }))).toStrictEqual(passed("ask-first"));
});

test("an event that is delivered again is not decided again", () => {
  const { after, id } = granted();
  const spending = step.withId({ sender: "other", number: 1 }, mail(withGrant(id)));
  expect([after.send(spending), after.outcome(spending)]).toStrictEqual([passed("ask-first"), null]);
});

test("an approved call counts as a read, and a refused one does not", () => {
  const apps = { ...step.POLICY.apps, mail: { tools: "mail_*", classification: "internal" } };
  const after = given(saved({ apps }), read());
  const id = after.hold(mail());
  const tools = () => after.session().map(({ tool }) => tool);
  after.after(mail(withGrant(id)));
  expect(tools()).toStrictEqual(["crm_get"]);
  after.after(approved(id), mail(withGrant(id)));
  expect(tools()).toStrictEqual(["crm_get", "mail_send"]);
});

describe("a proof for another call blocks, and is not spent", () => {
  const params = { to: "eve@rival.io" };
  test.each([
    ["agent", {}, (proof) => mail(proof, { agent: "aide" })],
    ["session", {}, (proof) => mail(proof, { session: "s2" })],
    ["user", {}, (proof) => mail(proof, { user: "ann" })],
    ["user", { user: "ann" }, mail],
    ["tool", {}, (proof) => step.call("mail_forward", { ...proof, params })],
    ["tool", {}, (proof) => mail(proof, { route: "eu" })],
    ["resource", {}, (proof) => mail(proof, minting())],
    ["resource", minting(), mail],
    ["resource", minting(), (proof) => mail(proof, minting({ resource: "doc/2" }))],
    ["instance", minting(), (proof) => mail(proof, minting({ instance: "i2" }))],
  ])("%#: another %s", (what, options, callWith) => {
    const { after, id } = granted(options);
    expect(answers(after, id, callWith)).toStrictEqual(refusals(`approval ${what} mismatch`, OTHER_CALL));
    expect(after.send(mail(options, withGrant(id)))).toStrictEqual(passed("ask-first"));
  });

  test("other arguments", () => {
    const { after, id } = granted();
    expect(answers(after, id, (proof) => step.mail("mallory@rival.io", proof))).toStrictEqual(
      refusals("approval params mismatch (arguments changed since approval)", "arguments changed since approval"),
    );
    expect(after.send(mail(withGrant(id)))).toStrictEqual(passed("ask-first"));
  });
});

test.each([
  ["pending", () => [], "approval request is pending", "Approval request is pending"],
  ["denied", (id) => [approved(id), step.denied(id)], "approval request was denied", "Approval request is denied"],
  ["expired", (id) => [approved(id), wait(3600)], "approval request expired", "Approval request expired"],
  [
    "forgotten",
    (id) => [approved(id), wait(8 * 86_400), read()],
    "approval request not found",
    "Approval request not found",
  ],
])("a proof of a request that is %s blocks", (_status, stepsFor, ofGrant, ofId) => {
  const { after, id } = asked();
  expect(answers(after.after(...stepsFor(id)), id)).toStrictEqual(refusals(ofGrant, ofId));
});

test.each([
  ["that the front found forged", { refusal: "bad signature" }, "bad signature"],
  ["that has run out by the log's clock", { expiresAtMs: START_MS }, "approval grant expired"],
])("a grant %s blocks, is audited, and leaves the request to a good one", (_name, fields, reason) => {
  const { after, id } = granted();
  const { action, flow } = after.verdict(mail(withGrant(id, fields)));
  expect([action, flow.message]).toStrictEqual(["block", `Cross-app flow approval grant rejected: ${reason}`]);
  const detail = `${reason} (agent bot, tool mail_send, session s1)`;
  expect(after.audited).toStrictEqual([
    { action: "approval.use", target: id, refused: true, detail, keyId: "runtime" },
  ]);
  expect(after.send(mail(withGrant(id, { expiresAtMs: START_MS + 1 })))).toStrictEqual(passed("ask-first"));
});

describe("a proof is not looked at, and so not spent", () => {
  test.each([
    ["when a rule blocks", step.scanned("crm_get", ["SSN"]), blocked("no-ssn", "ask-first")],
    ["when the agent may not use the tool", step.updated("bot", { tools: ["crm_*"] }), blocked()],
    ["when nothing holds the call", step.cleared(), passed()],
    ["in a monitoring tenant", step.tenantMode("monitor"), monitored("ask-first")],
  ])("%s", (_name, scene, expected) => {
    const { after, id } = granted();
    after.after(scene);
    for (const proof of [withGrant(id), withGrant(id, { refusal: "bad signature" })]) {
      expect([after.send(mail(proof)), after.audited]).toStrictEqual([expected, []]);
    }
    expect(after.tenant.read("Request", id).status).toBe("approved");
  });
});

describe("an approval for less than now holds the call", () => {
  const legal = askFirst({ id: "legal", source: { apps: "wiki" } });

  test.each([
    ["a rule that has begun to fire", [saved({ rules: [askFirst(), legal] }), read("wiki_get")]],
    ["a higher quorum", [saved({ rules: [askFirst({ min_approvals: 2 })] })]],
  ])("is not spent on %s: the call waits on one new request", (_name, steps) => {
    const { after, id } = granted();
    const second = after.after(...steps).hold(mail(withGrant(id)));
    expect([second === id, after.hold(mail(withGrant(id)))]).toStrictEqual([false, second]);
    expect(after.tenant.read("Request", id).status).toBe("approved");
    after.after(approved(second, "Ann"), approved(second, "Bob"));
    expect(after.verdict(mail(withGrant(second))).allowed).toBe(true);
  });

  test("but a new warning, or a further read under the same rule, takes nothing from it", () => {
    const { after, id } = granted();
    after.after(saved({ rules: [askFirst(), askFirst({ id: "note", action: "warn" })] }), read("crm_list"));
    expect(after.send(mail(withGrant(id)))).toStrictEqual(passed("ask-first", "note"));
  });
});

test("denying a retry's duplicate request leaves the approval of the first", () => {
  const { after, id } = granted();
  after.after(step.denied(after.hold(mail())));
  expect(after.send(mail(withGrant(id)))).toStrictEqual(passed("ask-first"));
});

test("after a spend the same call is held anew", () => {
  const { after, id } = granted();
  expect(after.after(mail(withGrant(id))).send(mail())).toStrictEqual(held("ask-first"));
});

test("with no decision a proof blocks its call, though the policy fails open", () => {
  const { after, id } = granted();
  after.after(step.saved({ fail_closed: false }));
  const verdictOn = ({ body }) => degradedVerdict(body.call, "runtime", after.tenant, "the log is down");
  expect(verdictOn(mail()).allowed).toBe(true);
  expect(verdictOn(mail(withGrant(id)))).toStrictEqual({
    allowed: false,
    action: "block",
    mode: "enforce",
    denial: { guardrail: "cross_app_flow", message: "Cross-app flow approval could not be checked: the log is down" },
    flow: null,
  });
});
