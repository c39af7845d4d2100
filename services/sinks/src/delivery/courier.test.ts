import { testEvent } from "@headgate/audit";
import fc from "fast-check";
import { beforeEach, expect, test, vi } from "vitest";
import { limits } from "../limits.ts";
import { Progress } from "../progress.ts";
import { scratchService } from "../testing/service.ts";
import { Courier } from "./courier.ts";

const pausesMs = vi.hoisted(() => []);
vi.mock("@headgate/log", async (original) => ({ ...(await original()), pause: async (ms) => void pausesMs.push(ms) }));
beforeEach(() => void pausesMs.splice(0));

const delivered = { kind: "delivered" };
const rejected = { kind: "rejected", reason: "no" };
const deferred = (afterMs?: number) => ({ kind: "deferred", reason: "later", afterMs });
const parcelsOf = (count, first = 0) =>
  Array.from({ length: count }, (_, index) => ({ event: testEvent(`e${first + index}`, "acme", "siem", 0) }));

/** `answer` is given the ids of each try's events. */
function courierFor(answer, eventsMax = 3, service = scratchService()) {
  const progress = new Progress(service, 0);
  const tries = [];
  async function send(events) {
    tries.push(events.map(({ id }) => id));
    return answer(tries.at(-1));
  }
  const courier = new Courier({ ...service, progress, reader: "r", label: "l", transport: { eventsMax, send } });
  return { ...service, courier, tries, letters: () => [...progress.letters("r").keys()] };
}
const inTurn =
  (...answers) =>
  () =>
    answers.shift();

test("after a partial failure only what is left is sent again, with more to fill the batch", async () => {
  const { courier, tries, letters } = courierFor(
    inTurn([delivered, deferred(), rejected], [delivered, delivered, deferred()], [delivered]),
  );
  await courier.deliver(parcelsOf(5));
  expect([tries, letters(), pausesMs.length]).toStrictEqual([
    [["e0", "e1", "e2"], ["e1", "e3", "e4"], ["e4"]],
    ["e2"],
    2,
  ]);
});

test("the pause doubles up to its limit, and starts afresh once something gets through", async () => {
  const outage = Array(9).fill([deferred()]);
  const { courier } = courierFor(inTurn(...outage, [delivered], [deferred()], [delivered]), 1);
  await courier.deliver(parcelsOf(2));
  const ceilings = [250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000, 250];
  expect(pausesMs.map((ms, index) => ms >= ceilings[index] / 2 && ms <= ceilings[index])).toStrictEqual(
    Array(10).fill(true),
  );
});

test("a receiver is left alone for as long as it asks, up to an hour", async () => {
  const { courier } = courierFor(inTurn([deferred(7000), deferred(90_000)], [delivered, deferred(1e12)], [delivered]));
  await courier.deliver(parcelsOf(2));
  expect(pausesMs).toStrictEqual([90_000, 3_600_000]);
});

test("a transport that throws, or says nothing of an event, has delivered nothing", async () => {
  const errors = [];
  const { courier, tries } = courierFor(() => {
    errors.push(courier.error);
    if (tries.length === 1) throw new Error("refused");
    return tries.length === 2 ? [] : [delivered];
  });
  await courier.deliver(parcelsOf(1));
  expect([...errors, courier.error]).toStrictEqual([null, "refused", expect.stringContaining("did not say"), null]);
});

test("with no room for another dead letter it waits, and loses nothing", async () => {
  const { courier, tries, letters } = courierFor(
    (ids) => ids.map(() => (courier.error ? delivered : rejected)),
    20_000,
  );
  await courier.deliver(parcelsOf(limits.lettersMax + 1));
  expect([letters().length, tries[1]]).toStrictEqual([limits.lettersMax, [`e${limits.lettersMax}`]]);
});

test("a dead letter that is discarded while it is being sent again does not come back", async () => {
  const service = scratchService();
  const progress = new Progress(service, 0);
  const set = (id, letter) => progress.setLetter("r", id, letter, service.signal);
  const letter = { kind: "SinkDeadLetter", eventJson: "{}", reason: "no", rejectedAtMs: 1, isDue: true };
  for (const id of ["e0", "e1", "e2"]) await set(id, letter);
  const tried = [];
  async function send([{ id }]) {
    tried.push(id);
    await Promise.all([set("e0", null), set("e1", null)]);
    return [rejected];
  }
  const transport = { eventsMax: 1, send };
  await new Courier({ ...service, progress, reader: "r", label: "l", transport, carriesLetters: true }).deliver(
    parcelsOf(3),
  );
  expect([tried, [...progress.letters("r")]]).toMatchObject([["e0", "e2"], [["e2", { isDue: false }]]]);
});

test("an abort ends it with an error, so that no caller moves past what was not sent", async () => {
  const { courier, ending } = courierFor(() => {
    ending.abort(new Error("revoked"));
    return [deferred()];
  });
  await expect(courier.deliver(parcelsOf(1))).rejects.toThrow("revoked");
});

test("whatever the fates, each event is settled once, and none before the first that waits is unsettled", async () => {
  const service = scratchService();
  const fates = fc.infiniteStream(fc.constantFrom(delivered, rejected, deferred()));
  const property = fc.asyncProperty(
    fc.nat(30),
    fc.integer({ min: 1, max: 8 }),
    fates,
    async (count, eventsMax, stream) => {
      const settled = { delivered: [], rejected: [] };
      const fateOf = (id) => {
        const fate = stream.next().value;
        settled[fate.kind]?.push(id);
        return fate;
      };
      const { courier, letters } = courierFor((ids) => ids.map(fateOf), eventsMax, service);
      const parcels = parcelsOf(count);
      const ids = parcels.map(({ event }) => event.id);
      await courier.deliver(parcels, (first) =>
        expect([...settled.delivered, ...letters()]).toEqual(
          expect.arrayContaining(ids.slice(0, parcels.indexOf(first))),
        ),
      );
      expect([[...settled.delivered, ...letters()].sort(), letters()]).toStrictEqual([ids.sort(), settled.rejected]);
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 60 });
});
