import { describe, expect, test } from "vitest";
import { degradedVerdict } from "../state/index.ts";
import { assessed, blocked, brief, fact, given, givenNoPolicy, held, passed } from "../testing/driver.ts";
import { call, degraded, event, mail, publish, read, saved, tenantMode, withId } from "../testing/steps.ts";

const LOST = { sender: "lost", number: 1 };

describe("a front that gets no decision", () => {
  function answer(driver, { key, body }) {
    const { action, denial, flow } = degradedVerdict(
      assessed(body.call, driver.tenant),
      key,
      driver.tenant,
      "timed out",
    );
    return [action, denial?.message ?? flow?.message];
  }

  test("allows if the policy fails open, and says that it did not judge", () => {
    expect(answer(given(saved({ fail_closed: false }), read()), publish())).toStrictEqual([
      "pass",
      "Cross-app flow not evaluated: timed out",
    ]);
  });

  test("by default, blocks what a rule or a record concerns", () => {
    const after = given();
    const message = "Cross-app flow state unavailable and the policy is fail-closed: timed out";
    expect(answer(after, publish())).toStrictEqual(["block", message]);
    expect(answer(after, read())).toStrictEqual(["block", message]);
    expect(answer(after, call("calc"))).toStrictEqual(["pass", undefined]);
    expect(answer(after, publish({ flowControlOff: true }))).toStrictEqual(["pass", undefined]);
    expect(answer(after.after(tenantMode("monitor")), publish())).toStrictEqual(["monitor", message]);
  });

  test("still refuses an unknown agent", () => {
    expect(answer(given(), call("calc", { agent: "rejection" }))).toStrictEqual([
      "block",
      "Unknown agent key: rejection",
    ]);
  });
});

describe("a degraded answer", () => {
  test("records the read, and the call gets no verdict when it turns up", () => {
    const after = given();
    expect(after.outcome(degraded(read(), LOST, true))).toStrictEqual({
      kind: "DegradedAnswerRecorded",
      use: read().body.call.use,
      role: null,
      supersedes: LOST,
      allowed: true,
      reason: "the log is down",
      verdict: { allowed: true, action: "pass", mode: "enforce", denial: null, flow: null },
    });
    expect(after.outcome(withId(LOST, read()))).toBeNull();
    expect(after.send(publish())).toStrictEqual(blocked("no-publishing"));
  });

  test("supersedes a block that the agent never heard", () => {
    const after = given(saved({ rules: [{ id: "r", source: { apps: "wiki" }, destination: { apps: "crm" } }] }));
    expect(after.after(read("wiki_get")).send(withId(LOST, read()))).toStrictEqual(blocked("r"));
    after.after(degraded(read(), LOST, true));
    expect(after.session()).toStrictEqual([fact("wiki_get", "internal"), fact("crm_get", "confidential")]);
  });

  test("that allowed a forbidden call says what the rules would have done, and opens no request", () => {
    const after = given(read());
    expect(brief(after.verdict(degraded(publish(), LOST, true)))).toStrictEqual(blocked("no-publishing"));
    const verdict = after.verdict(degraded(mail(), { ...LOST, number: 2 }, true));
    expect([brief(verdict), verdict.flow.request]).toStrictEqual([held("ask-first"), null]);
  });

  test("that was assessed under an earlier policy is recorded by the riskier reading", () => {
    const resources = [{ tools: "wiki_get", when: { param: "page", equals: "pay" }, classification: "restricted" }];
    const after = given();
    const step = read("wiki_get", { params: { page: "lunch" } });
    step.body.call = assessed(step.body.call, after.tenant);
    after.after(saved({ resources }), degraded(step, LOST, true));
    expect(after.session()).toStrictEqual([fact("wiki_get", "restricted")]);
  });

  test("that blocked reads nothing, even when the call turns up", () => {
    expect(given(degraded(read(), LOST, false), withId(LOST, read())).session()).toStrictEqual([]);
  });
});

describe("the front's assessment", () => {
  test("names the exposure and the policy version that gave it", () => {
    const assessIn = ({ tenant }) => assessed(mail().body.call, tenant).assessment;
    expect(assessIn(given(saved()))).toStrictEqual({ policyVersion: 2, exposure: "external", findings: null });
    expect(assessIn(givenNoPolicy())).toBeNull();
  });

  test("stands in for the arguments under that version only", () => {
    const step = mail("eve@rival.io", { assessment: { policyVersion: 1, exposure: "internal" } });
    const after = given(read());
    expect(after.send(step)).toStrictEqual(passed());
    expect(after.after(saved()).send(step)).toStrictEqual(held("ask-first"));
  });

  test.each([null, { policyVersion: 1, exposure: "internal", findings: null }])(
    "is asked for again if it is %j, and the call changes nothing meanwhile",
    (assessment) => {
      const { outcome, changes } = given(read(), saved()).rule({
        ...mail("eve@rival.io", { assessment }),
        isSentOnce: true,
      });
      expect(outcome).toStrictEqual({ kind: "AssessmentNeeded", swaps: [], capability: null });
      expect(changes.map(({ change }) => change.kind)).toStrictEqual(["EventSeen"]);
    },
  );
});

test("a call that the decider reaches after its deadline gets no verdict, reads nothing and opens no request", () => {
  const after = given(read());
  for (const step of [mail(), read("wiki_get")]) {
    const { outcome, changes } = after.rule({ ...step, isPastDeadline: true });
    expect(outcome).toStrictEqual({ kind: "CallExpired" });
    expect(changes.map(({ change }) => change.kind)).toStrictEqual(["EventSeen"]);
  }
});

test("a stored policy that this release cannot read blocks every call, until it is replaced", () => {
  const after = given(event("PolicySaved", { document: '{"mode":"audit"}', restoredFrom: null, ifVersion: null }));
  const { allowed, denial } = after.verdict(call("calc"));
  expect([allowed, denial.guardrail]).toStrictEqual([false, "cross_app_flow"]);
  expect(denial.message).toMatch(/^Cross-app flow policy is stored but invalid: mode: must be one of/);
  expect(after.send(call("calc", { flowControlOff: true }))).toStrictEqual(passed());
  expect(after.after(saved()).send(call("calc"))).toStrictEqual(passed());
});
