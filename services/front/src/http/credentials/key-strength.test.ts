import { expect, test } from "vitest";
import { storedKeyCheck } from "./key-strength.ts";

test("a key that an earlier start took from the environment is judged like a new one", () => {
  const isGuessable = storedKeyCheck([]);
  const verdicts = ["admin", "test-admin-key", "admin"].map((secret) =>
    isGuessable({ fromEnvironment: true, digest: `digest of ${secret}` }, secret),
  );
  expect(verdicts).toStrictEqual([true, false, true]);
});
