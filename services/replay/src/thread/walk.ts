/** Reads a tenant's history from the log as a series of entries, for replays and exports alike. */

import { entryOf, type HistoryEntry, type ReplayedDecision, type ReplayedEvent } from "@headgate/replay";
import type { ExportCursor } from "@headgate/schemas";
import type { Page, Start } from "../protocol.ts";
import { decodePage, type HistorySource } from "./source.ts";
import type { SupersededVerdicts } from "./superseded-verdicts.ts";

/** How far a walk has come, which is enough to resume it. */
export type Place = Omit<ExportCursor, "until" | "hasTerms" | "hasNames">;

/** Receives a walk's entries, and can stop it. */
export type HistoryVisitor = {
  take(entry: HistoryEntry): void;
  /** Says whether to stop. It is called after each decision and each page. */
  hasEnough(): boolean;
  beforePage?(): Promise<void>;
  afterPage?(): void;
};

export function placeAt({ from, missingUntilMs }: Start): Place {
  return { from, missingUntilMs, sequence: 0, policyVersion: 0 };
}

/** Joins a tenant's decisions with their events, and emits each entry after the policies and gaps that precede it. */
export class HistoryWalk {
  readonly place: { -readonly [Name in keyof Place]: Place[Name] };
  readonly #source: HistorySource;
  readonly #superseded: SupersededVerdicts;
  readonly #untilMs: number;
  readonly #emittedVersions: Set<number>;

  constructor(source: HistorySource, place: Place, untilMs: number | null, superseded: SupersededVerdicts) {
    this.#superseded = superseded;
    this.#source = source;
    this.place = { ...place };
    this.#untilMs = untilMs ?? Number.POSITIVE_INFINITY;
    this.#emittedVersions = new Set([0, place.policyVersion]);
  }

  /** Walks on. It gives true on reaching the offset or the window's end, and false if the visitor stopped it first. */
  async advance(until: number, visitor: HistoryVisitor): Promise<boolean> {
    const { history, decoders, keys } = this.#source;
    const { place } = this;
    const events = new EventLookup(this.#source, (await history.bounds("tool-events")).end);
    while (place.from < until) {
      await visitor.beforePage?.();
      const page = await history.read("decisions", place.from, until);
      if (page.from > place.from) place.missingUntilMs = null;
      const decisionAt = await decodePage("decisions", page, decoders.decisions);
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
        if (decision.sequence !== place.sequence + 1) visitor.take(await this.#gapBefore(decision));
        place.sequence = decision.sequence;
        place.missingUntilMs = null;

        const { outcome } = decision;
        if (outcome.kind === "DegradedAnswerRecorded") this.#superseded.noteSuperseded(outcome.supersedes);
        const isSuperseded = outcome.kind === "CallJudged" && this.#superseded.noteVerdict(event.metadata.id);
        const entry = entryOf(decision, event, keys);
        if (entry) {
          place.policyVersion = decision.policyVersion;
          const older = (entry.kind === "call" && (entry.pinnedVersion ?? entry.assessedVersion)) || 0;
          if (!this.#emittedVersions.has(older)) await this.#emitPolicy(older, visitor);
          if (!this.#emittedVersions.has(decision.policyVersion))
            await this.#emitPolicy(decision.policyVersion, visitor);
          visitor.take(isSuperseded && entry.kind === "call" ? { ...entry, isSuperseded } : entry);
        } else if (outcome.kind === "ActionAudited") await this.#emitSavedPolicy(page, index, visitor);
        if (visitor.hasEnough()) return false;
      }
      place.from = page.nextOffset;
      visitor.afterPage?.();
      if (place.from < until && visitor.hasEnough()) return false;
    }
    return true;
  }

  async #gapBefore({ atMs }: ReplayedDecision): Promise<HistoryEntry> {
    const missingUntilMs = Math.min(atMs, this.place.missingUntilMs ?? atMs);
    const lifetimeMs = await this.#source.history.lifetimeMs(missingUntilMs);
    const itemLifetimeMs = await this.#source.history.itemLifetimeMs();
    return { kind: "gap", atMs: missingUntilMs, lifetimeMs, itemLifetimeMs };
  }

  async #emitPolicy(version: number, visitor: HistoryVisitor): Promise<void> {
    const document = await this.#source.history.policy(version);
    this.#emittedVersions.add(version);
    if (document !== undefined) visitor.take({ kind: "policy", version, document });
  }

  /** The history has every policy that was saved within it, even one that the tenant's state no longer keeps. */
  async #emitSavedPolicy(page: Page, index: number, visitor: HistoryVisitor): Promise<void> {
    const wholeAt = await decodePage("decisions", page, this.#source.decoders.wholeDecisions);
    for (const { change } of wholeAt(index).changes) {
      if (change.kind !== "Replaced" || change.state.kind !== "PolicyVersion") continue;
      const { version, document } = change.state;
      if (!this.#emittedVersions.has(version)) visitor.take({ kind: "policy", version, document });
      this.#emittedVersions.add(version);
      this.place.policyVersion = version;
    }
  }
}

/** Finds the events that decisions name. Their offsets only rise, so one page at a time is enough. */
class EventLookup {
  readonly #source: HistorySource;
  readonly #until: number;
  #offsets: Float64Array = new Float64Array();
  #eventAt: (index: number) => ReplayedEvent | null = () => null;
  #index = 0;
  #nextOffset: number | null = null;

  /** No event that will be asked for lies at or past `until`. */
  constructor(source: HistorySource, until: number) {
    this.#source = source;
    this.#until = until;
  }

  hasReached(offset: number): boolean {
    return this.#nextOffset !== null && offset < this.#nextOffset;
  }

  async reach(offset: number): Promise<void> {
    const { history, decoders } = this.#source;
    if (offset >= this.#until)
      throw new Error(`a decision names offset ${offset} of tool-events, which is past its end`);
    while (!this.hasReached(offset)) {
      const page = await history.read("tool-events", this.#nextOffset ?? offset, this.#until);
      this.#eventAt = await decodePage("tool-events", page, decoders.events);
      this.#offsets = page.offsets;
      this.#index = 0;
      this.#nextOffset = page.nextOffset;
    }
  }

  /** Gives the event at an offset, or null if the log no longer keeps it. */
  at(offset: number): ReplayedEvent | null {
    while ((this.#offsets[this.#index] ?? offset) < offset) this.#index += 1;
    return this.#offsets[this.#index] === offset ? this.#eventAt(this.#index) : null;
  }
}
