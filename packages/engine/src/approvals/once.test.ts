import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { approvalHistory, PEOPLE, playApprovals } from "../testing/approval-histories.ts";
import { Driver } from "../testing/driver.ts";

const SEED = 3;

/** What should have become of each request and capability, worked out from the moves alone. */
class Ledger {
  rules = [];
  requests = new Map();
  capabilities = new Map();

  constructor(driver) {
    this.driver = driver;
  }

  standing({ end, people, quorum, untilMs }) {
    if (end) return end;
    if (untilMs <= this.driver.nowMs) return "expired";
    return people.size < quorum ? "pending" : "approved";
  }

  /** Why today's rules want more than these terms gave, if they do. */
  shortfall({ ruleIds, quorum }) {
    if (this.rules.some(({ action }) => action === "block")) return "blocked by a rule";
    const isCovered = this.rules.every(({ id, min_approvals }) => ruleIds.includes(id) && min_approvals <= quorum);
    return isCovered ? null : "approved for less";
  }

  save({ rules }) {
    this.rules = rules;
    return "saved";
  }

  repeat({ outcome }) {
    expect(outcome).toBe(null);
    return "dropped";
  }

  ask({ call, outcome: { verdict, capability } }) {
    expect([verdict.allowed, capability]).toStrictEqual([false, null]);
    const id = verdict.flow.request?.id;
    const { nowMs } = this.driver;
    if (!id) {
      if (this.rules[0].action === "block") return "blocked by a rule";
      const quiet = [...this.requests.values()].filter(({ quietUntilMs }) => nowMs < quietUntilMs);
      expect(quiet.map((request) => request.call)).toContainEqual(call);
      return "blocked after a denial";
    }
    const known = this.requests.get(id);
    if (known) {
      expect([known.call, this.standing(known), this.shortfall(known)]).toStrictEqual([call, "pending", null]);
      return "reused";
    }
    const lifetimeMs = this.rules[0].approval_ttl_seconds * 1000;
    const quorum = Math.max(...this.rules.map((rule) => rule.min_approvals));
    const ruleIds = this.rules.map((rule) => rule.id);
    this.requests.set(id, {
      call,
      ruleIds,
      quorum,
      lifetimeMs,
      untilMs: nowMs + lifetimeMs,
      people: new Set(),
      keys: new Map(),
    });
    return "opened";
  }

  vote({ target, approves, name, key, outcome }) {
    const request = this.requests.get(target);
    if (!request) return "unknown";
    const before = this.standing(request);
    const isOpen = approves && before === "pending";
    if (isOpen && request.keys.has(key) && request.keys.get(key) !== PEOPLE[name]) {
      expect(outcome).toMatchObject({ kind: "Rejected", reason: "conflict" });
      return "the same key again";
    }
    const isAgain = isOpen && request.people.has(PEOPLE[name]);
    if (isOpen && !isAgain) {
      request.people.add(PEOPLE[name]);
      request.keys.set(key, PEOPLE[name]);
    }
    if (!approves && ["pending", "approved"].includes(before)) {
      Object.assign(request, { end: "denied", quietUntilMs: this.driver.nowMs + request.lifetimeMs });
    }
    expect(outcome.request.status).toBe(this.standing(request));
    if (isAgain) return "the same person again";
    return before === this.standing(request) ? `still ${before}` : `${before} to ${this.standing(request)}`;
  }

  spend(turn) {
    const { verdict, capability } = turn.outcome;
    const request = this.requests.get(turn.target);
    const fate = this.#fateOf(request, turn.call);
    if (fate === "approved for less") this.ask(turn);
    else expect(verdict.action).toBe(fate === "admitted" ? "pass" : "block");
    expect(capability !== null).toBe(fate === "admitted" && turn.call.resource !== null);
    if (fate === "admitted") request.end = "consumed";
    if (capability) {
      const terms = { ruleIds: this.rules.map(({ id }) => id), quorum: request.quorum };
      this.capabilities.set(capability.id, { ...terms, untilMs: this.driver.nowMs + 30_000 });
    }
    return fate;
  }

  #fateOf(request, call) {
    if (!request) return "unknown";
    if (!isDeepStrictEqual(request.call, call)) return "another call";
    const standing = this.standing(request);
    return standing === "approved" ? (this.shortfall(request) ?? "admitted") : standing;
  }

  report({ target, outcome }) {
    const request = this.requests.get(target);
    const isNews = request !== undefined && !request.end && this.standing(request) === "expired";
    expect(outcome.kind).toBe(isNews ? "RequestReviewed" : "NothingChanged");
    if (!isNews) return "nothing changed";
    request.wasReportedPending = request.people.size < request.quorum;
    request.end = "expired";
    return "expired";
  }

  present({ target, outcome }) {
    const capability = this.capabilities.get(target);
    if (!capability) return "unknown";
    const isLate = capability.untilMs <= this.driver.nowMs;
    const fate = isLate ? "expired" : (capability.end ?? (this.shortfall(capability) ? "judged again" : "valid"));
    expect(outcome.refusal === null).toBe(fate === "valid");
    if (fate === "valid") capability.end = "spent";
    return fate;
  }

  revoke({ target }) {
    const capability = this.capabilities.get(target);
    if (capability) capability.end ??= "revoked";
    return "asked";
  }

  /**
   * An expiry that is not yet reported may still be counted. One that is reported after its backlog has lapsed is
   * taken from the next backlog, which never counted it.
   */
  checkBacklog(agent) {
    const own = [...this.requests.values()].filter(({ call }) => call.agent === agent);
    const live = own.filter((request) => this.standing(request) === "pending");
    const unreported = own.filter(({ end, people, quorum }) => !end && people.size < quorum);
    const reported = own.filter(({ wasReportedPending }) => wasReportedPending);
    const counted = this.driver.tenant.read("Backlog", agent)?.pending ?? 0;
    expect(counted).toBeGreaterThanOrEqual(Math.max(0, live.length - reported.length));
    expect(counted).toBeLessThanOrEqual(unreported.length);
  }
}

test(`a request admits its own call once, if enough people approved in time, and so does a capability (seed ${SEED})`, () => {
  const reached = new Set();
  const property = fc.property(approvalHistory, (history) => {
    const driver = new Driver();
    const ledger = new Ledger(driver);
    for (const turn of playApprovals(history, driver)) {
      reached.add(`${turn.kind}: ${ledger[turn.kind](turn)}`);
      for (const agent of ["bot", "aide"]) ledger.checkBacklog(agent);
    }
  });
  fc.assert(property, { seed: SEED, numRuns: 200 });

  const unspent = ["unknown", "another call", "pending", "denied", "expired", "consumed"];
  const expected = {
    ask: ["opened", "reused", "blocked by a rule", "blocked after a denial"],
    vote: [
      "pending to approved",
      "pending to denied",
      "approved to denied",
      "the same person again",
      "the same key again",
    ],
    spend: ["admitted", "approved for less", "blocked by a rule", ...unspent],
    report: ["expired", "nothing changed"],
    present: ["valid", "spent", "revoked", "expired", "judged again"],
    repeat: ["dropped"],
  };
  expected.vote.push(...["pending", "approved", "denied", "expired", "consumed"].map((status) => `still ${status}`));
  const outcomes = Object.entries(expected).flatMap(([kind, fates]) => fates.map((fate) => `${kind}: ${fate}`));
  expect(outcomes.filter((outcome) => !reached.has(outcome))).toStrictEqual([]);
});
