import { expect, test } from "vitest";
import { given, openArguments, rejected } from "../testing/driver.ts";
import { upstreamRemoved, upstreamSet } from "../testing/mandate-steps.ts";

test("a route is set, replaced and removed, and the audit names no address", () => {
  const after = given();
  const steps = [
    upstreamSet("desk", "https://a.example"),
    upstreamSet("desk", "https://b.example"),
    upstreamRemoved("desk"),
  ];
  const seen = steps.map((step) => {
    const [{ action, target, detail }] = after.after(step).audited;
    const upstream = after.tenant.read("Upstream", "desk");
    return [action, target, detail, upstream && openArguments("acme", upstream.address).url];
  });
  expect(seen).toStrictEqual([
    ["upstream.create", "desk", "", "https://a.example"],
    ["upstream.update", "desk", "", "https://b.example"],
    ["upstream.remove", "desk", "", undefined],
  ]);
  expect(after.outcome(upstreamRemoved("desk"))).toStrictEqual(rejected("not_found", "Route 'desk' not found"));
});
