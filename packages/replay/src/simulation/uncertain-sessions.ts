/** Tracks which sessions and principals may have another lineage than the real one, because history is missing. */

import { confirmedMsAt, isLabelled, type PastEvent, sessionOwner } from "@headgate/engine/replay";
import { sessionOfMandate, stateLimits } from "@headgate/engine/state";
import type { PolicyInForce } from "@headgate/policy";
import type { EntityChange } from "@headgate/schemas";
import { ExpiringMap } from "../expiring-map.ts";
import type { UncertaintyCause } from "../history/entries.ts";
import { lifetimeMsOf } from "../history/policies.ts";

const SESSION_PREFIX = sessionOwner("");
const MANDATE_PREFIX = sessionOwner(sessionOfMandate(""));
const NEVER = Number.POSITIVE_INFINITY;
/** The longest `principal_window_seconds` that a policy may set. */
const PRINCIPAL_WINDOW_MS_MAX = 86_400_000;

/** Marks a lineage that may have been alive during a gap, or may have taken labels that are not known. */
type Mark = {
  readonly cause: UncertaintyCause;
  /** The number of gaps that had been seen when the mark was made. */
  readonly gaps: number;
  /** The time by which both the real lineage and the simulated one have expired. */
  untilMs: number;
  /** The time up to which both are certain to be alive. */
  aliveUntilMs: number;
  /** For a session, the time from which its contents are uncertain. Clearing the session postpones this. */
  fromMs: number;
  /** For a principal, the time from which it can differ only in reads that have no label under `policyVersion`. */
  toMs: number;
  policyVersion: number;
};

/**
 * The uncertain lineages. Any lineage may have been alive during a gap, and each event that renews it keeps it
 * uncertain. Only labelled reads renew a principal, so a busy one soon has the right labels. But its window opens at
 * other times than the real one, and that shows once a policy gives its other reads a label.
 */
export class UncertainSessions {
  readonly #marks = new ExpiringMap<Mark>();
  #gaps = 0;
  #sessionsUntilMs = 0;
  #principalsUntilMs = 0;

  /** No lineage but a mandate's outlasts the gap by more than `lifetimeMs`, unless a later event renews it. */
  noteGap(atMs: number, lifetimeMs: number): void {
    this.#gaps += 1;
    this.#sessionsUntilMs = Math.max(this.#sessionsUntilMs, atMs + lifetimeMs);
    this.#principalsUntilMs = Math.max(this.#principalsUntilMs, atMs + Math.min(lifetimeMs, PRINCIPAL_WINDOW_MS_MAX));
  }

  /**
   * Says why a lineage is uncertain, if it is. `policyVersion` is the version that labels its reads, or null if several
   * do.
   */
  causeOf(key: string, atMs: number, policyVersion: number | null): UncertaintyCause | null {
    const mark = this.#markOf(key, atMs);
    if (!mark) return null;
    if (key.startsWith(SESSION_PREFIX)) return atMs >= mark.fromMs ? mark.cause : null;
    return atMs < mark.toMs || policyVersion !== mark.policyVersion ? mark.cause : null;
  }

  /** Marks a lineage that was changed because of something that is itself uncertain. */
  spreadTo(key: string, cause: UncertaintyCause, untilMs: number, atMs: number): void {
    this.#marks.set(key, this.#newMark(Math.max(untilMs, this.#markOf(key, atMs)?.untilMs ?? 0), cause), atMs);
  }

  /** Updates the marks after an event. `changes` are those that the event made in the simulation. */
  follow(event: PastEvent, changes: readonly EntityChange[], policy: PolicyInForce): void {
    if (event.kind === "dismissal" || event.kind === "prompt" || event.kind === "unlabelling") return;
    const atMs = confirmedMsAt(event);
    if (event.kind === "opening") {
      if (this.#gaps === 0) return;
      const { untilMs } = event;
      this.#marks.set(sessionOwner(event.session), { ...this.#newMark(untilMs), fromMs: untilMs }, atMs);
    } else if (event.kind === "clear") {
      const mark = this.#currentMark(sessionOwner(event.session), atMs, policy);
      if (mark) mark.fromMs = NEVER;
    } else if (!changes.some(addsFact)) {
      // A refused call renews the real session, even where the replay has none.
      for (const session of [event.use.session, event.use.keySession]) {
        if (session !== null) this.#renewSession(sessionOwner(session), false, event, policy);
      }
    } else {
      for (const each of changes) {
        if (each.entity.startsWith(SESSION_PREFIX)) this.#renewSession(each.entity, true, event, policy);
        else this.#usePrincipal(each, event, policy);
      }
    }
  }

  #renewSession(key: string, isRead: boolean, event: PastEvent, policy: PolicyInForce): void {
    const atMs = confirmedMsAt(event);
    const mark = this.#currentMark(key, atMs, policy);
    if (!mark) return;
    const endMs = event.atMs + (policy.saved?.session_ttl_seconds ?? stateLimits.defaultSessionSeconds) * 1000;
    mark.untilMs = Math.max(mark.untilMs, endMs);
    // An empty session is the same whether or not it is alive. One with reads is certain while it is sure to be alive.
    if (mark.fromMs === NEVER) mark.fromMs = isRead ? endMs : NEVER;
    else if (atMs < mark.fromMs) mark.fromMs = Math.max(mark.fromMs, endMs);
  }

  #usePrincipal({ entity, change }: EntityChange, event: PastEvent, policy: PolicyInForce): void {
    const atMs = confirmedMsAt(event);
    const mark = this.#currentMark(entity, atMs, policy);
    const fact = change.kind === "LineageChanged" ? change.fact : null;
    if (!mark || !fact) return;
    if (mark.policyVersion !== policy.version) mark.toMs = mark.untilMs;
    mark.policyVersion = policy.version;
    const endMs = event.atMs + (policy.saved?.principal_window_seconds ?? stateLimits.defaultLifetimeSeconds) * 1000;
    if (isLabelled(fact) || atMs >= mark.aliveUntilMs) mark.untilMs = Math.max(mark.untilMs, endMs);
    if (isLabelled(fact)) mark.aliveUntilMs = Math.max(mark.aliveUntilMs, endMs);
    // With flow control off a read gets no label, though the same version gives it one later.
    const isLabelPutOff = policy.active === null && policy.saved !== null;
    if (isLabelled(fact) ? atMs < mark.toMs : isLabelPutOff) mark.toMs = mark.untilMs;
  }

  #currentMark(key: string, atMs: number, { saved }: PolicyInForce): Mark | undefined {
    const known = this.#marks.get(key, atMs);
    if (known?.gaps === this.#gaps) return known;
    const mark = this.#markAfterGap(key, atMs, known);
    if (!mark) return undefined;
    // A mandate's session is uncertain again once its mark has expired, so no mark need be kept for ever.
    if (mark.untilMs === NEVER) mark.untilMs = atMs + lifetimeMsOf(saved);
    this.#marks.set(key, mark, atMs);
    return mark;
  }

  #markOf(key: string, atMs: number): Mark | undefined {
    const known = this.#marks.get(key, atMs);
    return known?.gaps === this.#gaps ? known : this.#markAfterGap(key, atMs, known);
  }

  #markAfterGap(key: string, atMs: number, earlier: Mark | undefined): Mark | undefined {
    if (this.#gaps === 0) return undefined;
    const afterGapMs = key.startsWith(SESSION_PREFIX) ? this.#sessionsUntilMs : this.#principalsUntilMs;
    // A mandate's session can lie idle for weeks, so it is certain only if the history has the mandate's start.
    const untilMs = key.startsWith(MANDATE_PREFIX) ? NEVER : Math.max(afterGapMs, earlier?.untilMs ?? 0);
    return atMs < untilMs ? this.#newMark(untilMs) : undefined;
  }

  #newMark(untilMs: number, cause: UncertaintyCause = "before_history"): Mark {
    return { cause, gaps: this.#gaps, untilMs, aliveUntilMs: 0, fromMs: 0, toMs: untilMs, policyVersion: 0 };
  }
}

function addsFact({ change }: EntityChange): boolean {
  return change.kind === "LineageChanged" && change.fact !== null;
}
