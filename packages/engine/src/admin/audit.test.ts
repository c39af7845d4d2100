import { expect, test } from "vitest";
import { given, START_MS } from "../testing/driver.ts";
import { byKey, cleared, event, issued, registered, removed, revoked, tenantMode, updated } from "../testing/steps.ts";

const refusal = byKey(
  "runtime",
  event("ActionRefused", { action: "policy.save", target: "/", reason: "not an admin" }),
);

test.each([
  [cleared("s1"), { action: "session.clear", target: "s1" }],
  [registered("aide"), { action: "agent.register", target: "aide" }],
  [updated("bot", { name: "B" }), { action: "agent.update", target: "bot" }],
  [removed("bot"), { action: "agent.remove", target: "bot" }],
  [issued("k", "harness"), { action: "key.create", target: "k", detail: "harness" }],
  [revoked("runtime"), { action: "key.revoke", target: "runtime" }],
  [tenantMode("monitor"), { action: "tenant.mode", target: "acme", detail: "monitor" }],
  [byKey(null, cleared("s1")), { action: "session.clear", target: "s1", keyId: null, keyName: null, keyScope: null }],
])("action %# is audited with who did it", (step, fields) => {
  const after = given();
  const actor = { keyId: "admin", keyName: "admin key", keyScope: "admin" };
  const entry = { sequence: 4, atMs: START_MS, refused: false, detail: "", ...actor, ...fields };
  expect(after.outcome(step).entry).toStrictEqual(entry);
  expect(after.tenant.read("AuditEntry", "actionsDone/3")).toStrictEqual({ kind: "AuditEntry", ...entry });
});

test("a refusal is audited with the scope of the key that tried", () => {
  expect(given().outcome(refusal).entry).toStrictEqual({
    sequence: 4,
    atMs: START_MS,
    action: "policy.save",
    target: "/",
    refused: true,
    detail: "not an admin",
    keyId: "runtime",
    keyName: "runtime key",
    keyScope: "runtime",
  });
});

test("a flood of refusals pushes out only refusals", () => {
  const after = given(...Array(10_001).fill(refusal));
  expect(after.tenant.read("AuditEntry", "actionsRefused/0").sequence).toBe(10_004);
  expect(after.tenant.read("AuditEntry", "actionsDone/0").action).toBe("tenant.create");
});
