import { expect, test } from "vitest";
import { Admission } from "./admission.ts";

function fill(admission, tenant, caller) {
  const rooms = [];
  for (;;) {
    const room = admission.open(tenant, caller);
    if (room.enter()) return rooms;
    rooms.push(room);
  }
}

const newAdmission = () => new Admission(128, { countOverload() {} });

test("each caller leaves as much as it takes, and gets it all back", () => {
  const admission = newAdmission();
  const taken = ["a", "b", "c"].map((key) => fill(admission, "t", [key]));
  expect(taken.map(({ length }) => length)).toStrictEqual([32, 16, 8]);
  for (const room of [...taken.flat(), ...taken.flat()]) room.release();
  expect(fill(admission, "t", ["c"])).toHaveLength(32);
});

test("any number of runs take no more than one key would", () => {
  const admission = newAdmission();
  const runs = Array.from({ length: 100 }, (_, run) => fill(admission, "t", ["runs", `${run}`]));
  expect([runs[0].length, runs[1].length, runs.flat().length]).toStrictEqual([16, 8, 32]);
  expect(fill(admission, "t", ["key"])).toHaveLength(16);
});

test("a tenant may take half, and a full server answers 503", () => {
  const admission = newAdmission();
  expect(["t", "u"].map((tenant) => fill(admission, tenant, []).length)).toStrictEqual([64, 64]);
  expect(["t", "v"].map((tenant) => admission.open(tenant, []).enter().statusCode)).toStrictEqual([429, 503]);
});
