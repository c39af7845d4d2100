import { describe, expect, test } from "vitest";
import { stateLimits } from "../limits.ts";
import { blocked, fact, given, passed, rejected } from "../testing/driver.ts";
import * as step from "../testing/steps.ts";

const { dismissed, mail, saved, scanned, wait } = step;
const SSN = ["SSN"];

const records = (after, session = "s1") =>
  after.outcome(step.event("SessionInspected", { session })).records.map(({ source }) => source);
const counted = (after) => records(after).map(({ tags, count }) => [tags, count]);

/** Looks at the session, and dismisses from its newest record that has a tag. */
function dismiss(after, fields = {}) {
  const { sequence } = records(after, fields.session).findLast(({ tags }) => tags.length > 0);
  return after.after(dismissed(sequence, fields));
}

test("a dismissal lifts its finding's block, and is audited with its reason", () => {
  const after = given(scanned("calc", ["PII", "SSN"]));
  expect(after.send(mail())).toStrictEqual(blocked("no-ssn"));
  const detail = "PII, SSN in 1 of 1 from calc: a test number";
  expect(after.after(dismissed(4)).audited).toStrictEqual([
    { action: "session.dismiss", target: "s1", refused: false, detail, keyId: "admin" },
  ]);
  expect([after.session(), after.send(step.publish())]).toStrictEqual([[], passed()]);
});

test("it leaves the read's label, its other tags, and every other record in its place", () => {
  const after = given(scanned("crm_get", ["PII", "SSN"]), scanned("calc", SSN), dismissed(4, { tags: SSN }));
  expect(after.session()).toStrictEqual([fact("crm_get", "confidential", ["PII"]), fact("calc", null, SSN)]);
  expect(after.after(dismissed(4)).session()).toStrictEqual([fact("crm_get", "confidential"), fact("calc", null, SSN)]);
});

test("it does not lengthen or shorten the session's life", () => {
  const after = given(scanned("crm_get", SSN), wait(3000), dismissed(4), wait(30 * 86_400 - 3000.001));
  expect(after.session()).toStrictEqual([fact("crm_get", "confidential")]);
  expect(after.after(wait(0.001)).session()).toStrictEqual([]);
});

test("a like finding that comes later counts", () => {
  expect(given(scanned("calc", SSN), dismissed(4), scanned("calc", SSN)).send(mail())).toStrictEqual(blocked("no-ssn"));
});

test("a scan that lands after its placeholder was dismissed counts", () => {
  const scan = { sender: "recorder", number: 1 };
  const after = given(step.overdue("calc", scan), dismissed(4));
  expect(after.send(mail())).toStrictEqual(passed());
  expect(after.after(step.withId(scan, scanned("calc", SSN))).send(mail())).toStrictEqual(blocked("no-ssn"));
});

describe("of a record that stands for several reads", () => {
  const thrice = () => given(...Array(3).fill(scanned("crm_get", SSN)));

  test("only as many are dismissed as were named", () => {
    const after = dismiss(thrice(), { count: 2 });
    expect(counted(after)).toStrictEqual([
      [[], 2],
      [SSN, 1],
    ]);
    expect(after.send(mail())).toStrictEqual(blocked("no-ssn", "ask-first"));
    expect(counted(dismiss(after))).toStrictEqual([[[], 3]]);
  });

  test("a dismissal that is sent twice does not take a second read with it", () => {
    const after = thrice().after(dismissed(6));
    expect(after.outcome(dismissed(6))).toStrictEqual(rejected("conflict", "Record 6 has no finding to dismiss"));
  });
});

test.each([
  [
    "a record that a newer read has replaced",
    dismissed(4),
    "not_found",
    "The session has no record 4 of its own. Look at it again.",
  ],
  [
    "another session's record",
    dismissed(5, { session: "s2" }),
    "not_found",
    "The session has no record 5 of its own. Look at it again.",
  ],
  ["an app's label", dismissed(6), "conflict", "Record 6 has no finding to dismiss"],
  ["a tag that is not there", dismissed(5, { tags: ["SSN", "PII"] }), "conflict", "Record 5 has no tag 'PII'"],
  ["more reads than there were", dismissed(5, { count: 3 }), "conflict", "Record 5 stands for 2, not 3"],
])("%s cannot be dismissed", (_name, dismissal, reason, message) => {
  const after = given(scanned("calc", SSN), scanned("calc", SSN), step.read());
  expect(after.outcome(dismissal)).toStrictEqual(rejected(reason, message));
});

test("merged reads keep their tags", () => {
  const others = Array.from({ length: stateLimits.factsMax - 1 }, (_, index) => step.read(`calc_${index}`));
  const after = dismiss(given(scanned("files", SSN), ...others, scanned("calc", SSN)));
  expect(after.outcome(dismissed(4)).reason).toBe("not_found");
  expect(after.send(mail())).toStrictEqual(blocked("no-ssn"));
});

describe("the principal", () => {
  const found = (session, tags = SSN, user = "ann") => scanned("calc", tags, { session, user });
  const elsewhere = (after, user = "ann") => after.send(mail(undefined, { session: "new", user }));
  const shortWindow = saved({ principal_window_seconds: 60 });

  test("loses the finding too", () => {
    const after = given(found("s1"));
    expect(elsewhere(after)).toStrictEqual(blocked("no-ssn"));
    expect(elsewhere(dismiss(after))).toStrictEqual(passed());
  });

  test("loses it tag by tag, and read by read", () => {
    const after = given(found("s1", ["PII", "SSN"]), found("s1", ["PII", "SSN"]));
    const publishing = () => after.send(step.publish({ session: "new", user: "ann" }));
    expect(elsewhere(dismiss(after, { tags: SSN }))).toStrictEqual(blocked("no-ssn"));
    expect(elsewhere(dismiss(after, { tags: SSN }))).toStrictEqual(passed());
    expect(publishing()).toStrictEqual(blocked("no-publishing"));
    dismiss(after, { count: 2 });
    expect(publishing()).toStrictEqual(passed());
  });

  test.each([
    ["before", [found("s2"), found("s1")]],
    ["after", [found("s1"), found("s2")]],
  ])("keeps a like finding that another session made %s, until that is dismissed too", (_name, steps) => {
    const after = dismiss(given(...steps));
    expect(after.send(mail(undefined, { user: "ann" }))).toStrictEqual(blocked("no-ssn"));
    expect(elsewhere(dismiss(after, { session: "s2" }))).toStrictEqual(passed());
  });

  test("keeps another session's finding once it has forgotten the dismissed one", () => {
    const after = given(shortWindow, found("s1"), wait(60), found("s2"));
    expect(elsewhere(dismiss(after))).toStrictEqual(blocked("no-ssn"));
  });

  test("keeps another session's finding when it holds only the later of the dismissed ones", () => {
    const after = given(shortWindow, found("s1"), wait(60), found("s2"), found("s1"));
    expect(elsewhere(dismiss(after, { count: 2 }))).toStrictEqual(blocked("no-ssn"));
  });

  test("keeps its finding where the record stands for the reads of two users", () => {
    const after = given(found("s2"), found("s1", SSN, "bob"), found("s1"));
    dismiss(after, { count: 2 });
    expect(elsewhere(after)).toStrictEqual(blocked("no-ssn"));
  });

  describe("keeps a like finding that was read under other apps", () => {
    const rules = [{ id: "no-ssn", source: { apps: "old", tags: "SSN" }, destination: { exposure: "external" } }];
    const calcIn = (...names) => {
      const app = (name) => [name, { tools: names.includes(name) ? "calc" : "unused" }];
      return saved({ apps: { ...step.POLICY.apps, ...Object.fromEntries(["old", "new"].map(app)) }, rules });
    };

    test.each([
      ["earlier", [calcIn("old", "new"), found("s2"), calcIn("new"), found("s1")]],
      [
        "both earlier and later",
        [
          calcIn("old"),
          found("s2"),
          calcIn("new"),
          found("s1"),
          calcIn("old"),
          found("s2"),
          calcIn("new"),
          found("s3"),
        ],
      ],
    ])("%s", (_name, steps) => {
      const after = dismiss(given(...steps));
      const { flow } = after.verdict(mail(undefined, { session: "new", user: "ann" }));
      const reads = steps.filter(({ body }) => body.output?.use.session === "s2").length;
      expect(flow.violations.flatMap(({ sources }) => sources.map(({ count }) => count))).toStrictEqual([reads]);
    });
  });
});
