import { expect, test } from "vitest";
import { ChunkAssembler } from "./assembly.ts";

/** Each arrival is `[output, index, count]`, or that and the minute at which it came. */
function feed(arrivals) {
  const assembler = new ChunkAssembler();
  const whole = arrivals.flatMap(([number, index, count, minute = 0], offset) => {
    const chunk = { metadata: { id: { sender: "front", number } }, index, count };
    const output = assembler.add({ offset, appendedAtMs: minute * 60_000 }, chunk);
    return output ? [{ number, from: output.record.offset, pieces: output.chunks.map((each) => each.index) }] : [];
  });
  return { whole, waitingFrom: assembler.offsets };
}

test("chunks that are interleaved, out of order and repeated make each output once", () => {
  const { whole, waitingFrom } = feed([
    [1, 2, 3],
    [2, 0, 2],
    [1, 0, 3],
    [1, 0, 3],
    [3, 0, 1],
    [1, 1, 3],
  ]);
  expect(whole).toStrictEqual([
    { number: 3, from: 4, pieces: [0] },
    { number: 1, from: 0, pieces: [0, 1, 2] },
  ]);
  expect(waitingFrom).toStrictEqual([1]);
});

test("an output whose front died halfway stops holding the partition's offset back", () => {
  const after = (minute) =>
    feed([
      [1, 0, 2],
      [2, 0, 1, minute],
    ]).waitingFrom;
  expect([after(4), after(5)]).toStrictEqual([[0], []]);
});
