import { entityKey } from "@headgate/engine/state";
import { expect, onTestFinished, test } from "vitest";
import { restore } from "./restore.ts";
import { openMemoryStore } from "./state-store/memory.ts";
import { live, MINUTE_MS, openWorld, output } from "./testing/world.ts";

const AHEAD_MS = 100 * 24 * 60 * MINUTE_MS;
const shortSessions = JSON.stringify({ session_ttl_seconds: 600 });

// The world's log stands in for a broker, and dates each record by a clock of its own.
test.each([
  ["the broker's clock", { brokerErrorMs: AHEAD_MS }, false],
  ["both clocks", { brokerErrorMs: AHEAD_MS, errorMs: AHEAD_MS }, false],
  ["both clocks from the decider's start", { brokerErrorMs: AHEAD_MS, errorMs: AHEAD_MS }, true],
])("with %s 100 days ahead, no session or event id is swept or overwritten", async (_, errors, isRestarted) => {
  const world = openWorld();
  onTestFinished(world.close);
  await live(world, [
    { kind: "TenantCreated", name: "t", keyringId: "", keys: [] },
    { kind: "PolicySaved", document: shortSessions, restoredFrom: null, ifVersion: null },
    output("busy", "x"),
    output("idle", "x"),
  ]);
  Object.assign(world, errors);
  if (isRestarted) world.clock = world.newClock();
  for (const tool of ["y", "z"]) {
    await live(world, [output("busy", tool), { kind: "Probed" }]);
    world.nowMs += 2 * MINUTE_MS;
  }
  Object.assign(world, { brokerErrorMs: 0, errorMs: 0, isCompacted: true, store: openMemoryStore() });
  await live(world, [{ kind: "Probed" }]);

  expect((await world.folded()).decisions.at(-1).atMs).toBe(world.nowMs);
  const { state } = await restore(world.context(new AbortController().signal));
  const keys = ["busy", "idle"].map((session) => entityKey("t", "Lineage", `session/${session}`));
  const sender = entityKey("t", "Sender", "test");
  await state.load([...keys, sender]);
  expect(keys.map((key) => state.get(key)?.state.facts.map(({ tool }) => tool))).toStrictEqual([
    ["x", "y", "z"],
    ["x"],
  ]);
  expect(state.get(sender).state.seen).toEqual([{ first: 1, last: world.sent() }]);
});
