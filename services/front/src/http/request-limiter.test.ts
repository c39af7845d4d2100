import { expect, test } from "vitest";
import { RequestLimiter } from "./request-limiter.ts";

function fill(limiter, tenant, caller) {
  const permits = [];
  for (;;) {
    const permit = limiter.open(tenant, caller);
    if (permit.countRequest()) return permits;
    permits.push(permit);
  }
}

const newLimiter = () => new RequestLimiter(128, { countOverload() {} });

test("each caller leaves as much as it takes, and gets it all back", () => {
  const limiter = newLimiter();
  const taken = ["a", "b", "c"].map((key) => fill(limiter, "t", [key]));
  expect(taken.map(({ length }) => length)).toStrictEqual([32, 16, 8]);
  for (const permit of [...taken.flat(), ...taken.flat()]) permit.release();
  expect(fill(limiter, "t", ["c"])).toHaveLength(32);
});

test("any number of runs take no more than one key would", () => {
  const limiter = newLimiter();
  const runs = Array.from({ length: 100 }, (_, run) => fill(limiter, "t", ["runs", `${run}`]));
  expect([runs[0].length, runs[1].length, runs.flat().length]).toStrictEqual([16, 8, 32]);
  expect(fill(limiter, "t", ["key"])).toHaveLength(16);
});

test("a tenant may take half, and a full server answers 503", () => {
  const limiter = newLimiter();
  expect(["t", "u"].map((tenant) => fill(limiter, tenant, []).length)).toStrictEqual([64, 64]);
  expect(["t", "v"].map((tenant) => limiter.open(tenant, []).countRequest().statusCode)).toStrictEqual([429, 503]);
});
