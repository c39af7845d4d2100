import { InvalidArgumentError } from "@commander-js/extra-typings";
import { validatePolicy } from "@headgate/policy";
import { cautionsOf } from "@headgate/replay/wording";
import { expect, test } from "vitest";
import starter from "../../../../policies/starter.json" with { type: "json" };
import { applyGate, parseFailOn } from "./gate.ts";
import { call, MORNING, reportOf, START } from "./testing/reports.ts";

const morning = reportOf(MORNING);
const gate = (text, report = morning) => applyGate(report, parseFailOn(text));

test("without limits there is no gate, even over no calls", () => {
  expect(applyGate(reportOf([]), [])).toBe(null);
});

test("a bare name allows none, and every limit that is exceeded is named", () => {
  expect(gate("newly-allowed,newly-warned,changed=2,newly-held=10%")).toStrictEqual({
    hasFailed: true,
    summary: "The gate failed:",
    details: [
      "newly-allowed is 1, over the limit of 0",
      "changed is 3, over the limit of 2",
      "newly-held is 1 of 8 calls (12.5%), over the limit of 10%",
    ],
  });
});

test.each([
  ["newly-blocked", 11],
  ["newly-held", 12],
  ["newly-allowed", 13],
  ["newly-warned", 14],
  ["no-longer-warned", 15],
  ["loosened", 18],
  ["changed", 65],
  ["unjudged", 16],
  ["approvals-per-day", 17],
  ["rules-never-fired", 2],
  ["unmatched-tools", 1],
])("%s may reach its limit of %i, and not pass it", (name, value) => {
  const report = {
    ...morning,
    ...{ calls: 100, changed: 65, unjudged: 16, newly_blocked: 11, newly_held: 12, newly_allowed: 13 },
    ...{ newly_warned: 14, no_longer_warned: 15, loosened: 18 },
    approvals: { days: 2, before: { requests: 2, per_day: 1 }, after: { requests: 34, per_day: 17 } },
  };
  expect(gate(`${name}=${value}`, report).hasFailed).toBe(false);
  expect(gate(`${name}=${value - 1}`, report).details).toStrictEqual([
    `${name} is ${value}, over the limit of ${value - 1}`,
  ]);
});

test("a share that is exactly at its limit passes, whatever floating point makes of it", () => {
  const fails = (changed) => gate("changed=0.57%", { ...morning, calls: 10_000, changed }).hasFailed;
  expect([fails(57), fails(58)]).toStrictEqual([false, true]);
});

test("a share is of the judged calls, and that of the unjudged ones is of all", () => {
  const report = { ...morning, calls: 100, unjudged: 90, newly_blocked: 2 };
  expect(gate("newly-blocked=20%,unjudged=90%", report).hasFailed).toBe(false);
  expect(gate("newly-blocked=5%,unjudged=89%", report).details).toStrictEqual([
    "newly-blocked is 2 of 10 judged calls (20%), over the limit of 5%",
    "unjudged is 90 of 100 calls (90%), over the limit of 89%",
  ]);
});

const BLOCKING = "confidential-to-public";
const starterWith = (fields) => validatePolicy({ ...starter, ...fields }).policy;
const rules = {
  deleted: starter.rules.filter(({ id }) => id !== BLOCKING),
  holding: starter.rules.map((rule) => (rule.id === BLOCKING ? { ...rule, action: "require_approval" } : rule)),
};

/** A read and a publication, under the starter policy in this mode. */
function leakUnder(mode) {
  const found = { action: mode === "enforce" ? "block" : "monitor", rules: [BLOCKING] };
  const calls = [MORNING[0], { ...MORNING[1], ...found }].map((line) => ({ ...line, policy_version: 1 }));
  return [{ type: "policy", version: 1, policy: { ...starter, mode } }, ...calls];
}

const failing = (report) =>
  ["newly-allowed=5", "loosened=5", "changed=5", "newly-blocked=5"].filter((limit) => gate(limit, report).hasFailed);

test("a candidate that turns enforcement off does not pass for being replayed with --enforce", () => {
  const report = reportOf(leakUnder("enforce"));
  const said =
    "Saving the candidate turns enforcement off: it is in monitor mode, which --enforce hides, and an enforcing policy judged 2 calls.";
  expect([report.changed, failing(report)]).toStrictEqual([0, ["newly-allowed=5", "loosened=5", "changed=5"]]);
  expect(gate("newly-allowed,changed", report).details).toStrictEqual([said]);
  expect(gate("newly-blocked", report).details).toStrictEqual([said]);
});

test("a rule that is deleted or weakened after a monitored history fails the gate, which names --baseline", () => {
  const under = (fields) => reportOf(leakUnder("monitor"), { policy: starterWith(fields) });
  expect([{}, { rules: rules.deleted }, { rules: rules.holding }].map(under).map(failing)).toStrictEqual([
    [],
    ["newly-allowed=5", "loosened=5", "changed=5"],
    ["loosened=5", "changed=5"],
  ]);
  expect(gate("newly-allowed", under({ rules: rules.deleted })).details).toStrictEqual([
    "The candidate would not stop 1 call that only a monitor mode let through. To count them, replay with --enforce, and with the policy in force as --baseline.",
  ]);
});

test("a block that becomes an approval is loosened, and an allow that becomes one is not", () => {
  const report = reportOf(leakUnder("enforce"), { policy: starterWith({ mode: "enforce", rules: rules.holding }) });
  expect(gate("newly-allowed,loosened", report).details).toStrictEqual(["loosened is 1, over the limit of 0"]);
  expect(cautionsOf(report)).toStrictEqual(["Of the newly held, 1 call had been blocked."]);
  expect([morning.newly_allowed, morning.newly_held, morning.loosened]).toStrictEqual([1, 1, 1]);
});

test("a pass with no candidate says so", () => {
  expect(gate("changed", reportOf(leakUnder("enforce"), { policy: null })).summary).toBe(
    "The gate passed: no limit is exceeded over 2 calls. There was no candidate: give one with --policy.",
  );
});

test("one approval in a year is still more than none a day", () => {
  const year = reportOf([...MORNING, call("coder", "s4", "jira_search", { at: START + 365 * 86_400 })]);
  expect(gate("approvals-per-day", year).details).toStrictEqual(["approvals-per-day is 0.003, over the limit of 0"]);
});

test("a gate that has checked nothing fails", () => {
  const unjudged = reportOf([call("coder", "s1", "jira_search", { degraded: true })]);
  expect([gate("changed=100%", reportOf([])), gate("changed=100%", unjudged)]).toStrictEqual([
    { hasFailed: true, summary: "The gate failed: there were no calls, so it has checked nothing.", details: [] },
    { hasFailed: true, summary: "The gate failed: no call could be judged, so it has checked nothing.", details: [] },
  ]);
});

test("a pass says what it could not see", () => {
  const lines = [...MORNING.slice(0, 2), call("coder", "s1", "jira_search", { degraded: true })];
  expect(gate("newly-blocked", reportOf(lines, { isEnforced: false }))).toStrictEqual({
    hasFailed: false,
    summary: "The gate passed: no limit is exceeded over 2 calls.",
    details: [
      "Monitor mode lets through 1 call that a rule would stop.",
      "1 call could not be judged, and kept the recorded answer.",
    ],
  });
});

test("limits as people type them, in one option or two, are the same limits", () => {
  const clean = parseFailOn("newly-allowed,newly-held=0.5%");
  expect(parseFailOn(" Newly_Allowed , newly_held = .5 %,")).toStrictEqual(clean);
  expect(parseFailOn("newly-held=0.5%", parseFailOn("newly-allowed"))).toStrictEqual(clean);
});

const NAMES =
  "newly-blocked, newly-held, newly-allowed, newly-warned, no-longer-warned, loosened, changed, engine-changed, unjudged, approvals-per-day, rules-never-fired, unmatched-tools";
const CALLS = "changed takes a whole number or a share of the calls up to 100%, such as changed=10 or changed=2%.";

test.each([
  ["", "Name a limit, such as newly-allowed or newly-blocked=10."],
  ["newly-alowed", `"newly-alowed" is not one of ${NAMES}.`],
  ["constructor", `"constructor" is not one of ${NAMES}.`],
  ["changed=1,000", `"000" is not one of ${NAMES}.`],
  ...["", "-1", "1.5", "ten", "1e3", "101%", "%", "1=2"].map((value) => [`changed=${value}`, CALLS]),
  ["unmatched-tools=2%", "unmatched-tools takes a whole number, such as unmatched-tools=3."],
  ["approvals-per-day=2%", "approvals-per-day takes a number, such as approvals-per-day=50."],
])("%j is refused", (text, message) => {
  expect(() => parseFailOn(text)).toThrow(new InvalidArgumentError(message));
});
