import { entityKey, isExpired } from "@headgate/engine/state";
import fc from "fast-check";
import { expect, test } from "vitest";
import { restore } from "./restore.ts";
import { openMemoryStore } from "./state-store/memory.ts";
import { live, MINUTE_MS, openWorld, output } from "./testing/world.ts";

const DAY_MS = 24 * 60 * MINUTE_MS;
const SESSIONS = ["a", "b", "c", "d"];

const session = fc.constantFrom(...SESSIONS);
const event = fc.oneof(
  { weight: 5, arbitrary: fc.tuple(session, fc.constantFrom("x", "y", "z")).map((pair) => output(...pair)) },
  { weight: 1, arbitrary: session.map((id) => ({ kind: "SessionCleared", session: id })) },
  { weight: 1, arbitrary: fc.constant({ kind: "PolicySaved", document: "{}", restoredFrom: null, ifVersion: null }) },
);
const life = fc.record({
  events: fc.array(event, { minLength: 1, maxLength: 4 }),
  laterDays: fc.constantFrom(0, 0, 20, 35),
  failure: fc.option(fc.record({ appendsLeft: fc.nat(10), lands: fc.boolean() })),
  losesView: fc.boolean(),
  isCompacted: fc.boolean(),
});

test("however deciders die and state stores are lost, a restore gives the fold of all decisions", async () => {
  const property = fc.asyncProperty(fc.array(life, { minLength: 2, maxLength: 6 }), async (lives) => {
    const world = openWorld();
    try {
      await live(world, [{ kind: "TenantCreated", name: "t", keyringId: "", keys: [] }]);
      for (const { events, laterDays, failure, losesView, isCompacted } of lives) {
        Object.assign(world, { failure: failure && { ...failure }, isCompacted });
        world.nowMs += laterDays * DAY_MS;
        if (losesView) world.store = openMemoryStore();
        await live(world, events);
      }
      world.failure = null;
      await live(world, [{ kind: "Probed" }]);

      const { entities, causes } = await world.folded();
      expect(causes).toStrictEqual(Array.from({ length: world.sent() }, (_, index) => index + 1));
      const alive = (entity) => (entity && !isExpired(entity, world.nowMs) ? JSON.stringify(entity) : null);
      for (const store of [world.store, openMemoryStore()]) {
        const { state } = await restore(Object.assign(world, { store }).context(new AbortController().signal));
        await state.load([...entities.keys()]);
        for (const [key, entity] of entities)
          expect(JSON.parse(alive(state.get(key)))).toEqual(JSON.parse(alive(entity)));
      }
    } finally {
      await world.close();
    }
  });
  await fc.assert(property, { seed: 2, numRuns: 40 });
});

test("the compacted topic keeps one revision of each live session, and none of an expired one", async () => {
  const world = openWorld();
  const sessions = async () =>
    (await world.survivors("lineage")).map(({ key }) => key).filter((key) => key.includes("/Lineage/"));
  // A snapshot's last step, after its tombstones, is to drop what has expired from the store.
  const store = world.store.partition(0);
  const drop = store.drop.bind(store);
  let sweptAt = 0;
  store.drop = async (revisions) => {
    await drop(revisions);
    const decided = (await world.folded()).causes.length;
    if (await world.isCheckpointed()) sweptAt = decided;
  };
  const isSwept = () => sweptAt === world.sent();
  await live(world, [output("a", "x"), output("a", "y"), output("b", "x")], isSwept);
  await live(world, [output("a", "z")], isSwept);
  world.nowMs += 31 * DAY_MS;
  await live(world, [output("c", "x")], isSwept);
  await live(world, [{ kind: "Probed" }], isSwept);
  expect(await sessions()).toStrictEqual([`${entityKey("t", "Lineage", "session/c")}@5`]);

  // It expires, and is used again before a sweep has found it.
  world.nowMs += 31 * DAY_MS;
  await live(world, [output("c", "y")], isSwept);
  expect(await sessions()).toStrictEqual([`${entityKey("t", "Lineage", "session/c")}@7`]);
  await world.close();
});
