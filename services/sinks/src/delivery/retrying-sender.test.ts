import { testEvent } from "@headgate/audit";
import fc from "fast-check";
import { beforeEach, expect, test, vi } from "vitest";
import { Progress } from "../feed/progress.ts";
import { scratchService } from "../testing/service.ts";
import { limits } from "./limits.ts";
import { RetryingSender } from "./retrying-sender.ts";

const pausesMs = vi.hoisted(() => []);
const senderSignals = vi.hoisted(() => new WeakSet());
// A sender's waits are recorded and skipped. The log's own waits run as they are.
vi.mock("node:timers/promises", async (original) => {
  const timers = await original();
  const setTimeout = async (ms, value, options) =>
    senderSignals.has(options?.signal) ? void pausesMs.push(ms) : timers.setTimeout(ms, value, options);
  return { ...timers, setTimeout };
});
beforeEach(() => void pausesMs.splice(0));

const delivered = { kind: "delivered" };
const rejected = { kind: "rejected", reason: "no" };
const deferred = (afterMs?: number) => ({ kind: "deferred", reason: "later", afterMs });
const pendingEvents = (count, first = 0) =>
  Array.from({ length: count }, (_, index) => ({ event: testEvent(`e${first + index}`, "acme", "siem", 0) }));

/** `answer` is given the ids of each try's events. */
function senderFor(answer, eventsMax = 3, service = scratchService()) {
  const progress = new Progress(service, 0);
  senderSignals.add(service.signal);
  const tries = [];
  async function send(events) {
    tries.push(events.map(({ id }) => id));
    return answer(tries.at(-1));
  }
  const sender = new RetryingSender({ ...service, progress, reader: "r", label: "l", transport: { eventsMax, send } });
  return { ...service, sender, tries, deadLetters: () => [...progress.deadLetters("r").keys()] };
}
const inTurn =
  (...answers) =>
  () =>
    answers.shift();

test("after a partial failure only what is left is sent again, with more to fill the batch", async () => {
  const { sender, tries, deadLetters } = senderFor(
    inTurn([delivered, deferred(), rejected], [delivered, delivered, deferred()], [delivered]),
  );
  await sender.deliver(pendingEvents(5));
  expect([tries, deadLetters(), pausesMs.length]).toStrictEqual([
    [["e0", "e1", "e2"], ["e1", "e3", "e4"], ["e4"]],
    ["e2"],
    2,
  ]);
});

test("the pause doubles up to its limit, and starts afresh once something gets through", async () => {
  const outage = Array(9).fill([deferred()]);
  const { sender } = senderFor(inTurn(...outage, [delivered], [deferred()], [delivered]), 1);
  await sender.deliver(pendingEvents(2));
  const ceilings = [250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000, 250];
  expect(pausesMs.map((ms, index) => ms >= ceilings[index] / 2 && ms <= ceilings[index])).toStrictEqual(
    Array(10).fill(true),
  );
});

test("a receiver is left alone for as long as it asks, up to an hour", async () => {
  const { sender } = senderFor(inTurn([deferred(7000), deferred(90_000)], [delivered, deferred(1e12)], [delivered]));
  await sender.deliver(pendingEvents(2));
  expect(pausesMs).toStrictEqual([90_000, 3_600_000]);
});

test("a transport that throws, or says nothing of an event, has delivered nothing", async () => {
  const errors = [];
  const { sender, tries } = senderFor(() => {
    errors.push(sender.error);
    if (tries.length === 1) throw new Error("refused");
    return tries.length === 2 ? [] : [delivered];
  });
  await sender.deliver(pendingEvents(1));
  expect([...errors, sender.error]).toStrictEqual([null, "refused", expect.stringContaining("did not say"), null]);
});

test("with no room for another dead letter it waits, and loses nothing", async () => {
  const { sender, tries, deadLetters } = senderFor(
    (ids) => ids.map(() => (sender.error ? delivered : rejected)),
    20_000,
  );
  await sender.deliver(pendingEvents(limits.deadLettersMax + 1));
  expect([deadLetters().length, tries[1]]).toStrictEqual([limits.deadLettersMax, [`e${limits.deadLettersMax}`]]);
});

test("a dead letter that is discarded while it is being sent again does not come back", async () => {
  const service = scratchService();
  const progress = new Progress(service, 0);
  const set = (id, deadLetter) => progress.setDeadLetter("r", id, deadLetter, service.signal);
  const deadLetter = { kind: "SinkDeadLetter", eventJson: "{}", reason: "no", rejectedAtMs: 1, isDue: true };
  for (const id of ["e0", "e1", "e2"]) await set(id, deadLetter);
  const tried = [];
  async function send([{ id }]) {
    tried.push(id);
    await Promise.all([set("e0", null), set("e1", null)]);
    return [rejected];
  }
  const transport = { eventsMax: 1, send };
  await new RetryingSender({
    ...service,
    progress,
    reader: "r",
    label: "l",
    transport,
    resendsDeadLetters: true,
  }).deliver(pendingEvents(3));
  expect([tried, [...progress.deadLetters("r")]]).toMatchObject([["e0", "e2"], [["e2", { isDue: false }]]]);
});

test("an abort ends it with an error, so that no caller moves past what was not sent", async () => {
  const { sender, ending } = senderFor(() => {
    ending.abort(new Error("revoked"));
    return [deferred()];
  });
  await expect(sender.deliver(pendingEvents(1))).rejects.toThrow("revoked");
});

test("whatever the results, each event is settled once, and none before the first that waits is unsettled", async () => {
  const service = scratchService();
  const results = fc.infiniteStream(fc.constantFrom(delivered, rejected, deferred()));
  const property = fc.asyncProperty(
    fc.nat(30),
    fc.integer({ min: 1, max: 8 }),
    results,
    async (count, eventsMax, stream) => {
      const settled = { delivered: [], rejected: [] };
      const resultOf = (id) => {
        const result = stream.next().value;
        settled[result.kind]?.push(id);
        return result;
      };
      const { sender, deadLetters } = senderFor((ids) => ids.map(resultOf), eventsMax, service);
      const pending = pendingEvents(count);
      const ids = pending.map(({ event }) => event.id);
      await sender.deliver(pending, (first) =>
        expect([...settled.delivered, ...deadLetters()]).toEqual(
          expect.arrayContaining(ids.slice(0, pending.indexOf(first))),
        ),
      );
      expect([[...settled.delivered, ...deadLetters()].sort(), deadLetters()]).toStrictEqual([
        ids.sort(),
        settled.rejected,
      ]);
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 60 });
});
