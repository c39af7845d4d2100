import { expect, test } from "vitest";
import { blocked, fact, given, passed } from "../testing/driver.ts";
import { mail, overdue, publish, scanned, withId } from "../testing/steps.ts";

const [FIRST, SECOND] = [1, 2].map((number) => ({ sender: "recorder", number }));

test("an output is recorded with no call before it", () => {
  const [after, output] = [given(), scanned("calc", ["SSN"])];
  expect(after.outcome(output)).toStrictEqual({
    kind: "OutputRecorded",
    use: output.body.output.use,
    tags: ["SSN"],
    masking: null,
  });
  expect(after.send(publish())).toStrictEqual(blocked("no-publishing", "no-ssn"));
});

test("a late scan counts as every tag until it lands", () => {
  const ann = { user: "ann" };
  const after = given(overdue("calc", FIRST, ann));
  expect(after.session()).toStrictEqual([fact("calc", null, ["unscanned"])]);
  expect(after.send(publish())).toStrictEqual(blocked("no-publishing", "no-ssn"));
  after.after(withId(FIRST, scanned("calc", [], ann)));
  expect([after.session(), after.send(publish(ann))]).toStrictEqual([[], passed()]);
});

test("a scan that lands settles its own output, and no other", () => {
  const after = given(overdue("calc", FIRST), overdue("calc", SECOND), withId(SECOND, scanned("calc", ["PII"])));
  expect(after.send(mail())).toStrictEqual(blocked("no-ssn"));
  expect(after.after(withId(FIRST, scanned("calc", []))).session()).toStrictEqual([fact("calc", null, ["PII"])]);
});

test("word that a scan is late means nothing once it has landed", () => {
  const after = given(withId(FIRST, scanned("calc", [])));
  expect(after.outcome(overdue("calc", FIRST))).toStrictEqual({ kind: "NothingChanged" });
  expect(after.send(mail())).toStrictEqual(passed());
});
