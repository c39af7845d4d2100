/** Tracks which parts of a simulation's state may differ from the real state. A call that needs one is not judged. */

import type { State } from "@headgate/engine";
import {
  confirmedMsAt,
  itemsUsedBy,
  originsId,
  type PastCall,
  type PastEvent,
  type PastOutput,
  sessionOwner,
  writtenId,
} from "@headgate/engine/replay";
import { stateLimits } from "@headgate/engine/state";
import type { PolicyInForce } from "@headgate/policy";
import type { EntityChange } from "@headgate/schemas";
import { ExpiringMap } from "../expiring-map.ts";
import type { UncertaintyCause } from "../history/entries.ts";
import { itemLifetimeMsOf } from "../history/policies.ts";
import { UncertainSessions } from "./uncertain-sessions.ts";

const ORIGINS_PREFIX = originsId("");
const WRITTEN_PREFIX = writtenId("");
const ITEM_PREFIX = "item/";
/** The engine lets origins outlive their session by an eighth of its lifetime. */
const ORIGINS_LIFETIMES = 9 / 8;

/**
 * What the simulation did with one event. `state` is from after it, and `missingArguments` says why it was applied
 * without its arguments.
 */
export type AppliedEvent = {
  readonly event: PastEvent;
  readonly isAllowed: boolean;
  readonly policy: PolicyInForce;
  readonly changes: readonly EntityChange[];
  readonly state: State;
  readonly missingArguments: UncertaintyCause | null;
};

/**
 * Everything that is uncertain: lineages, origins and stored items. Labels pass from a stored item to its reader and
 * from a writer to the item, and uncertainty passes with them.
 */
export class UncertaintyTracker {
  readonly #lineages = new UncertainSessions();
  readonly #origins = new UncertainEntities();
  readonly #items = new UncertainEntities();
  #isAllCertain = true;

  /**
   * Notes missing history. Within these lifetimes the real lineages and items expire, unless a later event renews them.
   */
  noteGap(atMs: number, lifetimeMs: number, itemLifetimeMs: number): void {
    this.#isAllCertain = false;
    this.#lineages.noteGap(atMs, lifetimeMs);
    this.#origins.markAll("before_history", atMs + lifetimeMs * ORIGINS_LIFETIMES);
    this.#items.markAll("before_history", atMs + itemLifetimeMs);
  }

  /**
   * Says why an entity is uncertain, if it is. `policyVersion` is the version that labels its reads, or null if several
   * do.
   */
  causeOf(key: string, atMs: number, policyVersion: number | null): UncertaintyCause | null {
    if (this.#isAllCertain) return null;
    if (key.startsWith(ORIGINS_PREFIX)) return this.#origins.causeOf(key, atMs);
    if (key.startsWith(WRITTEN_PREFIX)) return this.#origins.causeOf(originsId(key.slice(WRITTEN_PREFIX.length)), atMs);
    if (key.startsWith(ITEM_PREFIX)) return this.#items.causeOf(key, atMs);
    return this.#lineages.causeOf(key, atMs, policyVersion);
  }

  needsToFollow(missingArguments: UncertaintyCause | null): boolean {
    return !this.#isAllCertain || missingArguments !== null;
  }

  follow(applied: AppliedEvent): void {
    const { event, policy, changes } = applied;
    const atMs = confirmedMsAt(event);
    this.#isAllCertain = false;
    if (event.kind === "dismissal") this.#followDismissal(sessionOwner(event.session), applied);
    if (event.kind === "opening") this.#origins.exempt(originsId(event.session), atMs);
    if (event.kind === "prompt") this.#renewOrigins(event.session, null, applied);
    if (event.kind !== "call" && event.kind !== "output") {
      this.#lineages.follow(event, changes, policy);
      return;
    }
    const lineageChanges = changes.filter(({ change }) => change.kind === "LineageChanged");
    const read = applied.isAllowed ? this.#followItems(event, lineageChanges, applied) : null;
    this.#lineages.follow(event, lineageChanges, policy);
    if (read) for (const { entity } of lineageChanges) this.#markLineage(entity, read, applied);
    if (event.use.session === null || !policy.active?.testsOrigins) return;
    // Whether an output's text is untrusted depends on the item that it came from.
    this.#renewOrigins(event.use.session, event.kind === "output" ? read : null, applied);
  }

  /** Whether a dismissal reaches the principal depends on everything that the session had read. */
  #followDismissal(own: string, { event, policy, changes, state }: AppliedEvent): void {
    const atMs = confirmedMsAt(event);
    const cause = this.causeOf(own, atMs, policy.version);
    for (const { entity } of changes) {
      if (cause && entity !== own) this.#lineages.spreadTo(entity, cause, endOf(entity, state), atMs);
    }
  }

  /** Passes uncertainty on to the items that the event wrote, and says why what it read is uncertain, if it is. */
  #followItems(
    event: PastCall | PastOutput,
    lineageChanges: readonly EntityChange[],
    applied: AppliedEvent,
  ): UncertaintyCause | null {
    const { policy, state } = applied;
    const { use } = event;
    const atMs = confirmedMsAt(event);
    const guessed = this.#followMissingArguments(event, applied);
    const used = itemsUsedBy(event, policy);
    if (!used) return guessed;
    const causeAmong = (keys: readonly string[]) =>
      keys.reduce<UncertaintyCause | null>((cause, key) => cause ?? this.causeOf(key, atMs, policy.version), null);
    const read = guessed ?? causeAmong(used.read);
    // A key's session only remembers reads, and passes no labels to a write.
    const bystander = use.keySession !== null && use.keySession !== use.session && sessionOwner(use.keySession);
    const writers = lineageChanges.map(({ entity }) => entity).filter((key) => key !== bystander);
    const given = read ?? causeAmong(used.sent) ?? causeAmong(writers);
    for (const { key, untilMs } of used.written) {
      // A write with no label renews nothing, and leaves the replay with no item.
      const cause = given ?? (state(key) ? this.#items.causeOf(key, atMs) : null);
      if (cause) this.#items.mark(key, cause, Math.max(untilMs, endOf(key, state)), atMs);
    }
    return read;
  }

  /** Without a call's arguments, there is no telling which resource it read, or which item it wrote. */
  #followMissingArguments(
    { use, atMs }: PastCall | PastOutput,
    { missingArguments, policy }: AppliedEvent,
  ): UncertaintyCause | null {
    const selectors = missingArguments && policy.active?.forTool(use.tool, use.route).selectors;
    if (!missingArguments || !selectors) return null;
    const named = selectors.items.filter(({ itemNames }) => !itemNames.result);
    if (named.some((item) => item.use === "writes"))
      this.#items.markAll(missingArguments, atMs + itemLifetimeMsOf(policy.saved));
    const isRead =
      named.some((item) => item.use === "reads") ||
      selectors.resources.some(({ isOnResult, access }) => !isOnResult && access !== "send");
    return isRead ? missingArguments : null;
  }

  /** Marks a lineage that took an uncertain read. A label that the simulation lacks may have renewed a principal. */
  #markLineage(key: string, cause: UncertaintyCause, { event, policy, state }: AppliedEvent): void {
    const atMs = confirmedMsAt(event);
    const seconds = policy.saved?.principal_window_seconds ?? stateLimits.defaultLifetimeSeconds;
    const renewedMs = key.startsWith(sessionOwner("")) ? 0 : event.atMs + seconds * 1000;
    this.#lineages.spreadTo(key, cause, Math.max(renewedMs, endOf(key, state)), atMs);
  }

  /** Extends the uncertainty of a session's origins. The real ones are renewed even where the simulation has none. */
  #renewOrigins(session: string, added: UncertaintyCause | null, { event, policy, state }: AppliedEvent): void {
    const atMs = confirmedMsAt(event);
    const key = originsId(session);
    const cause = this.#origins.causeOf(key, atMs) ?? added;
    if (!cause) return;
    const seconds = policy.saved?.session_ttl_seconds ?? stateLimits.defaultSessionSeconds;
    this.#origins.mark(key, cause, Math.max(event.atMs + seconds * 1000 * ORIGINS_LIFETIMES, endOf(key, state)), atMs);
  }
}

function endOf(key: string, state: State): number {
  return state(key)?.expiresAtMs ?? 0;
}

type Uncertainty = { readonly cause: UncertaintyCause; readonly untilMs: number };

/** Entities that stay uncertain until their lifetime ends: sessions' origins, or stores' items. */
class UncertainEntities {
  readonly #individual = new ExpiringMap<Uncertainty>();
  readonly #exempt = new Set<string>();
  #all: Uncertainty = { cause: "before_history", untilMs: 0 };

  causeOf(key: string, atMs: number): UncertaintyCause | null {
    return this.#find(key, atMs)?.cause ?? null;
  }

  markAll(cause: UncertaintyCause, untilMs: number): void {
    this.#exempt.clear();
    if (untilMs > this.#all.untilMs) this.#all = { cause, untilMs };
  }

  mark(key: string, cause: UncertaintyCause, untilMs: number, atMs: number): void {
    this.#individual.set(key, { cause, untilMs: Math.max(untilMs, this.#find(key, atMs)?.untilMs ?? 0) }, atMs);
  }

  /** Exempts an entity that cannot have existed before the gap. */
  exempt(key: string, atMs: number): void {
    if (atMs < this.#all.untilMs) this.#exempt.add(key);
  }

  #find(key: string, atMs: number): Uncertainty | undefined {
    const own = this.#individual.get(key, atMs);
    const all = atMs < this.#all.untilMs && !this.#exempt.has(key) ? this.#all : undefined;
    return own && own.untilMs > (all?.untilMs ?? 0) ? own : all;
  }
}
