import { expect, test } from "vitest";
import { assessed } from "./testing/origin-histories.ts";
import * as t from "./testing/replaying.ts";

const LOST = { sender: "lost", number: 1 };
const secrets = [{ tools: "file_read", when: { param: "path", matches: "secret" }, classification: "confidential" }];
const stores = {
  disk: { writes: { tools: "file_write", param: "path" }, reads: { tools: "file_open", param: "path" } },
};

/** From the log's entries, and from an export of them. */
function expectExact(driver) {
  const entries = t.entriesOf(driver);
  for (const each of [entries, t.entriesIn(t.exportOf(entries))])
    expect(t.reportOf(each)).toMatchObject({ changed: 0, rules_changed: 0, unjudged: 1 });
}

test("a front's own answer under an older policy is recorded by the riskier reading, as the decider did", () => {
  const driver = t.given();
  const harmless = assessed(driver, "file_read", { params: { path: "/notes" } });
  driver.after(t.saved({ resources: secrets }), t.degraded(harmless, LOST, true));
  expect(driver.send(t.publish())).toStrictEqual(t.blocked("no-publishing"));
  expectExact(driver);
  // A candidate is taken to have been in force all along, so no front had an older one.
  const report = t.reportOf(driver, { policy: t.policyWith({ resources: secrets }) });
  expect(t.changesIn(report)).toStrictEqual(["s1 web_post newly_allowed"]);
});

test("the items that it named are kept, where both policies ask for the same", () => {
  const driver = t.given(t.saved({ stores }), t.read());
  const write = assessed(driver, "file_write", { params: { path: "/a/one" } });
  driver.after(t.saved({ stores, resources: secrets }), t.degraded(write, LOST, true));
  const allowedAfterOpening = (path) =>
    driver.after(t.call("file_open", { session: path, params: { path } })).send(t.publish({ session: path })).allowed;
  expect(["/a/one", "/b/two"].map(allowedAfterOpening)).toStrictEqual([false, true]);
  expectExact(driver);
});

test("a verdict that nobody heard is not counted, though its read stays", () => {
  const driver = t.given(t.withId(LOST, t.read()), t.degraded(t.read(), LOST, false), t.publish());
  const [policy, late, ...rest] = t.entriesOf(driver);
  const report = t.reportOf([policy, { ...late, isSuperseded: true }, ...rest]);
  expect(report).toMatchObject({ calls: 2, changed: 0, answers: { before: { allow: 0, block: 2 } } });
});
