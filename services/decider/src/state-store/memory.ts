import { isExpired } from "@headgate/engine";
import type { Revision } from "@headgate/event-store";
import type { Entity } from "@headgate/schemas";
import { type StateStore, type StateView, ViewMoved } from "./port.ts";

export function openMemoryStore(): StateStore {
  const views = new Map<number, StateView>();
  return {
    view(partition) {
      const view = views.get(partition) ?? new MemoryView();
      views.set(partition, view);
      return view;
    },
    async close() {},
  };
}

class MemoryView implements StateView {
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
    if (mark !== this.#mark) throw new ViewMoved(mark);
    return keys.map((key) => this.#entities.get(key));
  }

  async apply(from: string, to: string, entities: Iterable<readonly [string, Entity]>): Promise<void> {
    if (from !== this.#mark) throw new ViewMoved(from);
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
