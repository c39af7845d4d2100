import { LapsingMap } from "./expiring-map.ts";

/** Why some state may differ from the real one. */
export type Cause = "before_history" | "unreadable_arguments" | "not_exported";

type Doubted = { readonly cause: Cause; readonly untilMs: number };

/** Doubt over entities that only the end of their lifetime makes sure again: sessions' origins, or stores' items. */
export class Lingering {
  readonly #some = new LapsingMap<Doubted>();
  readonly #exempt = new Set<string>();
  #all: Doubted = { cause: "before_history", untilMs: 0 };

  causeOf(key: string, atMs: number): Cause | null {
    return this.#of(key, atMs)?.cause ?? null;
  }

  doubtAll(cause: Cause, untilMs: number): void {
    this.#exempt.clear();
    if (untilMs > this.#all.untilMs) this.#all = { cause, untilMs };
  }

  doubt(key: string, cause: Cause, untilMs: number, atMs: number): void {
    this.#some.set(key, { cause, untilMs: Math.max(untilMs, this.#of(key, atMs)?.untilMs ?? 0) }, atMs);
  }

  /** For one that cannot have been there before. */
  exempt(key: string, atMs: number): void {
    if (atMs < this.#all.untilMs) this.#exempt.add(key);
  }

  #of(key: string, atMs: number): Doubted | undefined {
    const own = this.#some.get(key, atMs);
    const all = atMs < this.#all.untilMs && !this.#exempt.has(key) ? this.#all : undefined;
    return own && own.untilMs > (all?.untilMs ?? 0) ? own : all;
  }
}
