import { expect, test } from "vitest";
import { RawValues, SwapFailure } from "./raw-values.ts";

function knowing(...raws) {
  const values = new RawValues();
  for (const [index, raw] of raws.entries()) values.add(raw, `<token ${index}>`);
  return values;
}

test.each([
  ["cus_1234, and cus_1234.", "<token 0>, and <token 0>."],
  ["cus_12345 xcus_1234", "cus_12345 xcus_1234"],
  ["cus_1234-b", "<token 1>"],
  ["invoice_cus_1234_final.pdf", "invoice_<token 0>_final.pdf"],
  ["顧客cus_1234の請求", "顧客<token 0>の請求"],
  ["a\\ncus_1234 ?next=%2Fcus_1234", "a\\n<token 0> ?next=%2F<token 0>"],
  ["/users/ada%40acme.example", "/users/<token 2>"],
  ['saw "ACME\\\\ada"', 'saw "<token 3>"'],
  ["42 rows", "42 rows"],
])("%s is swept to %s", (text, swept) => {
  expect(knowing("cus_1234", "cus_1234-b", "ada@acme.example", "ACME\\ada", "42").sweep(text)).toBe(swept);
});

test("a value keeps its first token, and a token that spells a value stays whole", () => {
  const values = knowing("1234");
  values.add("1234", "ref1_a-1234-b");
  expect(values.sweep("ref1_a-1234-b 1234")).toBe("ref1_a-1234-b <token 0>");
});

test("values made to be slow to search for are refused", () => {
  const values = knowing(...Array.from({ length: 500 }, (_, index) => `${"-".repeat(index + 4)}x`));
  expect(() => values.sweep("-".repeat(100_000))).toThrow(SwapFailure);
});
