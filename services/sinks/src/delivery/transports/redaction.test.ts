import { expect, test } from "vitest";
import { redactSecrets } from "./redaction.ts";

test.each([
  ["bad token s3cr3t-t0k3n-42!", "bad token [hidden]!"],
  ["bad token s3cr3t-t0...", "bad token [hidden]..."],
  ["pin 9f3 is wrong", "pin [hidden] is wrong"],
  ["one\r\n\u001b[2Jtwo\u202e", "one [2Jtwo"],
  [`${"x".repeat(217)}s3cr3t-t0k3n-42`, `${"x".repeat(217)}[hi…`],
  [`${"x".repeat(219)}😀`, `${"x".repeat(219)}…`],
])("%j", (reason, shown) => {
  expect(redactSecrets(reason, ["s3cr3t-t0k3n-42", "9f3"])).toBe(shown);
});
