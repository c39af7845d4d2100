import {
  type Judged,
  judgedOf,
  letsThrough,
  lineageAt,
  NO_POLICY,
  type PastCall,
  type PastEvent,
  type Policy,
  type PolicyInForce,
  policyFor,
  putInForce,
  rejudge,
  relive,
  type Terms,
} from "@headgate/engine";
import type { Source, Verdict } from "@headgate/schemas";
import { type Gap, UnreadableArguments } from "./entries.ts";
import { Lineages } from "./lineages.ts";
import { Links } from "./links.ts";
import { lifetimeMsOf, RecordedPolicies } from "./policies.ts";

/** No recorded policy has this version, and 0 is that of no policy. */
const CANDIDATE_VERSION = -1;
const LIFETIME_MS_MAX = 86_400_000;

export type Doubt = "before_history" | "unreadable_arguments" | "degraded" | "policy_not_kept";

/** A call that cannot be judged keeps its recorded answer. */
export type Rejudged = Judged &
  ({ readonly verdict: Verdict; readonly doubt: null } | { readonly verdict: null; readonly doubt: Doubt });

/** One history as it would have gone under a candidate, or with none under the policies that were in force. */
export class Counterfactual {
  readonly #candidate: PolicyInForce | null;
  readonly #isEnforced: boolean;
  readonly #recorded: RecordedPolicies;
  readonly #lineages = new Lineages();
  readonly #links = new Links();

  /** `isEnforced` sets aside the monitor mode of the candidate and of the tenant. */
  constructor(candidate: Policy | null, isEnforced: boolean, recorded = new RecordedPolicies()) {
    this.#candidate =
      candidate && putInForce(isEnforced ? { ...candidate, mode: "enforce" } : candidate, CANDIDATE_VERSION);
    this.#isEnforced = isEnforced && candidate !== null;
    this.#recorded = recorded;
  }

  policyAt({ policyVersion }: Pick<PastEvent, "policyVersion">): PolicyInForce {
    return this.#candidate ?? this.#recorded.at(policyVersion) ?? NO_POLICY;
  }

  noteGap({ atMs, lifetimeMs }: Gap): void {
    this.#lineages.doubtUntil(atMs + (this.#candidate ? lifetimeMsOf(this.#candidate.saved) : lifetimeMs));
  }

  /** It changes nothing: `recordCall` comes next. */
  judge(call: PastCall): Rejudged {
    const lineages = this.#at(call);
    const terms = this.#termsFor(call);
    if (call.isDegraded) return unjudged(call, "degraded");
    if (!terms) return unjudged(call, "policy_not_kept");
    lineages.hasReadDoubtful = false;
    try {
      const verdict = rejudge(call, terms, lineages.state);
      if (lineages.hasReadDoubtful) return unjudged(call, "before_history");
      const { action, rules } = judgedOf(verdict);
      return { action, rules, verdict, doubt: null };
    } catch (error) {
      if (error instanceof UnreadableArguments) return unjudged(call, "unreadable_arguments");
      throw error;
    }
  }

  lineageAt(call: PastCall): Source[] {
    return lineageAt(call, this.policyAt(call), this.#at(call).state);
  }

  recordCall(call: PastCall, { action }: Judged): void {
    const policy = this.#candidate ?? policyFor(call, this.policyAt(call));
    const isAllowed = letsThrough(action);
    // An output after a call that was refused at the time came regardless, and would again.
    this.#links.noteCall(call, !isAllowed && letsThrough(call.recorded.action), lifetimeMsOf(policy.saved));
    this.#fold(call, isAllowed, policy);
  }

  /** False for an output that there would not have been. */
  record(event: Exclude<PastEvent, PastCall>): boolean {
    if (event.kind === "output" && this.#links.isUndone(event)) return false;
    this.#fold(event, true, this.policyAt(event));
    return true;
  }

  #fold(event: PastEvent, isAllowed: boolean, policy: PolicyInForce): void {
    const lineages = this.#at(event);
    if (policy === NO_POLICY && event.policyVersion !== 0) lineages.doubtUntil(event.atMs + LIFETIME_MS_MAX);
    lineages.fold(relive(event, isAllowed, policy, lineages.state), event);
  }

  /** A candidate takes the place of a mandate's pinned policy too, as if it had been in force all along. */
  #termsFor(call: PastCall): Terms | null {
    const mode = this.#isEnforced ? "enforce" : call.tenantMode;
    if (this.#candidate) return { policy: this.#candidate, pinned: null, mode };
    const policy = this.#recorded.at(call.policyVersion);
    const pinned = call.pinnedVersion === null ? null : this.#recorded.at(call.pinnedVersion);
    if (!policy || (!pinned && call.pinnedVersion !== null)) return null;
    return { policy: policyFor(call, policy), pinned: pinned && policyFor(call, pinned), mode };
  }

  #at({ atMs }: PastEvent): Lineages {
    this.#lineages.atMs = atMs;
    return this.#lineages;
  }
}

function unjudged({ recorded: { action, rules } }: PastCall, doubt: Doubt): Rejudged {
  return { action, rules, verdict: null, doubt };
}
