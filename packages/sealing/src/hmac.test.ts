import { createHmac } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hmacWith } from "./hmac.ts";

const bytes = (maxLength) => fc.uint8Array({ maxLength, size: "max" }).map((array) => Buffer.from(array));
const text = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.constantFrom("\ud800", ...[1364, 1365, 1366].map((length) => "€".repeat(length))),
);

test("it is Node's HMAC, for keys and texts of any length, one after another", () => {
  const messages = fc.array(fc.tuple(text, fc.oneof(text, bytes(3000))), { minLength: 1 });
  const property = fc.property(bytes(130), messages, (key, pairs) => {
    const mac = hmacWith(key);
    for (const [first, second] of pairs)
      expect(mac(first, second)).toBe(createHmac("sha256", key).update(first).update(second).digest("base64url"));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
