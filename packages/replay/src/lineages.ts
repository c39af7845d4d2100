import { confirmedMsAt, evolve, type PastEvent, type PolicyInForce, relive, type State } from "@headgate/engine";
import type { Entity } from "@headgate/schemas";
import { LapsingMap } from "./expiring-map.ts";
import type { Cause } from "./lingering.ts";
import { Spreading } from "./simulation/uncertainty-tracker.ts";

/** The lineages, origins and stored items of a replay. They lapse by the confirmed time. */
export class Lineages {
  readonly doubts = new Spreading();
  readonly #held = new LapsingMap<{ entity: Entity; untilMs: number }>();

  stateAt(atMs: number): State {
    return (key) => this.#held.get(key, atMs)?.entity;
  }

  /** `isAllowed` is for a call, and so is `guess`: why it comes without its arguments. */
  fold(event: PastEvent, isAllowed: boolean, policy: PolicyInForce, guess: Cause | null = null): void {
    const atMs = confirmedMsAt(event);
    const state = this.stateAt(atMs);
    const changes = relive(event, isAllowed, policy, state);
    for (const change of changes) {
      const key = change.entity;
      const held = this.#held.get(key, atMs);
      const entity = evolve(held?.entity, change, event);
      const untilMs = entity.expiresAtMs ?? Number.POSITIVE_INFINITY;
      if (held) {
        held.entity = entity;
        held.untilMs = untilMs;
      } else this.#held.set(key, { entity, untilMs }, atMs);
    }
    if (this.doubts.isConcernedBy(guess)) this.doubts.follow({ event, isAllowed, policy, changes, state, guess });
  }
}
