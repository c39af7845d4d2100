import { expect, test } from "vitest";
import { policyInForce, policySlot } from "../state/index.ts";
import { given, givenNoPolicy, START_MS } from "../testing/driver.ts";
import { deleted, event, read, saved, wait } from "../testing/steps.ts";

test("a save, a deletion and a rollback each make a version", () => {
  const after = givenNoPolicy(wait(1));
  const entries = [saved(), deleted(), saved({}, 1)].map((step) => after.outcome(step).entry);
  expect(entries.map(({ action, target, detail }) => [action, target, detail])).toStrictEqual([
    ["policy.save", "version 1", ""],
    ["policy.delete", "version 2", ""],
    ["policy.rollback", "version 3", "restores version 1"],
  ]);
  const { document } = saved().body;
  const common = { kind: "PolicyVersion", savedAtMs: START_MS + 1000, keyId: "admin" };
  expect([1, 2, 3].map((version) => after.tenant.read("PolicyVersion", policySlot(version)))).toStrictEqual([
    { ...common, version: 1, document, restoredFrom: null },
    { ...common, version: 2, document: null, restoredFrom: null },
    { ...common, version: 3, document, restoredFrom: 1 },
  ]);
});

test("a decision names the version in force when its event arrived", () => {
  const after = givenNoPolicy();
  const steps = [read(), saved(), read(), deleted(), read()];
  expect(steps.map((step) => after.rule(step).policyVersion)).toStrictEqual([0, 0, 1, 1, 2]);
});

test("deleting no policy makes no version", () => {
  expect(givenNoPolicy().outcome(deleted())).toStrictEqual({ kind: "NothingChanged" });
  const after = given(deleted());
  expect(after.outcome(deleted())).toStrictEqual({ kind: "NothingChanged" });
  expect(policyInForce(after.tenant)).toStrictEqual({ version: 2, saved: null, active: null, errors: [] });
});

test("the newest 1,000 versions are kept", () => {
  const after = given(
    ...Array(1000).fill(event("PolicySaved", { document: "{}", restoredFrom: null, ifVersion: null })),
  );
  const stored = (version) => after.tenant.read("PolicyVersion", policySlot(version)).version;
  expect([1, 2, 1000, 1001].map(stored)).toStrictEqual([1001, 2, 1000, 1001]);
});
