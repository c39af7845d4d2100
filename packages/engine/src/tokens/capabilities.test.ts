import { describe, expect, test } from "vitest";
import { stateLimits } from "../limits.ts";
import { given, givenNoPolicy, rejected, START_MS } from "../testing/driver.ts";
import * as step from "../testing/steps.ts";

const { askFirst, byKey, capabilityRevoked, minting, presented, read, saved, wait } = step;
const mail = (options) => step.mail(undefined, minting(options));
const publish = (options) => step.publish(minting(options));
const REPLAY = "cap replay detected (nonce already used)";

const refusal = (after, id, fields) => after.outcome(presented(id, fields)).refusal;

/** The rules that refuse the capability, or null if it is valid. */
function refusingRules(after, id) {
  const { refusal, flow } = after.outcome(presented(id));
  if (refusal === null) return null;
  expect(refusal).toBe(flow.message);
  return flow.violations.map(({ ruleId }) => ruleId);
}

test("an allowed mint gives a capability that is valid once", () => {
  const after = given();
  const call = publish();
  const { id, expiresAtMs } = after.outcome(call).capability;
  expect([id, expiresAtMs]).toStrictEqual([expect.stringMatching(/^cap_[0-9a-f]{10}$/), START_MS + 30_000]);
  expect([refusal(after, id), after.audited]).toStrictEqual([null, []]);
  expect(after.tenant.read("Capability", id).arguments).toBe(null);
  const { use } = call.body.call;
  expect(after.outcome(presented(id))).toStrictEqual({
    kind: "CapabilityJudged",
    id,
    use,
    refusal: REPLAY,
    flow: null,
  });
  expect(after.audited).toStrictEqual([
    { action: "capability.use", target: id, refused: true, detail: REPLAY, keyId: null },
  ]);
});

test("a warning mints, and a hold, a block or a plain check does not", () => {
  const after = given(read());
  const outcomes = [step.call("chat_post", minting()), mail(), publish(), read()].map((call) => after.outcome(call));
  expect(outcomes.map(({ verdict, capability }) => [verdict.action, capability !== null])).toStrictEqual([
    ["warn", true],
    ["pending_confirmation", false],
    ["block", false],
    ["pass", false],
  ]);
  expect(refusal(after, outcomes[0].capability.id)).toBe(null);
});

test("a capability runs out at its time, and means nothing to another tenant", () => {
  const after = given(step.inTenant("rival", step.created()));
  const [first, second] = [after.mint(publish()), after.mint(publish())];
  expect(after.outcome(step.inTenant("rival", presented(first))).refusal).toBe("cap expired");
  expect(refusal(after.after(wait(29.999)), first)).toBe(null);
  expect(refusal(after.after(wait(0.001)), second)).toBe("cap expired");
});

test("the front's refusal is audited, and spends nothing", () => {
  const after = given();
  const id = after.mint(publish());
  expect(refusal(after, id, { refusal: "cap tool mismatch" })).toBe("cap tool mismatch");
  expect(after.audited.map(({ detail }) => detail)).toStrictEqual(["cap tool mismatch"]);
  expect(refusal(after, id)).toBe(null);
});

describe("a capability is judged again", () => {
  test.each([
    ["a block", publish(), read(), ["no-publishing"]],
    ["a hold", mail(), read(), ["ask-first"]],
    [
      "its principal's read",
      publish({ user: "ann" }),
      read("crm_get", { user: "ann", session: "s2" }),
      ["no-publishing"],
    ],
    ["a read that no rule minds", publish(), read("wiki_get"), null],
    ["another session's read", publish(), read("crm_get", { session: "s2" }), null],
  ])("after %s", (_name, call, since, rules) => {
    const after = given();
    const id = after.mint(call);
    expect(refusingRules(after.after(since), id)).toStrictEqual(rules);
  });

  test("and is not spent by a refusal, which opens no request", () => {
    const after = given();
    const id = after.mint(mail());
    expect(after.after(read()).outcome(presented(id)).flow.request).toBe(null);
    expect(refusingRules(after.after(step.cleared()), id)).toBe(null);
  });

  test.each([
    ["arguments", { param: "to", equals: "cfo@acme.com" }],
    ["resource", { param: "$resource", equals: "doc/1" }],
  ])("with its %s, under a policy saved since", (_name, test) => {
    const after = given(read());
    const id = after.mint(
      step.mail("cfo@acme.com", minting({ assessment: { policyVersion: 1, exposure: "internal" } })),
    );
    after.after(saved({ exposure_rules: [{ apps: "mail", exposure: "public", ...test }] }));
    expect(refusingRules(after, id)).toStrictEqual(["no-publishing"]);
  });

  test("by a first policy, and not once flow control is off", () => {
    const after = givenNoPolicy(read());
    const id = after.mint(publish());
    expect(refusingRules(after.after(saved()), id)).toStrictEqual(["no-publishing"]);
    expect(refusal(after, id, { flowControlOff: true })).toBe(null);
  });

  test("by the registry", () => {
    const after = given();
    const id = after.mint(publish());
    expect(refusal(after.after(step.updated("bot", { status: "disabled" })), id)).toBe("Agent 'bot' is disabled");
  });

  test("in the role that it was minted in", () => {
    const allowing = (tools) => step.updated("bot", { rolePermissions: [{ role: "editor", tools }] });
    const after = given(allowing(["web_*"]));
    const [first, second] = [after.mint(publish({ role: "editor" })), after.mint(publish({ role: "editor" }))];
    expect(refusal(after, first)).toBe(null);
    expect(refusal(after.after(allowing(["crm_*"])), second)).toBe(
      "Role 'editor' is not allowed to use tool 'web_post'",
    );
  });

  test("and refused under a policy that this release cannot read", () => {
    const after = given();
    const id = after.mint(publish());
    after.after(step.event("PolicySaved", { document: '{"rulez":[]}', restoredFrom: null, ifVersion: null }));
    expect(refusal(after, id)).toMatch(/^Cross-app flow policy is stored but invalid: policy: unknown field 'rulez'/);
  });

  test("in a monitoring tenant, which refuses only what is spent or revoked", () => {
    const after = given(step.tenantMode("monitor"), step.tokenRequested(), read());
    const [first, second] = [after.mint(publish()), after.mint(publish())];
    const { refusal: none, flow } = after.outcome(presented(first));
    expect([none, flow.effect, refusal(after, first)]).toStrictEqual([null, "block", REPLAY]);
    expect(refusal(after.after(step.instanceRevoked()), second)).toBe(
      "cap revoked: Agent instance 'i1' has been revoked",
    );
  });
});

describe("a capability for a tool that reads what it may not send", () => {
  const rules = [{ id: "no-export", source: { apps: "crm" }, destination: { tools: "crm_export" } }];
  const exporting = (options) => step.call("crm_export", minting({ user: "ann", ...options }));

  test("is not judged against its own read", () => {
    const after = given(saved({ rules }));
    expect(refusingRules(after, after.mint(exporting()))).toBe(null);
  });

  test("is judged against an earlier read that its own stands in for", () => {
    const after = givenNoPolicy(exporting());
    const id = after.mint(exporting());
    expect(refusingRules(after.after(saved({ rules })), id)).toStrictEqual(["no-export"]);
  });
});

test("a capability is judged against the merged reads that its own has joined", () => {
  const after = given(step.scanned("calc", ["custom"]));
  const id = after.mint(publish());
  after.after(...Array.from({ length: stateLimits.factsMax }, (_, index) => read(`calc_${index}`)));
  after.after(saved({ rules: [{ id: "new", source: { tags: "custom" }, destination: { exposure: "public" } }] }));
  expect(refusingRules(after, id)).toStrictEqual(["new"]);
});

describe("a capability that people approved", () => {
  test.each([
    ["nothing", [], null],
    ["a further read under the same rule", [read("crm_list")], null],
    ["a block", [step.scanned("crm_get", ["SSN"])], ["no-ssn", "ask-first"]],
    ["a further rule", [saved({ rules: [askFirst(), askFirst({ id: "legal" })] })], ["ask-first", "legal"]],
    ["a higher quorum", [saved({ rules: [askFirst({ min_approvals: 2 })] })], ["ask-first"]],
  ])("after %s", (_name, since, rules) => {
    const after = given(read());
    const request = after.hold(mail());
    const id = after.after(step.approved(request)).mint(mail(step.withGrant(request)));
    expect(refusingRules(after.after(...since), id)).toStrictEqual(rules);
  });

  test("is not one that a monitoring tenant let through", () => {
    const after = given(read(), step.tenantMode("monitor"));
    const id = after.mint(mail());
    expect(refusingRules(after.after(step.tenantMode("enforce")), id)).toStrictEqual(["ask-first"]);
  });
});

describe("a capability whose arguments are too large to keep", () => {
  const params = { to: "eve@rival.io", body: "x".repeat(stateLimits.capabilityArgumentsBytesMax) };
  const large = (assessment) => step.call("mail_send", minting({ params, assessment }));

  test.each([
    ["knew the policy", { policyVersion: 2, exposure: "external" }],
    ["knew an older policy", { policyVersion: 1, exposure: "internal" }],
    ["knew of no policy", null],
  ])("is judged by its exposure at the mint, where the front %s", (_name, assessment) => {
    const after = given(saved());
    const [first, second] = [after.mint(large(assessment)), after.mint(large(assessment))];
    expect(after.tenant.read("Capability", first).arguments).toBe(null);
    expect(refusal(after, first)).toBe(null);
    expect(refusingRules(after.after(read()), second)).toStrictEqual(["ask-first"]);
  });

  test("is refused once the policy changes", () => {
    const after = given();
    const id = after.mint(large({ policyVersion: 1, exposure: "external" }));
    expect(refusal(after.after(saved()), id)).toBe("the policy has changed since this cap was minted: mint it again");
  });
});

describe("revoking", () => {
  test("a capability ends it, and no other", () => {
    const after = given();
    const [id, other] = [after.mint(publish()), after.mint(publish())];
    expect(after.after(capabilityRevoked(id, "leaked")).audited).toStrictEqual([
      { action: "capability.revoke", target: id, refused: false, detail: "leaked", keyId: "admin" },
    ]);
    expect(after.outcome(capabilityRevoked(id))).toStrictEqual({ kind: "NothingChanged" });
    expect([refusal(after, id), refusal(after, other)]).toStrictEqual(["cap revoked", null]);
  });

  test("is rejected for one that is unknown, spent or another agent's", () => {
    const after = given(step.issued("bound", "runtime", "aide"));
    const id = after.mint(publish());
    expect(after.outcome(byKey("bound", capabilityRevoked(id)))).toStrictEqual(
      rejected("forbidden", "This key is for agent 'aide', not 'bot'"),
    );
    after.after(presented(id));
    expect([id, "cap_0"].map((each) => after.outcome(capabilityRevoked(each)))).toStrictEqual([
      rejected("conflict", `Capability '${id}' has already been used`),
      rejected("not_found", "Capability 'cap_0' is not known, or has expired"),
    ]);
  });

  test("the key that asked for the token ends its capabilities", () => {
    const after = given(step.issued("harness", "harness"));
    const id = after.mint(publish({ tokenKeyId: "harness" }));
    expect(refusal(after.after(step.revoked("harness")), id)).toBe(
      "cap revoked: The key that issued the agent token has been revoked",
    );
  });
});
