import fc from "fast-check";
import { expect, test } from "vitest";
import { compileGlobs } from "../index.ts";

test.each([
  ["Drive_*", "DRIVE_read", true],
  ["drive_*", "my_drive_read", false],
  ["a*z", "a.b/c\nz", true],
  ["a?c", "a😀c", true],
  ["a?c", "ac", false],
  ["[a-c]x", "bx", true],
  ["[!a-c]x", "bx", false],
  ["[c-a]x", "bx", false],
  ["[]a]", "]", true],
  ["[!]]", "a", true],
  ["[a-]", "-", true],
  ["[^a]", "^", true],
  ["[*]", "a", false],
  ["a[b", "a[b", true],
  ["[!]", "[!]", true],
  ["{a,b}", "a", false],
  ["github_*", "mcp__gh__github_push", true],
  ["mcp__gh__*", "mcp__gh__push", true],
  ["read", "mcp__fs__delete__read", false],
  ["*_send", `${"x".repeat(1000)}_send`, true],
  [`${"*a".repeat(90)}b`, "a".repeat(10_000), false],
])("case %#: %s", (glob, tool, expected) => {
  expect(compileGlobs([glob])(tool)).toBe(expected);
});

test("the index agrees with a regular expression for each glob", () => {
  const regexOf = { a: "a", b: "b", _: "_", "*": ".*", "?": ".", "[ab]": "[ab]", "[!a]": "[^a]" };
  const glob = fc.array(fc.constantFrom(...Object.keys(regexOf)), { minLength: 1, maxLength: 5 });
  const name = fc.string({ unit: fc.constantFrom(..."ab_"), maxLength: 6 });
  const property = fc.property(fc.array(glob, { maxLength: 4 }), name, (globs, tool) => {
    const expected = globs.some((atoms) => new RegExp(`^${atoms.map((atom) => regexOf[atom]).join("")}$`).test(tool));
    expect(compileGlobs(globs.map((atoms) => atoms.join("")))(tool)).toBe(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
