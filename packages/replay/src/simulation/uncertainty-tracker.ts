import {
  confirmedMsAt,
  itemsUsedBy,
  originsHolder,
  type PastCall,
  type PastEvent,
  type PastOutput,
  type PolicyInForce,
  type State,
  sessionKey,
  stateLimits,
  writtenHolder,
} from "@headgate/engine";
import type { EntityChange } from "@headgate/schemas";
import { itemLifetimeMsOf } from "../history/policies.ts";
import { type Cause, Lingering } from "../lingering.ts";
import { Doubts } from "./uncertain-sessions.ts";

const ORIGINS_PREFIX = originsHolder("");
const WRITTEN_PREFIX = writtenHolder("");
const ITEM_PREFIX = "item/";
/** The engine lets origins outlive their session by an eighth of its lifetime. */
const ORIGINS_LIFETIMES = 9 / 8;

/** What the replay did with one event. `state` is from after it, and `guess` is why its arguments were done without. */
export type Folded = {
  readonly event: PastEvent;
  readonly isAllowed: boolean;
  readonly policy: PolicyInForce;
  readonly changes: readonly EntityChange[];
  readonly state: State;
  readonly guess: Cause | null;
};

/** All that is in doubt. Labels pass from a stored item to its reader and from a writer to the item, and so does doubt. */
export class Spreading {
  readonly #lineages = new Doubts();
  readonly #origins = new Lingering();
  readonly #items = new Lingering();
  #isAllSure = true;

  /** By these times the real lineages and items have ended, unless a later event renews them. */
  noteGap(atMs: number, lifetimeMs: number, itemLifetimeMs: number): void {
    this.#isAllSure = false;
    this.#lineages.noteGap(atMs, lifetimeMs);
    this.#origins.doubtAll("before_history", atMs + lifetimeMs * ORIGINS_LIFETIMES);
    this.#items.doubtAll("before_history", atMs + itemLifetimeMs);
  }

  /** `policyVersion` is that of the labels with which it is read, or null if there are several. */
  causeOf(key: string, atMs: number, policyVersion: number | null): Cause | null {
    if (this.#isAllSure) return null;
    if (key.startsWith(ORIGINS_PREFIX)) return this.#origins.causeOf(key, atMs);
    if (key.startsWith(WRITTEN_PREFIX))
      return this.#origins.causeOf(originsHolder(key.slice(WRITTEN_PREFIX.length)), atMs);
    if (key.startsWith(ITEM_PREFIX)) return this.#items.causeOf(key, atMs);
    return this.#lineages.causeOf(key, atMs, policyVersion);
  }

  isConcernedBy(guess: Cause | null): boolean {
    return !this.#isAllSure || guess !== null;
  }

  follow(folded: Folded): void {
    const { event, policy, changes } = folded;
    const atMs = confirmedMsAt(event);
    this.#isAllSure = false;
    if (event.kind === "dismissal") this.#followDismissal(sessionKey(event.session), folded);
    if (event.kind === "opening") this.#origins.exempt(originsHolder(event.session), atMs);
    if (event.kind === "prompt") this.#renewOrigins(event.session, null, folded);
    if (event.kind !== "call" && event.kind !== "output") {
      this.#lineages.follow(event, changes, policy);
      return;
    }
    const lineageChanges = changes.filter(({ change }) => change.kind === "LineageChanged");
    const read = folded.isAllowed ? this.#followItems(event, lineageChanges, folded) : null;
    this.#lineages.follow(event, lineageChanges, policy);
    if (read) for (const { entity } of lineageChanges) this.#doubtLineage(entity, read, folded);
    if (event.use.session === null || !policy.active?.asksOrigins) return;
    // Whether an output's text is untrusted hangs on the item that it came from.
    this.#renewOrigins(event.use.session, event.kind === "output" ? read : null, folded);
  }

  /** Whether a dismissal reaches the principal hangs on all that the session had read. */
  #followDismissal(own: string, { event, policy, changes, state }: Folded): void {
    const atMs = confirmedMsAt(event);
    const cause = this.causeOf(own, atMs, policy.version);
    for (const { entity } of changes) {
      if (cause && entity !== own) this.#lineages.spreadTo(entity, cause, endOf(entity, state), atMs);
    }
  }

  /** Gives the doubt over what the event read. */
  #followItems(event: PastCall | PastOutput, lineageChanges: readonly EntityChange[], folded: Folded): Cause | null {
    const { policy, state } = folded;
    const { use } = event;
    const atMs = confirmedMsAt(event);
    const guessed = this.#followGuess(event, folded);
    const used = itemsUsedBy(event, policy);
    if (!used) return guessed;
    const causeAmong = (keys: readonly string[]) =>
      keys.reduce<Cause | null>((cause, key) => cause ?? this.causeOf(key, atMs, policy.version), null);
    const read = guessed ?? causeAmong(used.read);
    // A key's session only remembers, and gives nothing to a write.
    const bystander = use.keySession !== null && use.keySession !== use.session && sessionKey(use.keySession);
    const writers = lineageChanges.map(({ entity }) => entity).filter((key) => key !== bystander);
    const given = read ?? causeAmong(used.sent) ?? causeAmong(writers);
    for (const { key, untilMs } of used.written) {
      // A write with no label renews nothing, and leaves the replay with no item.
      const cause = given ?? (state(key) ? this.#items.causeOf(key, atMs) : null);
      if (cause) this.#items.doubt(key, cause, Math.max(untilMs, endOf(key, state)), atMs);
    }
    return read;
  }

  /** Without its arguments, nobody knows which resource a call read, or which item it wrote. */
  #followGuess({ use, atMs }: PastCall | PastOutput, { guess, policy }: Folded): Cause | null {
    const watch = guess && policy.active?.place(use.tool, use.route).watch;
    if (!guess || !watch) return null;
    const named = watch.items.filter(({ question }) => !question.result);
    if (named.some((item) => item.use === "writes")) this.#items.doubtAll(guess, atMs + itemLifetimeMsOf(policy.saved));
    const isRead =
      named.some((item) => item.use === "reads") ||
      watch.resources.some(({ isOnResult, access }) => !isOnResult && access !== "send");
    return isRead ? guess : null;
  }

  /** A label that the replay does not have may have renewed a principal. */
  #doubtLineage(key: string, cause: Cause, { event, policy, state }: Folded): void {
    const atMs = confirmedMsAt(event);
    const seconds = policy.saved?.principal_window_seconds ?? stateLimits.defaultLifetimeSeconds;
    const renewedMs = key.startsWith(sessionKey("")) ? 0 : event.atMs + seconds * 1000;
    this.#lineages.spreadTo(key, cause, Math.max(renewedMs, endOf(key, state)), atMs);
  }

  /** The real origins are renewed even where the replay has none. */
  #renewOrigins(session: string, added: Cause | null, { event, policy, state }: Folded): void {
    const atMs = confirmedMsAt(event);
    const key = originsHolder(session);
    const cause = this.#origins.causeOf(key, atMs) ?? added;
    if (!cause) return;
    const seconds = policy.saved?.session_ttl_seconds ?? stateLimits.defaultSessionSeconds;
    this.#origins.doubt(key, cause, Math.max(event.atMs + seconds * 1000 * ORIGINS_LIFETIMES, endOf(key, state)), atMs);
  }
}

function endOf(key: string, state: State): number {
  return state(key)?.expiresAtMs ?? 0;
}
