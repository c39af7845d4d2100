import fc from "fast-check";
import { expect, test } from "vitest";
import { range } from "../testing/records.ts";
import { balancePartitions } from "./assignment.ts";

const groups = fc.array(fc.uniqueArray(fc.nat(15), { maxLength: 8 }), { minLength: 1, maxLength: 6 });
const members = (owned) => owned.map((partitions, index) => ({ memberId: `${index}`, partitions }));
const byMember = (shares) => Object.fromEntries(shares.map(({ memberId, partitions }) => [memberId, partitions]));

test("whatever members say they hold, each partition goes to one, and shares differ by at most one", () => {
  const property = fc.property(fc.integer({ min: 1, max: 12 }), groups, (count, owned) => {
    const shares = balancePartitions(count, members(owned)).map(({ partitions }) => partitions);
    expect(shares.flat().sort((a, b) => a - b)).toStrictEqual(range(count));
    const sizes = shares.map((partitions) => partitions.length);
    expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
  });
  fc.assert(property, { seed: 1 });
});

test("when a member leaves, the others keep all that they hold", () => {
  const property = fc.property(fc.integer({ min: 1, max: 12 }), groups, fc.nat(), (count, owned, leaver) => {
    const staying = balancePartitions(count, members(owned)).toSpliced(leaver % owned.length, 1);
    const after = byMember(balancePartitions(count, staying));
    for (const { memberId, partitions } of staying) expect(after[memberId]).toEqual(expect.arrayContaining(partitions));
  });
  fc.assert(property, { seed: 1 });
});
