import { expect, test } from "vitest";
import { openMemoryStore } from "./state-store/memory.ts";
import { StateConflict } from "./state-store/port.ts";
import { WorkingSet } from "./working-set.ts";

const at = (version) => ({ version, expiresAtMs: null, state: { kind: "Removed" } });

/** Its cache holds one entity. */
async function given() {
  const store = openMemoryStore().partition(0);
  await store.reset("start");
  return { store, state: new WorkingSet(store, "start", 1) };
}

test("a change that the store lacks is still read, though the cache has dropped it", async () => {
  const { store, state } = await given();
  for (const key of ["a", "b", "c"]) state.set(key, at(1), null);
  state.settle("first");
  await state.load(["a", "unknown"]);
  expect([state.get("a"), state.get("unknown"), state.isMissingSome]).toStrictEqual([at(1), undefined, false]);
  expect(await store.load("start", ["a"])).toStrictEqual([undefined]);
});

test("the store gets the last settled version and its mark, and nothing of the batch in hand", async () => {
  const { store, state } = await given();
  for (const version of [1, 2]) {
    state.set("a", at(version), null);
    state.settle(`mark ${version}`);
  }
  state.set("a", at(3), null);
  state.set("b", at(3), null);
  await state.apply();
  expect(await store.load("mark 2", ["a", "b"])).toStrictEqual([at(2), undefined]);
  expect([state.get("a"), state.unappliedCount]).toStrictEqual([at(3), 0]);
});

test("a store that was emptied meanwhile takes no changes", async () => {
  const { store, state } = await given();
  state.set("a", at(1), null);
  state.settle("first");
  await store.reset("another's");
  await expect(state.apply()).rejects.toThrow(StateConflict);
});
