import { expect, test } from "vitest";
import { Driver, fact, given, passed, rejected, START_MS } from "../testing/driver.ts";
import * as step from "../testing/steps.ts";

const { byKey, created, inTenant, issued, read, revoked, wait } = step;
const REVOKED = rejected("key_revoked", "This API key has been revoked");
const LAST_ADMIN = rejected("conflict", "This is the tenant's last admin key: create another one first");

test("a revoked key is refused from the next event on, and other keys are not", () => {
  const after = given(issued("other", "runtime"), wait(1), revoked("runtime"));
  expect([after.outcome(read()), after.session()]).toStrictEqual([REVOKED, []]);
  expect(after.send(byKey("other", read()))).toStrictEqual(passed());
  expect(after.tenant.read("ApiKey", "runtime").revokedAtMs).toBe(START_MS + 1000);
});

test("a revoked admin key, or one never issued, changes nothing", () => {
  const after = given(issued("old", "admin"), revoked("old"));
  for (const key of ["old", "never-issued"]) {
    for (const change of [step.deleted(), step.cleared(), issued("new", "admin"), step.removed("bot")]) {
      expect(after.outcome(byKey(key, change))).toStrictEqual(REVOKED);
    }
  }
});

test("what an agent was already given counts though its key is revoked", () => {
  const after = given(
    revoked("runtime"),
    step.scanned("crm_get", []),
    step.overdue("calc", { sender: "recorder", number: 1 }),
    step.degraded(read("wiki_get"), { sender: "lost", number: 1 }, true),
  );
  expect(after.session()).toStrictEqual([
    fact("crm_get", "confidential"),
    fact("calc", null, ["unscanned"]),
    fact("wiki_get", "internal"),
  ]);
});

test("a revoked key cannot be issued again, and revoking it again does nothing", () => {
  const after = given(revoked("runtime"));
  expect(after.outcome(issued("runtime", "runtime"))).toStrictEqual(
    rejected("conflict", "Key 'runtime' already exists"),
  );
  expect(after.outcome(revoked("runtime"))).toStrictEqual({ kind: "NothingChanged" });
  expect(after.outcome(revoked("nope"))).toStrictEqual(rejected("not_found", "Key 'nope' not found"));
});

test("the last admin key stays, whatever keys of other scopes there are", () => {
  const after = given(issued("a", "approver"), issued("h", "harness"), issued("r", "runtime"));
  expect(after.outcome(revoked("admin"))).toStrictEqual(LAST_ADMIN);
  after.after(issued("next", "admin"), revoked("admin"));
  expect(after.outcome(byKey("next", revoked("next")))).toStrictEqual(LAST_ADMIN);
});

test("a tenant is created once", () => {
  const after = given();
  const again = created([step.newKey("second", "admin")]);
  expect(after.outcome(again)).toStrictEqual(rejected("conflict", "Tenant 'acme' already exists"));
  expect(after.entity("ApiKey", "second")).toBeUndefined();
});

test("tenants share no key, agent, policy or session", () => {
  const inRival = (each) => inTenant("rival", byKey("theirs", each));
  const after = given(read(), inTenant("rival", created([step.newKey("theirs", "admin")])));
  expect(after.outcome(inTenant("rival", read()))).toStrictEqual(REVOKED);
  expect(after.verdict(inRival(read())).denial.message).toBe("Unknown agent key: bot");
  expect(after.outcome(inRival(step.deleted()))).toStrictEqual({ kind: "NothingChanged" });
  after.after(inRival(step.registered("bot")), inRival(step.saved()));
  expect(after.send(inRival(step.publish()))).toStrictEqual(passed());
  expect(after.after(inRival(step.cleared())).session()).toStrictEqual([fact("crm_get", "confidential")]);
});

test.each([
  ["a key", issued("k", "admin")],
  ["a mode", step.tenantMode("monitor")],
  ["a policy", step.saved()],
  ["an agent", step.registered("bot")],
])("%s for a tenant that does not exist is rejected, and leaves nothing behind", (_name, change) => {
  const driver = new Driver();
  expect(driver.outcome(byKey(null, change))).toStrictEqual(rejected("not_found", "Tenant 'acme' not found"));
  expect([...driver.entities.keys()]).toStrictEqual(["acme/Sender/front"]);
});
