import { expect, test } from "vitest";
import { policyInForce } from "../state/index.ts";
import { blocked, given, passed, rejected, START_MS } from "../testing/driver.ts";
import { deleted, event, publish, read, saved } from "../testing/steps.ts";

const { document } = saved({ rules: [] }).body;
const shadowSet = (isEnforced = false) => event("ShadowSet", { document, isEnforced });
const shadowDeleted = () => event("ShadowSet", { document: null, isEnforced: false });
const promoted = (sequence = null, isForced = false) => event("ShadowPromoted", { sequence, isForced });
const entry = (action, target) => [{ action, target, refused: false, detail: "", keyId: "admin" }];

test("a shadow is stored and audited, and changes no answer", () => {
  const after = given(shadowSet(true));
  expect(after.audited).toStrictEqual(entry("shadow.set", "shadow 4"));
  const shadow = { kind: "Shadow", document, isEnforced: true, sequence: 4, setAtMs: START_MS, policyVersion: 1 };
  expect(after.tenant.read("Shadow")).toStrictEqual(shadow);
  expect(after.after(read()).send(publish())).toStrictEqual(blocked("no-publishing"));
});

test("a deletion names the shadow, and a second one changes nothing", () => {
  const after = given(shadowSet(), shadowDeleted());
  expect(after.audited).toStrictEqual(entry("shadow.delete", "shadow 4"));
  expect(after.outcome(shadowDeleted())).toStrictEqual({ kind: "NothingChanged" });
});

test.each([4, null])("promoting the shadow %s saves it as the next version, once", (sequence) => {
  const after = given(shadowSet(), read(), promoted(sequence));
  expect(after.audited).toStrictEqual(entry("policy.promote", "version 2"));
  expect(after.send(publish())).toStrictEqual(passed());
  expect(after.outcome(promoted(sequence))).toStrictEqual(rejected("not_found", "There is no shadow policy"));
});

test.each([
  ["saved", saved({ mode: "monitor" })],
  ["deleted", deleted()],
])("a policy that was %s after the shadow was set gives way only to force", (_, change) => {
  const after = given(shadowSet(), change);
  expect(after.outcome(promoted(4))).toStrictEqual(
    rejected("conflict", expect.stringMatching(/^The policy has gone from version 1 to 2 since the shadow was set/)),
  );
  expect(after.after(promoted(4, true)).audited).toStrictEqual(entry("policy.promote", "version 3"));
});

test("a shadow that was replaced since its report was read is not promoted", () => {
  const after = given(shadowSet(), shadowSet());
  expect(after.outcome(promoted(4))).toStrictEqual(
    rejected("conflict", "The shadow is now 5, and not 4. Read its report first."),
  );
  expect([after.tenant.read("Shadow").sequence, policyInForce(after.tenant).version]).toStrictEqual([5, 1]);
});
