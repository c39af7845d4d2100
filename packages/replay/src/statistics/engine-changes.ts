import { ENGINE_VERSION, type Judged, type PastCall } from "@headgate/engine";
import type { Report } from "../report/schema.ts";
import type { Counterfactual, Rejudged } from "../simulation/simulation.ts";
import { causeOf, changeOf, countChange, isSameSet, noCounts } from "./counts.ts";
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

  /** It stays true, because what another engine left in a session also shapes the answers of today's. */
  get hasOtherEngine(): boolean {
    return this.#versions.size > 0;
  }

  noteEngineOf({ engineVersion }: PastCall): void {
    if (engineVersion !== ENGINE_VERSION) this.#versions.add(engineVersion);
  }

  /** `today` is the answer that `side` gave to the call. */
  count(call: PastCall, today: Rejudged, side: Counterfactual): void {
    const before = call.recorded;
    const change = changeOf(before.action, today.action);
    this.#counts.calls += 1;
    if (change === null) {
      this.#rulesChanged += Number(!isSameSet(before.rules, today.rules));
      return;
    }
    countChange(this.#counts, change);
    const rule = causeOf(change, before, today);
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

export function isSameAnswer(first: Judged, second: Judged): boolean {
  return first.action === second.action && isSameSet(first.rules, second.rules);
}
