import fc from "fast-check";
import { expect, test } from "vitest";
import { Driver, given } from "../testing/driver.ts";
import { byKey, cleared, event, read, wait, withId } from "../testing/steps.ts";

const probe = (number, sender = "prober") => withId({ sender, number }, byKey(null, event("Probed")));
const rangesOf = (driver) => driver.tenant.read("Sender", "prober").seen;

test("in any order of arrival each number is decided once, and ranges that touch are joined", () => {
  const decidesOnce = fc.property(
    fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1, size: "medium" }),
    (numbers) => {
      const driver = new Driver();
      const decided = numbers.filter((number) => driver.outcome(probe(number)) !== null);
      expect(decided).toStrictEqual([...new Set(numbers)]);
      const starts = decided.filter((number) => !decided.includes(number - 1)).sort((a, b) => a - b);
      expect(rangesOf(driver).map(({ first }) => first)).toStrictEqual(starts);
    },
  );
  fc.assert(decidesOnce, { seed: 1, numRuns: 200 });
});

test("senders number their events apart", () => {
  expect(new Driver().after(probe(1)).outcome(probe(1, "another"))).toStrictEqual({ kind: "NothingChanged" });
});

test("a read delivered again, even 89 days on, does not come back to a cleared session", () => {
  const once = withId({ sender: "other", number: 1 }, read());
  expect(given(once, cleared(), wait(89 * 86_400), once).session()).toStrictEqual([]);
});

test("past 1,024 gaps the oldest closes, and nothing is decided twice", () => {
  const odd = Array.from({ length: 1026 }, (_, index) => probe(2 * index + 1));
  const driver = new Driver().after(...odd);
  expect(rangesOf(driver)).toHaveLength(1025);
  expect([1, 2, 3, 4, 5].filter((number) => driver.outcome(probe(number)) !== null)).toStrictEqual([4]);
});
