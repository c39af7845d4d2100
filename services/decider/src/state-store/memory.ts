/** The state store of the embedded mode. It lives in memory, and is rebuilt from the log at each start. */

import { isExpired } from "@headgate/engine/state";
import type { Revision } from "@headgate/event-store";
import type { Entity } from "@headgate/schemas";
import { type PartitionState, StateConflict, type StateStore } from "./port.ts";

export function openMemoryStore(): StateStore {
  const partitions = new Map<number, PartitionState>();
  return {
    partition(partition) {
      const store = partitions.get(partition) ?? new MemoryState();
      partitions.set(partition, store);
      return store;
    },
    async close() {},
  };
}

class MemoryState implements PartitionState {
  readonly #entities = new Map<string, Entity>();
  #mark: string | null = null;
  #walk = this.#entities.entries();

  async mark(): Promise<string | null> {
    return this.#mark;
  }

  async reset(mark: string): Promise<void> {
    this.#entities.clear();
    this.#mark = mark;
  }

  async load(mark: string, keys: readonly string[]): Promise<(Entity | undefined)[]> {
    if (mark !== this.#mark) throw new StateConflict(mark);
    return keys.map((key) => this.#entities.get(key));
  }

  async apply(from: string, to: string, entities: Iterable<readonly [string, Entity]>): Promise<void> {
    if (from !== this.#mark) throw new StateConflict(from);
    for (const [key, entity] of entities) this.#entities.set(key, entity);
    this.#mark = to;
  }

  async findExpired(atMs: number, count: number): Promise<Revision[]> {
    const expired: Revision[] = [];
    for (let seen = 0; seen < count; seen++) {
      const step = this.#walk.next();
      if (step.done) {
        this.#walk = this.#entities.entries();
        break;
      }
      const [key, entity] = step.value;
      if (isExpired(entity, atMs)) expired.push({ key, version: entity.version });
    }
    return expired;
  }

  async drop(revisions: readonly Revision[]): Promise<void> {
    for (const { key, version } of revisions) {
      if (this.#entities.get(key)?.version === version) this.#entities.delete(key);
    }
  }
}
