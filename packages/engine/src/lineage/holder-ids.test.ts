import { expect, test } from "vitest";
import { KNOWN_MAX, principalHolder, sessionHolder } from "./holder-ids.ts";

test("an id is the same when it is new, when it is known and when it has been forgotten", () => {
  const ids = () => [sessionHolder("a"), ...[null, "", "null", 'b"'].map((user) => principalHolder("a", user))];
  const wanted = [
    "session/a",
    'principal/["a"]',
    'principal/["a",""]',
    'principal/["a","null"]',
    'principal/["a","b\\""]',
  ];
  expect(ids()).toStrictEqual(wanted);
  expect(ids()).toStrictEqual(wanted);
  for (let other = 0; other < KNOWN_MAX; other++) {
    sessionHolder(`${other}`);
    principalHolder(`${other}`, "");
  }
  expect(ids()).toStrictEqual(wanted);
});
