/** The test suite that both implementations of the log must pass. */

import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { APPEND_BYTES_MAX, Appender, appendAt, landedInPlace, OffsetOutOfRange, recordBytes } from "../index.ts";
import { eventually } from "./eventually.ts";
import {
  aborted,
  capturingLogger,
  collect,
  decisions,
  events,
  follow,
  joinIdle,
  never,
  range,
  readAll,
  record,
  silent,
  texts,
} from "./records.ts";

const MIB = 1024 * 1024;

/**
 * Tests a log against the contract in port.ts. `newStore` makes an empty store, and gives the function that opens a log
 * on it.
 */
export function describeLog(name, newStore) {
  async function given(logger = silent) {
    const openStore = await newStore();
    const open = async () => {
      const log = await openStore(logger);
      onTestFinished(() => log.close());
      return log;
    };
    return { log: await open(), open };
  }

  describe(`the ${name} log`, () => {
    describe("append and bounds", () => {
      test("each topic counts its offsets from 0, and bounds cover what was acknowledged", async () => {
        const { log } = await given();
        expect(await log.bounds(events)).toStrictEqual({ start: 0, end: 0 });
        expect(await log.append(events, [record("a"), record("b")])).toBe(0);
        expect(await log.append(events, [record("c")])).toBe(2);
        expect(await log.append(decisions, [record("d")])).toBe(0);
        expect(await log.bounds(events)).toStrictEqual({ start: 0, end: 3 });
        expect(log.partitionCount("dead-letters")).toBe(1);
      });

      test("records come back as they went in, with the log's time", async () => {
        const { log } = await given();
        const sent = [
          { key: "ключ/🔑", value: randomBytes(300), headers: { trace: "é\u0000", empty: "" } },
          { key: "", value: Buffer.alloc(0), headers: {} },
          { key: "gone", value: null },
        ];
        const beforeMs = Date.now();
        await log.append(events, sent);
        const stored = await readAll(log, events);
        expect(stored).toStrictEqual(
          sent.map((fields, offset) => ({ headers: {}, ...fields, offset, appendedAtMs: stored[0].appendedAtMs })),
        );
        expect(Math.abs(stored[0].appendedAtMs - beforeMs)).toBeLessThan(60_000);
      });

      test("concurrent appends each land side by side, at the offset they are told", async () => {
        const { log } = await given();
        const batches = range(60).map((batch) => range(1 + (batch % 5)).map((index) => record(`${batch}.${index}`)));
        const offsets = await Promise.all(batches.map((batch) => log.append(events, batch)));
        const stored = texts(await readAll(log, events));
        expect(stored).toHaveLength(batches.flat().length);
        expect(offsets.map((at, index) => stored.slice(at, at + batches[index].length))).toEqual(batches.map(texts));
      });

      test.each([0, 20])(
        "a follower that gathers for %i ms gets each record once, however they come",
        async (gatherMs) => {
          const { log } = await given();
          const batches = [1, 3000, 2, 1, 1500, 1500, 1].map((size, n) => range(size).map((i) => record(`${n}.${i}`)));
          const stop = new AbortController();
          const heard = [];
          const following = (async () => {
            for await (const { records } of log.read(events, { from: 0, gatherMs, signal: stop.signal })) {
              heard.push(...records);
              if (heard.length >= batches.flat().length) stop.abort();
            }
          })();
          for (const batch of batches) await log.append(events, batch);
          await following;
          expect(heard).toStrictEqual(await readAll(log, events));
        },
      );

      test("the largest append is taken, and one byte more is refused whole", async () => {
        const { log } = await given();
        const largest = { key: "k", value: randomBytes(APPEND_BYTES_MAX - 3), headers: { h: "v" } };
        await expect(log.append(events, [largest, record("", "k")])).rejects.toThrow(
          "an append to tool-events[0] may carry 16777216 bytes, and this one has 16777217",
        );
        expect(await log.append(events, [largest])).toBe(0);
        expect((await readAll(log, events))[0].value.equals(largest.value)).toBe(true);
      });

      test("one append may hold more records than a call has arguments", async () => {
        const { log } = await given();
        await log.append(events, Array(150_000).fill(record("x")));
        expect((await readAll(log, events)).length).toBe(150_000);
      });

      test("an empty append and a partition that does not exist are refused", async () => {
        const { log } = await given();
        const nowhere = { topic: "dead-letters", partition: 1 };
        const reason = "there is no dead-letters[1]: its partitions are 0 to 0";
        await expect(log.append(events, [])).rejects.toThrow("needs at least one record");
        await expect(log.append(nowhere, [record("a")])).rejects.toThrow(reason);
        await expect(log.bounds(nowhere)).rejects.toThrow(reason);
        await expect(collect(log.read(nowhere, { from: 0, signal: never }))).rejects.toThrow(reason);
      });
    });

    describe("read", () => {
      test("it starts and stops inside an append", async () => {
        const { log } = await given();
        await log.append(events, [record("a"), record("b"), record("c"), record("d")]);
        const batches = await collect(log.read(events, { from: 1, until: 3, signal: never }));
        expect(batches.map((batch) => [texts(batch.records), batch.nextOffset])).toStrictEqual([[["b", "c"], 3]]);
        expect(await collect(log.read(events, { from: 4, until: 4, signal: never }))).toStrictEqual([]);
      });

      test("it waits for an `until` that is still ahead", async () => {
        const { log } = await given();
        const reading = collect(log.read(events, { from: 0, until: 2, signal: never }));
        await log.append(events, [record("a")]);
        await log.append(events, [record("b"), record("c")]);
        expect(texts((await reading).flatMap((batch) => batch.records))).toStrictEqual(["a", "b"]);
      });

      test("every follower gets every record, in order", async () => {
        const { log } = await given();
        const followers = range(3).map(() => follow(log, events));
        for (const index of range(50)) await log.append(events, [record(`${index}`)]);
        await eventually(() => followers.map(({ records }) => texts(records))).toStrictEqual(
          range(3).map(() => range(50).map(String)),
        );
        await Promise.all(followers.map((follower) => follower.stop()));
      });

      test("a long history comes in batches of bounded size, however slow the caller", async () => {
        const { log } = await given();
        for (const _ of range(32)) await log.append(events, [{ key: "k", value: Buffer.alloc(MIB / 4) }]);
        const sizes = [];
        for await (const { records } of log.read(events, { from: 0, until: 32, signal: never })) {
          sizes.push(records.reduce((bytes, stored) => bytes + recordBytes(stored), 0));
          await sleep(50);
        }
        expect(sizes.reduce((a, b) => a + b)).toBe(32 * (MIB / 4 + 1));
        expect(Math.max(...sizes)).toBeLessThanOrEqual(2 * MIB);
      });

      test("an abort ends a waiting reader before the event loop turns", async () => {
        const { log } = await given();
        await log.append(events, [record("a")]);
        const follower = follow(log, events);
        await eventually(() => follower.records.length).toBe(1);
        const nextTurn = new Promise((resolve) => setImmediate(resolve, "still waiting"));
        expect(await Promise.race([follower.stop().then(() => "ended"), nextTurn])).toBe("ended");
      });

      test("nothing is delivered after an abort", async () => {
        const { log } = await given();
        await log.append(events, [record("a")]);
        expect(await collect(log.read(events, { from: 0, signal: AbortSignal.abort() }))).toStrictEqual([]);
        const stopping = new AbortController();
        const seen = [];
        for await (const { records } of log.read(events, { from: 0, signal: stopping.signal })) {
          seen.push(...texts(records));
          await log.append(events, [record("b")]);
          stopping.abort();
        }
        expect(seen).toStrictEqual(["a"]);
      });

      test.each([-1, 2])("offset %i is out of range, and the error gives the bounds", async (from) => {
        const { log } = await given();
        await log.append(events, [record("a")]);
        const error = await collect(log.read(events, { from, signal: never })).catch((thrown) => thrown);
        expect(error).toBeInstanceOf(OffsetOutOfRange);
        expect(error.bounds).toStrictEqual({ start: 0, end: 1 });
      });
    });

    describe("readPacked", () => {
      /** Each batch's memory is moved, as it is on its way to a thread. */
      async function readPacked(log, from, until, filter) {
        const batches = await collect(log.readPacked(decisions, { from, until, signal: never }, filter));
        expect(batches.at(-1).nextOffset).toBe(until);
        return batches.map((batch) => {
          const { offsets, ends, bytes } = structuredClone(batch, { transfer: [batch.bytes.buffer] });
          expect([batch.bytes.buffer.byteLength, bytes.buffer.byteLength]).toStrictEqual([0, ends.at(-1) ?? 0]);
          const valueAt = (index) => Buffer.from(bytes.subarray(ends[index - 1] ?? 0, ends[index])).toString("hex");
          return Array.from(offsets, (offset, index) => [offset, valueAt(index)]);
        });
      }

      test("it gives the values that `read` gives, of one key, and without misplaced records if asked", async () => {
        const { log } = await given();
        const sent = range(2310).map((offset) => ({
          key: ["a", "ключ", "A"][offset % 3],
          value: offset % 11 === 0 ? null : Buffer.from(range(offset % 5).map((index) => (offset * index) % 256)),
          headers: [
            ...[`${offset}`, `${offset + 1}`, `0${offset}`].flatMap((named) => [
              { offset: named },
              { z: '"', offset: named },
            ]),
            undefined,
          ][offset % 7],
        }));
        await log.append(decisions, [...sent, record("", "empty"), record(null, "gone"), record("late", "a")]);
        const stored = (await readAll(log, decisions, 7)).slice(0, -1);
        for (const key of ["a", "ключ", "empty", "gone", "absent"]) {
          for (const isFenced of [false, true]) {
            const wanted = stored.filter((each) => each.key === key && (!isFenced || landedInPlace(each)));
            expect((await readPacked(log, 7, sent.length + 2, { key, isFenced })).flat()).toStrictEqual(
              wanted.map(({ offset, value }) => [offset, value?.toString("hex") ?? ""]),
            );
          }
        }
      });

      test("large values come in batches of bounded size", async () => {
        const { log } = await given();
        for (const _ of range(6)) await log.append(decisions, [{ key: "key", value: randomBytes(1.5 * MIB) }]);
        const batches = await readPacked(log, 0, 6, { key: "key", isFenced: false });
        expect(batches.flat().map(([offset]) => offset)).toStrictEqual(range(6));
        expect(Math.max(...batches.map((batch) => batch.length))).toBeLessThanOrEqual(3);
      });
    });

    describe("close", () => {
      test("an append in flight is finished, and the next log goes on from it", async () => {
        const { log, open } = await given();
        const appending = log.append(events, [record("a")]);
        await log.close();
        expect(await appending).toBe(0);
        const reopened = await open();
        expect(await reopened.append(events, [record("b")])).toBe(1);
        expect(texts(await readAll(reopened, events))).toStrictEqual(["a", "b"]);
      });

      test("claims end, and a reader that is cut short gets an error, as does any later call", async () => {
        const { log } = await given();
        const member = await joinIdle(log);
        await eventually(member.owned).toContain(0);
        const reading = collect(log.read(events, { from: 0, until: 1, signal: never }));
        await Promise.all([expect(reading).rejects.toThrow("the log is closed"), log.close()]);
        expect(member.owned()).toStrictEqual([]);
        await expect(log.append(events, [record("a")])).rejects.toThrow("the log is closed");
        await expect(log.bounds(events)).rejects.toThrow("the log is closed");
        await expect(joinIdle(log)).rejects.toThrow("the log is closed");
      });
    });

    describe("join", () => {
      test("members share the partitions, and one that leaves hands its own over", async () => {
        const { log } = await given();
        const all = range(log.partitionCount("tool-events"));
        const first = await joinIdle(log);
        await eventually(first.owned).toStrictEqual(all);
        const second = await joinIdle(log);
        await eventually(() => [...first.owned(), ...second.owned()].sort()).toStrictEqual(all);
        expect(first.owned()).toHaveLength(Math.ceil(all.length / 2));
        expect(first.claims).toHaveLength(all.length);

        await first.leave();
        expect(first.owned()).toStrictEqual([]);
        await eventually(second.owned).toStrictEqual(all);
        expect(second.claims).toHaveLength(all.length);
      });

      test("leaving waits for the work, and stores the last progress for this group only", async () => {
        const { log, open } = await given();
        const found = [];
        const membership = await log.join("group", "dead-letters", async (claim) => {
          found.push(await claim.committed());
          await aborted(claim.signal);
          await sleep(50);
          claim.commit(7);
        });
        await eventually(() => found).toStrictEqual([null]);
        await membership.leave();
        await log.close();

        const reopened = await open();
        const members = [
          await joinIdle(reopened, "group", "dead-letters"),
          await joinIdle(reopened, "b", "dead-letters"),
        ];
        await eventually(() => Promise.all(members.map((member) => member.claim(0)?.committed()))).toEqual([7, null]);
      });

      test("work that fails, even with a TypeError, is logged and started again (kafkajs fault 6)", async () => {
        const { logger, messages } = capturingLogger();
        const { log } = await given(logger);
        const starts = [];
        await log.join("group", "dead-letters", async (claim) => {
          starts.push(await claim.committed());
          claim.commit(starts.length);
          if (starts.length < 3) throw new TypeError("a bug");
        });
        await eventually(() => starts).toStrictEqual([null, 1, 2]);
        expect(messages.filter((message) => message === "work on a partition failed")).toHaveLength(2);
      });
    });

    describe("the fence", () => {
      test("a writer that has not read to the end is fenced, and its records are misplaced", async () => {
        const { log } = await given();
        const traced = { ...record("a"), headers: { trace: "t", offset: "9" } };
        expect(await appendAt(log, decisions, 0, [traced])).toStrictEqual({ kind: "landed" });
        expect(await appendAt(log, decisions, 0, [record("b"), record("c")])).toStrictEqual({ kind: "fenced" });
        await log.append(decisions, [record("unstamped")]);
        expect(await appendAt(log, decisions, 4, [record("d"), record("e")])).toStrictEqual({ kind: "landed" });

        const inPlace = (await readAll(log, decisions)).filter(landedInPlace);
        expect(texts(inPlace)).toStrictEqual(["a", "d", "e"]);
        expect(inPlace[0].headers).toStrictEqual({ trace: "t", offset: "0" });
      });

      test("racing writers, some of which lose their acks, write each number once", async () => {
        const { log } = await given();
        const outcomes = new Set();
        let appends = 0;
        const lossy = {
          async append(to, records) {
            const lost = ++appends % 7 === 0;
            const offset = await log.append(to, records);
            if (lost) throw new Error("the ack was lost");
            return offset;
          },
        };
        async function write(batchSize) {
          let end = 0;
          let next = 0;
          while (next < 200) {
            const batch = range(Math.min(batchSize, 200 - next)).map((index) => record(`${next + index}`));
            const { kind } = await appendAt(lossy, decisions, end, batch);
            outcomes.add(kind);
            const unread = kind === "landed" ? [] : await readAll(log, decisions, end);
            end += kind === "landed" ? batch.length : unread.length;
            next += kind === "landed" ? batch.length : unread.filter(landedInPlace).length;
            // Writers that never rest can fence one another for ever.
            if (kind !== "landed") await sleep(3 * batchSize);
          }
        }
        await Promise.all([2, 4, 6].map(write));

        expect(texts((await readAll(log, decisions)).filter(landedInPlace))).toStrictEqual(range(200).map(String));
        expect(outcomes).toStrictEqual(new Set(["landed", "fenced", "unknown"]));
      });
    });

    test("an appender's records arrive in order", async () => {
      const { log } = await given();
      const appender = new Appender(log);
      await Promise.all(range(3000).map((index) => appender.append(events, record(`${index}`.padEnd(1000)))));
      expect(texts(await readAll(log, events)).map(Number)).toStrictEqual(range(3000));
    });
  });
}
