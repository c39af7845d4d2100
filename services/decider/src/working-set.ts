import type { State } from "@headgate/engine";
import type { SetEntity } from "@headgate/history";
import type { Entity, EntityState } from "@headgate/schemas";
import { LRUCache } from "lru-cache";
import type { StateView } from "./view/port.ts";

/** An entity's newest value, and the version that stands in the snapshot topics. */
export type Unsaved = { entity: Entity; readonly savedVersion: number | null };

const ABSENT = Symbol("absent");
const LOAD_KEYS_MAX = 10_000;

const FACT_BYTES = 256;
const PRINT_BYTES = 8;

/** In facts, or their like in memory. */
function weightOf(state: EntityState): number {
  if (state.kind === "Lineage") return state.facts.length;
  if (state.kind === "Origins") {
    return state.sightings.reduce((sum, { prints }) => sum + Math.ceil((prints.length * PRINT_BYTES) / FACT_BYTES), 0);
  }
  if (state.kind === "Mandate") return state.openRuns.length + state.terms.permissions.length;
  if (state.kind === "Run") return state.permissions.length;
  if (state.kind === "Request") return state.violations.reduce((sum, { sources }) => sum + 1 + sources.length, 1);
  return state.kind === "Capability" ? Math.ceil((state.arguments?.ciphertext.length ?? 0) / FACT_BYTES) : 0;
}

/**
 * The entities that the batch in hand reads and changes, over a cache of hot ones, over the view. The cache is sound
 * because a commit that lands proves that nobody else has decided anything since the last one.
 */
export class WorkingSet {
  readonly #view: StateView;
  readonly #cache: LRUCache<string, Entity | typeof ABSENT>;
  readonly #batch = new Map<string, Entity | typeof ABSENT>();
  readonly #missing = new Set<string>();
  #changed = new Map<string, Unsaved>();
  #mark: string;

  constructor(view: StateView, mark: string, cachedFactsMax: number) {
    this.#view = view;
    this.#mark = mark;
    this.#cache = new LRUCache({
      maxSize: cachedFactsMax,
      sizeCalculation: (entity) => 1 + (entity === ABSENT ? 0 : weightOf(entity.state)),
    });
  }

  /** An entity that is not loaded reads as absent, and sets `isMissingSome`: what was worked out from it is void. */
  readonly get: State = (key) => {
    const entity = this.#batch.get(key) ?? this.#cache.get(key);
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
      const entities = await this.#view.load(this.#mark, some);
      for (const [index, key] of some.entries()) this.#batch.set(key, entities[index] ?? ABSENT);
    }
  }

  /** Ends the batch. The next one can start before `applied` settles, as the view keeps its calls in order. */
  flush(mark = this.#mark): { readonly changed: ReadonlyMap<string, Unsaved>; readonly applied: Promise<void> } {
    const changed = this.#changed;
    const entities = Array.from(changed, ([key, { entity }]) => [key, entity] as const);
    const applied = this.#view.apply(this.#mark, mark, entities);
    for (const [key, entity] of this.#batch) this.#cache.set(key, entity);
    this.#batch.clear();
    this.#changed = new Map();
    this.#mark = mark;
    return { changed, applied };
  }
}
