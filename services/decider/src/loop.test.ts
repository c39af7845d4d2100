import { pause } from "@headgate/common/backoff";
import { entityKey } from "@headgate/engine/state";
import { NO_TENANT } from "@headgate/event-store";
import { expect, onTestFinished, test, vi } from "vitest";
import { DecidingLoop } from "./loop.ts";
import { restore } from "./restore.ts";
import { openWorld, output } from "./testing/world.ts";

/** A decider at work. `arrange` may change its parts before it starts. */
async function running(arrange) {
  const [world, ending] = [openWorld(), new AbortController()];
  const context = { ...world.context(ending.signal), settings: { snapshotIntervalMs: 60_000, cachedFactsMax: 12 } };
  const restored = await restore(context);
  arrange({ context, ...restored });
  const loop = new DecidingLoop(context, restored, () => ending.abort()).run();
  onTestFinished(async () => {
    ending.abort();
    await loop;
    await world.close();
  });
  const untilDecided = () => vi.waitUntil(async () => (await world.folded()).causes.length === world.sent(), 10_000);
  return { world, untilDecided };
}

test("a decider that has outrun its snapshot goes on deciding", async () => {
  const { world, untilDecided } = await running(({ context, snapshots }) => {
    vi.spyOn(snapshots, "isFull", "get").mockReturnValue(true);
    snapshots.write = () => pause(3_600_000, context.signal);
  });
  for (const session of ["a", "b", "c", "d"]) {
    await world.send(output(session, "x"));
    await untilDecided();
  }
  expect((await world.folded()).causes).toStrictEqual([1, 2, 3, 4]);
});

test("a chain stays whole if the store is written while a dead letter is on its way", async () => {
  const { world, untilDecided } = await running(({ context, state, snapshots }) => {
    snapshots.isDue = () => false;
    const { append } = context.log;
    context.log.append = async (to, records) => {
      if (to.topic === "dead-letters") await state.apply();
      return append(to, records);
    };
  });
  // The session's facts push the chain's head out of the cache, before the store has heard of it.
  await world.sendRubbish();
  for (let tool = 0; tool < 10; tool++) await world.send(output("a", `tool-${tool}`));
  await untilDecided();
  await Promise.all([world.sendRubbish(), world.send(output("b", "x")), world.sendRubbish()]);
  await untilDecided();
  expect((await world.folded()).entities.get(entityKey(NO_TENANT, "Head")).version).toBe(3);
});
