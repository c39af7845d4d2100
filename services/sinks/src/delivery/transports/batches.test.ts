import fc from "fast-check";
import { expect, test } from "vitest";
import { sendInBatches } from "./batches.ts";

const parts = fc.array(fc.record({ bytes: fc.integer({ min: 1, max: 60 }), isBad: fc.boolean() }), { maxLength: 40 });
const suspect = fc.option(fc.integer({ min: -2, max: 12 }), { nil: undefined });

test("only what is bad or too large alone is rejected, wherever the receiver points, and the rest arrives in order", async () => {
  const property = fc.asyncProperty(parts, suspect, async (parts, suspect) => {
    const refuses = (batch) => batch.some(({ isBad }) => isBad) || bytesIn(batch) > 50;
    const kept = [];
    async function post(batch) {
      expect(bytesIn(batch)).toBeLessThanOrEqual(100);
      if (refuses(batch)) return { kind: "refused", reason: "no", suspect };
      kept.push(...batch);
      return { kind: "processed", results: batch.map(() => ({ kind: "delivered" })) };
    }
    const results = await sendInBatches({ bytesMax: 100, bytesOf: ({ bytes }) => bytes, post })(parts);
    expect(results.map(({ kind }) => kind)).toStrictEqual(
      parts.map((part) => (refuses([part]) ? "rejected" : "delivered")),
    );
    expect(kept).toStrictEqual(parts.filter((part) => !refuses([part])));
  });
  await fc.assert(property, { seed: 6 });
});

test("a failure keeps what had arrived, and defers the rest untried", async () => {
  const posted = [];
  async function post(batch) {
    if (posted.push(batch) > 1) throw new Error("gone");
    return { kind: "processed", results: [{ kind: "delivered" }] };
  }
  const gone = { kind: "deferred", reason: "gone" };
  const send = sendInBatches({ bytesMax: 1, bytesOf: () => 1, post });
  expect(await send(["a", "b", "c"])).toStrictEqual([{ kind: "delivered" }, gone, gone]);
  expect(posted).toStrictEqual([["a"], ["b"]]);
});

const bytesIn = (batch) => batch.reduce((sum, { bytes }) => sum + bytes, 0);
