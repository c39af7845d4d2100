import { expect, test } from "vitest";
import { given } from "../testing/driver.ts";
import { mail, read, wait } from "../testing/steps.ts";

test("a held call opens a request, and only a retry of that call gets the same one", () => {
  const after = given(read());
  const { id } = after.verdict(mail()).flow.request;
  expect(id).toMatch(/^apr_[0-9a-f]{10}$/);
  expect(after.verdict(mail("mallory@rival.io")).flow.request.id).not.toBe(id);
  expect(after.after(wait(60)).verdict(mail()).flow.request.id).toBe(id);
});
