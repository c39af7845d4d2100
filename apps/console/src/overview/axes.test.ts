import { expect, test } from "vitest";
import { countTicks, timeTicks } from "./axes.ts";
import { RANGES, rangeOf, startOf } from "./ranges.ts";

const inIndia = (iso: string) => Object.assign(new Date(iso), { getTimezoneOffset: () => -330 });

test("the count axis is of round, whole numbers, and reaches the highest bar", () => {
  expect([0, 1, 4, 5, 73, 1000, 1001].map(countTicks)).toStrictEqual([
    [0, 1],
    [0, 1],
    [0, 1, 2, 3, 4],
    [0, 2, 4, 6],
    [0, 20, 40, 60, 80],
    [0, 500, 1000],
    [0, 500, 1000, 1500],
  ]);
});

test("a range starts on the browser's own minute, hour or midnight", () => {
  const now = inIndia("2026-03-31T14:10:30+05:30");
  const local = ["03-31T13:11", "03-30T15:00", "03-24T15:00", "03-02T00:00"];
  expect(RANGES.map((range) => startOf(range, now))).toStrictEqual(
    local.map((time) => Date.parse(`2026-${time}+05:30`) / 1000),
  );
});

test("a narrow chart has fewer labels, still on round hours", () => {
  const [range, now] = [rangeOf("24h"), inIndia("2026-03-31T14:10+05:30")];
  const starts = Array.from({ length: 24 }, (_, hour) => startOf(range, now) + hour * 3600);
  const labelled = (pixels: number) => timeTicks(range, starts, pixels, now).map(({ index }) => index);
  expect([labelled(40), labelled(12)]).toStrictEqual([
    [0, 3, 6, 9, 12, 15, 18, 21],
    [3, 9, 15, 21],
  ]);
});
