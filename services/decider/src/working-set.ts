/** The decider's cache of entities, in front of the state store. */

import type { State } from "@headgate/engine";
import type { SetEntity } from "@headgate/event-store";
import type { Entity, EntityState } from "@headgate/schemas";
import { LRUCache } from "lru-cache";
import type { PartitionState } from "./state-store/port.ts";

/** An entity's newest value, and the version that the snapshot topics hold. */
export type Unsaved = { entity: Entity; readonly savedVersion: number | null };

const ABSENT = Symbol("absent");
const LOAD_KEYS_MAX = 10_000;

const FACT_BYTES = 256;
const FINGERPRINT_BYTES = 8;

/** Roughly how much memory an entity takes, counted in facts. */
function weightOf(state: EntityState): number {
  if (state.kind === "Lineage") return state.facts.length;
  if (state.kind === "Origins") {
    return state.fingerprintSets.reduce(
      (sum, { fingerprints }) => sum + Math.ceil((fingerprints.length * FINGERPRINT_BYTES) / FACT_BYTES),
      0,
    );
  }
  if (state.kind === "Mandate") return state.openRuns.length + state.terms.permissions.length;
  if (state.kind === "Run") return state.permissions.length;
  if (state.kind === "Request") return state.violations.reduce((sum, { sources }) => sum + 1 + sources.length, 1);
  return state.kind === "Capability" ? Math.ceil((state.arguments?.ciphertext.length ?? 0) / FACT_BYTES) : 0;
}

/**
 * The entities that the engine reads and changes. A key is looked up in the current batch, then in a cache of recently
 * used entities, then in the changes that have not yet been applied, and is otherwise loaded from the state store. The
 * cache is sound because a commit that lands proves that nobody else has decided anything since the last one.
 */
export class WorkingSet {
  readonly #store: PartitionState;
  readonly #cache: LRUCache<string, Entity | typeof ABSENT>;
  readonly #batch = new Map<string, Entity | typeof ABSENT>();
  readonly #missing = new Set<string>();
  #changed = new Map<string, Unsaved>();
  #unapplied = new Map<string, Entity>();
  /** The store's mark, once the calls in flight have reached it. */
  #mark: string;
  #settledMark: string;

  constructor(store: PartitionState, mark: string, cachedFactsMax: number) {
    this.#store = store;
    this.#mark = mark;
    this.#settledMark = mark;
    this.#cache = new LRUCache({
      maxSize: cachedFactsMax,
      sizeCalculation: (entity) => 1 + (entity === ABSENT ? 0 : weightOf(entity.state)),
    });
  }

  /**
   * An entity that is not loaded reads as absent and sets `isMissingSome`. Whatever was computed from it must be
   * discarded.
   */
  readonly get: State = (key) => {
    const entity = this.#batch.get(key) ?? this.#cache.get(key) ?? this.#unapplied.get(key);
    if (entity === undefined) this.#missing.add(key);
    return entity === ABSENT ? undefined : entity;
  };

  readonly set: SetEntity = (key, entity, savedVersion) => {
    this.#batch.set(key, entity);
    const unsaved = this.#changed.get(key);
    if (unsaved) unsaved.entity = entity;
    else this.#changed.set(key, { entity, savedVersion });
  };

  get isMissingSome(): boolean {
    return this.#missing.size > 0;
  }

  /** Loads these keys, and all that `get` has missed. */
  async load(keys: readonly string[] = []): Promise<void> {
    for (const key of keys) this.get(key);
    const missing = [...this.#missing];
    this.#missing.clear();
    while (missing.length > 0) {
      const some = missing.splice(0, LOAD_KEYS_MAX);
      const entities = await this.#store.load(this.#mark, some);
      for (const [index, key] of some.entries()) this.#batch.set(key, entities[index] ?? ABSENT);
    }
  }

  /** Ends a batch that has been committed, and returns its changes. The state store gets them at the next `apply`. */
  settle(mark: string): ReadonlyMap<string, Unsaved> {
    const changed = this.#changed;
    for (const [key, { entity }] of changed) this.#unapplied.set(key, entity);
    for (const [key, entity] of this.#batch) this.#cache.set(key, entity);
    this.#batch.clear();
    this.#changed = new Map();
    this.#settledMark = mark;
    return changed;
  }

  /** The number of entities of which the state store has an older version. */
  get unappliedCount(): number {
    return this.#unapplied.size;
  }

  /**
   * Brings the store up to the last settled batch. Work can go on meanwhile, because the store keeps its calls in
   * order.
   */
  apply(): Promise<void> {
    const applied = this.#store.apply(this.#mark, this.#settledMark, this.#unapplied);
    this.#unapplied = new Map();
    this.#mark = this.#settledMark;
    return applied;
  }

  flush(mark = this.#settledMark): { readonly changed: ReadonlyMap<string, Unsaved>; readonly applied: Promise<void> } {
    return { changed: this.settle(mark), applied: this.apply() };
  }
}
