import { type Decided, type Entry, entryOf } from "@headgate/replay";
import type { ExportCursor } from "@headgate/schemas";
import type { Page, Start } from "../protocol.ts";
import { Events } from "./events.ts";
import type { LateVerdicts } from "./late-verdicts.ts";
import { valuesOf } from "./pages.ts";
import type { Source } from "./source.ts";

export type Place = Omit<ExportCursor, "until" | "hasTerms" | "hasNames">;

export type Walker = {
  take(entry: Entry): void;
  /** Asked after each decision and each page. */
  hasEnough(): boolean;
  beforePage?(): Promise<void>;
  afterPage?(): void;
};

export function placeAt({ from, missingUntilMs }: Start): Place {
  return { from, missingUntilMs, sequence: 0, policyVersion: 0 };
}

/** Goes through a tenant's decisions beside their events, and gives each entry with the policies and gaps before it. */
export class Walk {
  readonly place: { -readonly [Name in keyof Place]: Place[Name] };
  readonly #source: Source;
  readonly #lateVerdicts: LateVerdicts;
  readonly #untilMs: number;
  readonly #givenVersions: Set<number>;

  constructor(source: Source, place: Place, untilMs: number | null, lateVerdicts: LateVerdicts) {
    this.#lateVerdicts = lateVerdicts;
    this.#source = source;
    this.place = { ...place };
    this.#untilMs = untilMs ?? Number.POSITIVE_INFINITY;
    this.#givenVersions = new Set([0, place.policyVersion]);
  }

  /** Whether it came to the offset, or to its end in time, before the walker had enough. */
  async advance(until: number, walker: Walker): Promise<boolean> {
    const { shelf, decoders, keys } = this.#source;
    const { place } = this;
    const events = new Events(this.#source, (await shelf.bounds("tool-events")).end);
    while (place.from < until) {
      await walker.beforePage?.();
      const page = await shelf.read("decisions", place.from, until);
      if (page.from > place.from) place.missingUntilMs = null;
      const decisionAt = await valuesOf("decisions", page, decoders.decisions);
      for (const [index, offset] of page.offsets.entries()) {
        const decision = decisionAt(index);
        if (decision.atMs - (decision.unconfirmedMs ?? 0) >= this.#untilMs) return true;
        if (!events.hasReached(decision.inputOffset)) await events.reach(decision.inputOffset);
        const event = events.at(decision.inputOffset);
        place.from = offset + 1;
        if (!event) {
          place.missingUntilMs = decision.atMs;
          continue;
        }
        if (decision.sequence !== place.sequence + 1) walker.take(await this.#gapBefore(decision));
        place.sequence = decision.sequence;
        place.missingUntilMs = null;

        const { outcome } = decision;
        if (outcome.kind === "DegradedAnswerRecorded") this.#lateVerdicts.noteSuperseded(outcome.supersedes);
        const isSuperseded = outcome.kind === "CallJudged" && this.#lateVerdicts.noteVerdict(event.metadata.id);
        const entry = entryOf(decision, event, keys);
        if (entry) {
          place.policyVersion = decision.policyVersion;
          const older = (entry.kind === "call" && (entry.pinnedVersion ?? entry.assessedVersion)) || 0;
          if (!this.#givenVersions.has(older)) await this.#givePolicy(older, walker);
          if (!this.#givenVersions.has(decision.policyVersion)) await this.#givePolicy(decision.policyVersion, walker);
          walker.take(isSuperseded && entry.kind === "call" ? { ...entry, isSuperseded } : entry);
        } else if (outcome.kind === "ActionAudited") await this.#giveSavedPolicy(page, index, walker);
        if (walker.hasEnough()) return false;
      }
      place.from = page.nextOffset;
      walker.afterPage?.();
      if (place.from < until && walker.hasEnough()) return false;
    }
    return true;
  }

  async #gapBefore({ atMs }: Decided): Promise<Entry> {
    const missingUntilMs = Math.min(atMs, this.place.missingUntilMs ?? atMs);
    const lifetimeMs = await this.#source.shelf.lifetimeMs(missingUntilMs);
    const itemLifetimeMs = await this.#source.shelf.itemLifetimeMs();
    return { kind: "gap", atMs: missingUntilMs, lifetimeMs, itemLifetimeMs };
  }

  async #givePolicy(version: number, walker: Walker): Promise<void> {
    const document = await this.#source.shelf.policy(version);
    this.#givenVersions.add(version);
    if (document !== undefined) walker.take({ kind: "policy", version, document });
  }

  /** The history has every policy that was saved within it, even one that the tenant's state no longer keeps. */
  async #giveSavedPolicy(page: Page, index: number, walker: Walker): Promise<void> {
    const wholeAt = await valuesOf("decisions", page, this.#source.decoders.wholeDecisions);
    for (const { change } of wholeAt(index).changes) {
      if (change.kind !== "Replaced" || change.state.kind !== "PolicyVersion") continue;
      const { version, document } = change.state;
      if (!this.#givenVersions.has(version)) walker.take({ kind: "policy", version, document });
      this.#givenVersions.add(version);
      this.place.policyVersion = version;
    }
  }
}
