import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { Claims } from "./claims.ts";
import { silent } from "./testing/records.ts";

test("a partition that comes back waits for its earlier work to end", async () => {
  const finishers = [];
  const claims = new Claims(() => new Promise((finish) => finishers.push(finish)), {}, silent);
  claims.hold([0]);
  await nextTurn();
  claims.hold([]);
  claims.hold([0]);
  await nextTurn();
  expect(finishers).toHaveLength(1);
  finishers[0]();
  await nextTurn();
  expect(finishers).toHaveLength(2);
});

test("progress that could not be stored is stored the next time", async () => {
  const tries = [];
  const save = async ([{ offset }]) => {
    if (tries.push(offset) === 1) throw new Error("down");
  };
  const claims = new Claims(async (claim) => claim.commit(4), { save }, silent);
  claims.hold([0]);
  await nextTurn();
  for (const _ of [1, 2, 3]) await claims.saveProgress();
  expect(tries).toStrictEqual([4, 4]);
});
