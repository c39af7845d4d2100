import fc from "fast-check";
import { expect, test } from "vitest";
import { permission } from "../testing/mandate-steps.ts";
import { intersection, permits } from "./permissions.ts";

const CALL = { route: "desk", tool: "crm_get", action: "read", resourceKind: "" };

test.each([
  ["crm_get", true],
  ["crm_get*", true],
  ["crm_*", true],
  ["crm_", false],
  ["get*", false],
  ["CRM_get", false],
  [{ route: "de*", action: "read" }, true],
  [{ route: "shop" }, false],
  [{ action: "write" }, false],
  [{ resourceKind: "case" }, false],
])("%j permits a read of crm_get on desk: %s", (fields, isPermitted) => {
  expect(permits([permission(fields)], CALL)).toBe(isPermitted);
});

test("an intersection permits exactly what both lists permit", () => {
  const NAMES = ["a", "ab", "b"];
  const pattern = fc.constantFrom("*", "*", "*", "a*", "a*", "ab*", ...NAMES);
  const list = fc.array(fc.record({ route: pattern, tool: pattern, action: pattern, resourceKind: pattern }), {
    maxLength: 5,
  });
  const names = [...NAMES, "abc"];
  const calls = names.flatMap((route) =>
    names.flatMap((tool) =>
      names.flatMap((action) => names.map((resourceKind) => ({ route, tool, action, resourceKind }))),
    ),
  );
  let narrowed = 0;
  const property = fc.property(list, list, (held, requested) => {
    const common = intersection(held, requested);
    const byBoth = calls.filter((call) => permits(held, call) && permits(requested, call));
    expect(calls.filter((call) => permits(common, call) !== byBoth.includes(call))).toStrictEqual([]);
    narrowed += Number(byBoth.length > 0 && calls.some((call) => permits(held, call) && !permits(requested, call)));
  });
  fc.assert(property, { seed: 11, numRuns: 200 });
  expect(narrowed).toBeGreaterThan(50);
});
