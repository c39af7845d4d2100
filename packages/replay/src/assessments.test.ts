import { expect, test } from "vitest";
import {
  changesIn,
  given,
  mail,
  POLICY,
  policyWith,
  read,
  reportOf,
  unknownsIn,
  withAssessments,
  withDestroyedKeys,
} from "./testing/replaying.ts";

const BLOCKING = { rules: POLICY.rules.map((rule) => ({ ...rule, action: "block" })) };
const assessed = () => given(read(), mail("eve@rival.io"));

test("a candidate that changes only rules takes the exposure that the front found, and opens no arguments", () => {
  expect(changesIn(reportOf(withDestroyedKeys(assessed()), { policy: policyWith(BLOCKING) }))).toStrictEqual([
    "s1 mail_send newly_blocked",
  ]);
});

test.each([
  ["exposure rules", { exposure_rules: [{ ...POLICY.exposure_rules[0], domain_not_in: ["acme.com", "rival.io"] }] }],
  ["apps", { apps: { ...POLICY.apps, mail: { tools: "email_*" } } }],
])("one that changes its %s works the exposure out again", (_, fields) => {
  expect(changesIn(reportOf(assessed(), { policy: policyWith(fields) }))).toStrictEqual(["s1 mail_send newly_allowed"]);
});

test("so does one that changes the default exposure", () => {
  const report = reportOf(assessed(), { policy: policyWith({ default_exposure: "public" }) });
  expect(changesIn(report)).toStrictEqual(["s1 mail_send newly_blocked"]);
});

test.each([
  ["under the recorded policies", () => assessed(), null],
  [
    "if the front had another version",
    () => withAssessments(assessed(), { policyVersion: 7, exposure: "external" }),
    policyWith(BLOCKING),
  ],
  ["if the engine was another", () => ofAnotherEngine(assessed()), policyWith(BLOCKING)],
])("the arguments are needed %s", (_, past, policy) => {
  expect(unknownsIn(reportOf(withDestroyedKeys(past()), { policy }))).toMatchObject({ unreadable_arguments: 1 });
});

function ofAnotherEngine({ history }) {
  return { history: history.map(({ input, decision }) => ({ input, decision: { ...decision, engineVersion: 0 } })) };
}
