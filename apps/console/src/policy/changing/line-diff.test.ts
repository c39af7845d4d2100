import fc from "fast-check";
import { expect, test } from "vitest";
import { diffLines, withContext } from "./line-diff.ts";

test("a diff holds both texts, line for line", () => {
  const lines = fc.array(fc.integer({ min: 0, max: 30 }).map(String), { maxLength: 80, size: "max" });
  const holdsBoth = (before, after) => {
    const diff = diffLines(before.join("\n"), after.join("\n"));
    const without = (kind) => diff.filter((line) => line.kind !== kind).map(({ text }) => text);
    expect([without("added"), without("removed")]).toStrictEqual([before, after]);
  };
  fc.assert(fc.property(lines, lines, holdsBoth), { seed: 8 });
});

test("a change is shown with the section and the entry that it is in", () => {
  const text = (last) =>
    ["rules:", "  - id: a", "    x", "  - id: b", ..."123456".split("").map((n) => `    ${n}`), last].join("\n");
  const rows = withContext(diffLines(text("    warn"), text("    block")));
  expect(rows.map(({ kind, text, count }) => `${kind} ${text?.trim() ?? count}`)).toStrictEqual([
    "kept rules:",
    "gap 2",
    "kept - id: b",
    "gap 3",
    "kept 4",
    "kept 5",
    "kept 6",
    "removed warn",
    "added block",
  ]);
});
