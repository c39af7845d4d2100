import { evolve, type PastEvent, type State, sessionKey, sessionOfMandate } from "@headgate/engine";
import type { Entity, EntityChange } from "@headgate/schemas";
import { LapsingMap } from "./lapsing.ts";

const MANDATE_PREFIX = sessionKey(sessionOfMandate(""));

type Held = { entity: Entity; untilMs: number; knownSinceMs: number };

/**
 * The lineages of a replay, and which of them may lack something. After a gap, one that is first seen within a lifetime
 * may have begun earlier, and stays in doubt until it lapses or is cleared.
 */
export class Lineages {
  /** Set when `state` is asked for a lineage that is in doubt. */
  hasReadDoubtful = false;
  /** The history's clock, which must not run backwards. */
  atMs = 0;
  readonly #held = new LapsingMap<Held>();
  #doubtUntilMs = Number.NEGATIVE_INFINITY;

  readonly state: State = (key) => {
    const held = this.#held.get(key, this.atMs);
    if (this.#doubtUntilMs > (held?.knownSinceMs ?? this.#knownSinceIfNew(key))) this.hasReadDoubtful = true;
    return held?.entity;
  };

  doubtUntil(untilMs: number): void {
    this.#doubtUntilMs = Math.max(this.#doubtUntilMs, untilMs);
  }

  fold(changes: readonly EntityChange[], event: PastEvent): void {
    for (const change of changes) {
      const key = change.entity;
      const held = this.#held.get(key, this.atMs);
      const entity = evolve(held?.entity, change, event);
      const untilMs = entity.expiresAtMs ?? Number.POSITIVE_INFINITY;
      const knownSinceMs =
        event.kind === "clear" || event.kind === "opening"
          ? Math.max(this.atMs, this.#doubtUntilMs)
          : (held?.knownSinceMs ?? this.#knownSinceIfNew(key));
      if (!held) this.#held.set(key, { entity, untilMs, knownSinceMs }, this.atMs);
      else [held.entity, held.untilMs, held.knownSinceMs] = [entity, untilMs, knownSinceMs];
    }
  }

  /** A mandate's session can lie idle for weeks, so it is whole only if the history has its opening. */
  #knownSinceIfNew(key: string): number {
    return key.startsWith(MANDATE_PREFIX) ? Number.NEGATIVE_INFINITY : this.atMs;
  }
}
