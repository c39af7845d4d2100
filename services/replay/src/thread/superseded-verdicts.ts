/** Finds the verdicts that a replay must not count, because no agent received them. */

import { type EventId, formatEventId } from "@headgate/schemas";
import { decodePage, type HistorySource } from "./source.ts";

/**
 * The verdicts that no agent received, because a front had already answered by itself. That answer comes later in the
 * log than the verdict which it supersedes, so it has to be found by reading ahead.
 */
export class SupersededVerdicts {
  /** True once a verdict has been treated as delivered, and an answer was then found that may supersede it. */
  hasMissedOne = false;
  /** The offset up to which `readAhead` has read. */
  readUntil = 0;
  readonly #source: HistorySource;
  readonly #superseded = new Set<string>();
  /** For each sender, the highest event number whose verdict was treated as delivered. */
  readonly #highestDelivered = new Map<string, number>();

  constructor(source: HistorySource) {
    this.#source = source;
  }

  /** Looks for fronts' own answers between these offsets of `decisions`. */
  async readAhead(from: number, until: number): Promise<void> {
    const { history, decoders } = this.#source;
    for (let offset = from; offset < until; ) {
      const page = await history.read("decisions", offset, until);
      const decisionAt = await decodePage("decisions", page, decoders.degradedAnswers);
      for (const index of page.offsets.keys()) {
        const { outcome } = decisionAt(index);
        if (outcome.kind === "DegradedAnswerRecorded") this.noteSuperseded(outcome.supersedes);
      }
      offset = page.nextOffset;
    }
    this.readUntil = until;
  }

  noteSuperseded(id: EventId): void {
    const name = formatEventId(id);
    if (this.#superseded.has(name)) return;
    this.#superseded.add(name);
    this.hasMissedOne ||= id.number <= (this.#highestDelivered.get(id.sender) ?? 0);
  }

  /** Notes the verdict on this event, and says whether it is known to be superseded. */
  noteVerdict(id: EventId): boolean {
    if (this.#superseded.size > 0 && this.#superseded.has(formatEventId(id))) return true;
    if (id.number > (this.#highestDelivered.get(id.sender) ?? 0)) this.#highestDelivered.set(id.sender, id.number);
    return false;
  }

  /** Prepares for a walk that starts again. What is known to be superseded stays known. */
  restart(): void {
    this.hasMissedOne = false;
    this.#highestDelivered.clear();
  }
}
