/** The report's `engine` section, which separates a new engine's changes from a new policy's. */

import { ENGINE_VERSION } from "@headgate/engine";
import type { PastCall } from "@headgate/engine/replay";
import type { Report } from "../report/schema.ts";
import type { SimulatedAnswer, Simulation } from "../simulation/simulation.ts";
import { changeOf, countChange, isSameSet, noCounts, responsibleRule } from "./counts.ts";
import { Samples } from "./samples.ts";

/**
 * Counts the answers that differ only because the engine does. They are found by judging the history with today's
 * engine under the policies that were in force, and comparing that with the record.
 */
export class EngineChanges {
  readonly #versions = new Set<number>();
  readonly #counts = noCounts();
  readonly #samples = new Samples();
  #rulesChanged = 0;

  /**
   * Whether another engine decided any call so far. It stays true, because what that engine left in a session also
   * shapes today's answers.
   */
  get hasOtherEngine(): boolean {
    return this.#versions.size > 0;
  }

  noteEngineOf({ engineVersion }: PastCall): void {
    if (engineVersion !== ENGINE_VERSION) this.#versions.add(engineVersion);
  }

  /** Compares a call's recorded answer with `today`, the answer that the simulation `side` gave. */
  count(call: PastCall, today: SimulatedAnswer, side: Simulation): void {
    const before = call.recorded;
    const change = changeOf(before.action, today.action);
    this.#counts.calls += 1;
    if (change === null) {
      this.#rulesChanged += Number(!isSameSet(before.rules, today.rules));
      return;
    }
    countChange(this.#counts, change);
    const rule = responsibleRule(change, before, today);
    this.#samples.offer({ call, before, after: today, change, rule }, (each) => side.lineageAt(each));
  }

  report(): Report["engine"] {
    return {
      version: ENGINE_VERSION,
      recorded_versions: [...this.#versions].sort((a, b) => a - b),
      ...this.#counts,
      rules_changed: this.#rulesChanged,
      samples: this.#samples.report(),
    };
  }
}
