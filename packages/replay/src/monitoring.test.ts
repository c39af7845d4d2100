import { describe, expect, test } from "vitest";
import {
  approved,
  given,
  givenNoPolicy,
  mail,
  naming,
  POLICY,
  policyWith,
  publish,
  read,
  reportOf,
  saved,
  tenantMode,
  unknownsIn,
} from "./testing/replaying.ts";

const [noPublishing, ...otherRules] = POLICY.rules;
const publishing = (action) => ({ rules: [{ ...noPublishing, action }, ...otherRules] });
const monitor = { mode: "monitor" };

function hiddenIn(report) {
  return Object.fromEntries(
    Object.entries(unknownsIn(report)).filter(([code]) => /^(enforcement|monitored)_/.test(code)),
  );
}

describe("a candidate in monitor mode, enforced for the replay", () => {
  const question = { policy: policyWith(monitor), isEnforced: true };

  test("changes no answer, and is said to turn enforcement off for the calls that had it", () => {
    const report = reportOf(given(read(), publish(), saved(monitor), read()), question);
    expect([report.changed, hiddenIn(report)]).toStrictEqual([0, { enforcement_off: 2 }]);
  });

  test("turns off that of a baseline too", () => {
    const report = reportOf(givenNoPolicy(read()), { ...question, baseline: policyWith() });
    expect(hiddenIn(report)).toStrictEqual({ enforcement_off: 1 });
  });

  test.each([
    ["no policy", givenNoPolicy()],
    ["a monitoring one", given(saved(monitor))],
    ["a disabled one", given(saved({ enabled: false }))],
  ])("turns nothing off after %s", (_, driver) => {
    expect(hiddenIn(reportOf(driver.after(read(), publish()), question))).toStrictEqual({});
  });
});

describe.each([
  ["a policy's monitor mode", saved(monitor), monitor, null],
  ["a tenant's monitor mode", tenantMode("monitor"), {}, null],
  ["a monitoring baseline", saved({ rules: [] }), monitor, policyWith(monitor)],
])("a block that %s let through", (_, step, mode, baseline) => {
  const driver = given(step, read(), publish());

  test.each([
    ["deletes the rule", { rules: otherRules }, { monitored_now_allowed: 1 }],
    ["only warns", publishing("warn"), { monitored_now_allowed: 1 }],
    ["holds the call", publishing("require_approval"), { monitored_now_held: 1 }],
    ["renames the rule", { rules: [{ ...noPublishing, id: "renamed" }] }, {}],
    ["keeps the rule", {}, {}],
  ])("under a candidate that %s", (_, fields, hidden) => {
    const policy = policyWith({ ...mode, ...fields });
    const reports = [false, !baseline].map((isEnforced) => reportOf(driver, { policy, baseline, isEnforced }));
    expect(reports.map((report) => [report.loosened, hiddenIn(report)])).toStrictEqual([
      [0, hidden],
      [0, hidden],
    ]);
  });
});

test("an enforced baseline counts what a monitor mode hid", () => {
  const question = { baseline: policyWith(monitor), isEnforced: true };
  const under = (fields) => {
    const policy = policyWith({ ...monitor, ...fields });
    const report = reportOf(given(saved(monitor), read(), publish()), { ...question, policy });
    return [report.newly_allowed, report.newly_held, report.loosened, hiddenIn(report)];
  };
  expect(under({ rules: otherRules })).toStrictEqual([1, 0, 1, {}]);
  expect(under(publishing("require_approval"))).toStrictEqual([0, 1, 1, {}]);
});

test("neither an approved call nor a monitored warning was let through by a monitor mode", () => {
  const driver = given(read());
  const request = driver.hold(mail());
  driver.after(
    approved(request),
    mail(undefined, naming(request)),
    saved({ ...monitor, ...publishing("warn") }),
    publish(),
  );
  expect(hiddenIn(reportOf(driver, { policy: policyWith({ rules: [] }) }))).toStrictEqual({});
});
