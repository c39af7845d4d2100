import { lifetimeMsOf, type Question, Replay, type Report } from "@headgate/analysis";
import { type Policy, validatePolicy } from "@headgate/engine";
import type { Order, Start } from "../protocol.ts";
import type { Source } from "./source.ts";
import { placeAt, Walk } from "./walk.ts";

/** How many lifetimes before its window a replay begins, and by how much that grows when it proves too few. */
const LEAD_FACTOR = 4;

type Pass = { readonly start: Start; readonly walk: Walk; readonly leadMs: number };

/**
 * A replay over the log. A session lasts for as long as it is used, so no lead is sure to be enough: when a call in
 * the window belongs to one that may have begun earlier, the replay starts again from further back.
 */
export class Replaying {
  readonly #source: Source;
  readonly #question: Question;
  #replay: Replay;
  #pass: Pass | null = null;
  #latest = Promise.resolve();

  constructor(source: Source, order: Order) {
    this.#source = source;
    this.#question = { ...order, policy: policyOf(order.policy), baseline: policyOf(order.baseline) };
    this.#replay = new Replay(this.#question);
  }

  /** Calls take turns. */
  advance(until: number): Promise<void> {
    this.#latest = this.#latest.then(async () => {
      this.#pass ??= await this.#begin(await this.#lifetimeMs(), until);
      while (!(await this.#walk(this.#pass, until))) this.#pass = await this.#begin(this.#pass.leadMs, until);
    });
    return this.#latest;
  }

  report(): Report {
    return this.#replay.report();
  }

  async #lifetimeMs(): Promise<number> {
    const { policy, baseline } = this.#question;
    const after = policy ? lifetimeMsOf(policy) : await this.#source.shelf.lifetimeMs();
    return Math.max(after, baseline ? lifetimeMsOf(baseline) : 0);
  }

  async #begin(tooShortMs: number, until: number): Promise<Pass> {
    const { shelf } = this.#source;
    const { sinceMs, untilMs, afterSequence } = this.#question;
    const leadMs = LEAD_FACTOR * tooShortMs;
    let start = await shelf.startAt((sinceMs ?? 0) - leadMs);
    // A decision set the shadow, so the log can only end before that time if the decision's clock was ahead.
    if (afterSequence > 0 && start.from >= until) start = await shelf.startAt(0);
    this.#replay = new Replay(this.#question);
    return { start, leadMs, walk: new Walk(this.#source, placeAt(start), untilMs) };
  }

  async #walk({ start, walk }: Pass, until: number): Promise<boolean> {
    const { shelf } = this.#source;
    const { untilMs } = this.#question;
    const replay = this.#replay;
    const end = untilMs === null ? until : Math.min(until, (await shelf.startAt(untilMs)).from);
    const toRead = Math.max(0, end - start.from);
    const afterPage = (): void =>
      void shelf.noteProgress(Math.min(walk.place.from - start.from, toRead), toRead).catch(() => {});
    afterPage();
    return walk.advance(until, {
      take: (entry) => replay.take(entry),
      hasEnough: () => !start.isEarliest && replay.needsEarlierHistory,
      afterPage,
    });
  }
}

function policyOf(document: string | null): Policy | null {
  if (document === null) return null;
  const result = validatePolicy(JSON.parse(document));
  if (!result.valid) throw new Error(`the policy is not valid: ${result.errors.join("; ")}`);
  return result.policy;
}
