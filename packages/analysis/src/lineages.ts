import { evolve, type PastEvent, type PolicyInForce, relive, type State, sessionKey } from "@headgate/engine";
import type { Entity } from "@headgate/schemas";
import { Doubts } from "./doubts.ts";
import { LapsingMap } from "./lapsing.ts";

/** The lineages of a replay. Its clock must not run backwards. */
export class Lineages {
  readonly doubts = new Doubts();
  readonly #held = new LapsingMap<{ entity: Entity; untilMs: number }>();

  stateAt(atMs: number): State {
    return (key) => this.#held.get(key, atMs)?.entity;
  }

  /** `isAllowed` is for a call. */
  fold(event: PastEvent, isAllowed: boolean, policy: PolicyInForce): void {
    const { atMs } = event;
    const changes = relive(event, isAllowed, policy, this.stateAt(atMs));
    // Whether a dismissal reaches the principal hangs on all that the session had read.
    const ownKey = event.kind === "dismissal" ? sessionKey(event.session) : null;
    const isGuess = ownKey !== null && this.doubts.has(ownKey, atMs, policy.version);
    for (const change of changes) {
      const key = change.entity;
      const held = this.#held.get(key, atMs);
      const entity = evolve(held?.entity, change, event);
      const untilMs = entity.expiresAtMs ?? Number.POSITIVE_INFINITY;
      if (held) {
        held.entity = entity;
        held.untilMs = untilMs;
      } else this.#held.set(key, { entity, untilMs }, atMs);
      if (isGuess && key !== ownKey) this.doubts.spreadTo(key, untilMs, atMs);
    }
    this.doubts.follow(event, changes, policy);
  }
}
