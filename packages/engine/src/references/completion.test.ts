import { expect, test } from "vitest";
import { givenNoPolicy } from "../testing/driver.ts";
import { savedWithReferences, use } from "../testing/mandate-steps.ts";
import { wait } from "../testing/steps.ts";

test("with no mandate and no session_ttl_seconds, a reference lasts a day from its issue", () => {
  const after = givenNoPolicy(savedWithReferences());
  use(after, "tickets_list", { run: null, issues: { asker: ["subject", "SUPPORT"] } });
  const codeAfter = (seconds) =>
    use(after.after(wait(seconds)), "cases_find", { run: null, params: { subject: "asker" } }).gatewayVerdict.code;
  expect([codeAfter(86_399), codeAfter(1)]).toStrictEqual([null, "INVALID_REFERENCE"]);
});
