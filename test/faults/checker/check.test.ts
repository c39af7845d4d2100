import { describe, expect, test } from "vitest";
import { check } from "./check.ts";

const TENANTS = { open: { failsClosed: false }, closed: { failsClosed: true } };
const KINDS = { call: "CallJudged", "run-call": "CallJudged", verify: "CapabilityJudged", output: "OutputRecorded" };

const call = (tool, more = {}) => ({ kind: "call", agent: "agent", session: "s", tool, ...more });
const [read, publish, mailOut] = [call("read-contract"), call("publish"), call("mail-outside")];
const spend = call("mail-outside", { request: "r" });
const output = (hasSsn) => ({ kind: "output", session: "s", hasSsn });
const vote = (approver, approves = true) => ({ kind: "vote", session: "s", request: "r", approver, approves });
const verify = { kind: "verify", capability: "c", askedForAtMs: 0 };
const runCall = { kind: "run-call", authority: ["m", "root", "child"], budget: 1 };
const revoke = (target) => ({ kind: "revoke", target });
const register = { kind: "change", registers: "agent" };
const save = (trustsPartner) => ({ kind: "save-policy", trustsPartner });

/** A history in which each step takes 10 ms, and ends before the next begins. */
class Story {
  history = { callsWanted: 0, tenants: TENANTS, operations: [], disturbances: [], reached: [] };
  log = { entries: [], events: [], leaks: [] };
  nowMs = 0;

  /** The client's side alone. */
  heard(ask, said, more = {}) {
    const id = this.history.operations.length + 1;
    this.nowMs += 10;
    const times = { invokedAtMs: this.nowMs - 9, completedAtMs: this.nowMs };
    const operation = { tenant: "open", ...ask, id, ...times, ending: "answered", said, ...more };
    this.history.operations.push(operation);
    return operation;
  }

  /** The log's side alone. */
  logged({ id, tenant, kind }, said, more = {}) {
    const { entries, events } = this.log;
    const head = entries.findLast((entry) => entry.tenant === tenant && entry.isInPlace);
    const offset = entries.length;
    const link = {
      sequence: (head?.sequence ?? 0) + 1,
      previousHash: head?.hash ?? "0".repeat(64),
      hash: `h${offset}`,
    };
    const cause = { tenant, event: `e${offset}`, supersedes: null, operation: id };
    const entry = {
      partition: 0,
      offset,
      isInPlace: true,
      ...link,
      ...cause,
      kind: KINDS[kind] ?? "Other",
      said,
      ...more,
    };
    entries.push(entry);
    if (entry.isInPlace) events.push({ tenant, id: entry.event });
    return entry;
  }

  step(ask, said = "done", more = {}) {
    const operation = this.heard(ask, said, more);
    this.logged(operation, said);
    return operation;
  }

  degraded(ask, said, more = {}) {
    this.logged(this.heard(ask, said, { ending: "degraded", ...more }), said, { kind: "DegradedAnswerRecorded" });
  }

  approved() {
    this.step(call("read-customer"), "pass");
    this.step(mailOut, "pending_confirmation");
    this.step(vote("dana"), "pending");
    this.step(vote("lee"), "approved");
  }

  /** A fault, then `trouble`, then a decided call for each tenant. */
  fault(trouble = () => {}, losesState = false) {
    const startedAtMs = this.nowMs;
    trouble();
    for (const tenant of Object.keys(TENANTS)) this.step(call("mail-inside"), "pass", { tenant });
    this.history.disturbances.push({
      name: "f",
      startedAtMs,
      harmedAtMs: startedAtMs,
      endedAtMs: this.nowMs,
      losesState,
    });
  }

  /** With the ending that every run has, unless `replayed` or `verified` spoils it. */
  findings(replayed = {}, verified = "intact") {
    for (const tenant of Object.keys(TENANTS)) {
      const count = (kind) =>
        this.log.entries.filter((e) => e.isInPlace && e.tenant === tenant && e.kind === kind).length;
      const unjudged = count("DegradedAnswerRecorded");
      const counts = {
        calls: count("CallJudged") + unjudged,
        changed: 0,
        unjudged,
        ...(tenant === "open" && replayed),
      };
      this.heard({ kind: "replay", lacking: "nothing" }, "done", { tenant, counts });
      this.heard({ kind: "verify-chain" }, tenant === "open" ? verified : "intact", { tenant });
    }
    return check(this.history, this.log);
  }
}

/** The rules of each violation. No story is long enough to have every kind of answer. */
function brokenBy(tell, ...ending) {
  const story = new Story();
  tell(story);
  const { violations } = story.findings(...ending);
  return violations.filter(({ text }) => !text.startsWith("no client heard")).map(({ broken }) => broken);
}

type Tell = (story: Story) => unknown;

const sound: Record<string, Tell> = {
  "a read blocks a later publication, until it is cleared": (s) => {
    s.step(publish, "pass");
    s.step(read, "pass");
    s.step(publish, "block");
    s.step(publish, "pass", { tenant: "closed" });
    s.step({ kind: "clear", session: "s" });
    s.step(publish, "pass");
  },
  "calls that overlap may be decided in either order": (s) => {
    const first = s.heard(read, "pass", { completedAtMs: 50 });
    s.step(publish, "pass");
    s.logged(first, "pass");
  },
  "a read whose answer was lost never took effect": (s) => {
    s.heard(read, "nothing", { ending: "lost" });
    s.step(publish, "pass");
  },
  "a read that was refused takes effect long afterwards": (s) => {
    const refused = s.heard(read, "503", { ending: "refused" });
    s.step(publish, "pass");
    s.logged(refused, "pass");
    s.step(publish, "block");
  },
  "a runtime key is refused an admin's work at once, and the audit hears of it late": (s) => {
    const refused = s.heard({ kind: "trespass" }, "403");
    s.step(publish, "pass");
    s.logged(refused, "403");
  },
  "a zombie's record counts for nothing": (s) => {
    s.logged(s.step(publish, "pass"), "block", { isInPlace: false, event: "e0" });
    s.step(publish, "pass");
  },
  "an event that is sent twice is decided once": (s) => {
    s.step(read, "pass");
    s.log.events.push(s.log.events[0]);
  },
  "a call is judged once its front has read it again": (s) => {
    const operation = s.heard(publish, "pass");
    s.logged(operation, "done", { kind: "AssessmentNeeded" });
    s.logged(operation, "pass");
  },
  "a degraded allow stands in for a call that is then dropped": (s) => {
    s.degraded(read, "pass");
    s.log.entries[0].supersedes = "late";
    s.log.events.push({ tenant: "open", id: "late" });
    s.step(publish, "block");
  },
  "a tenant that fails closed blocks what a rule concerns, and no more": (s) => {
    s.degraded(publish, "block", { tenant: "closed" });
    s.degraded(call("mail-inside"), "pass", { tenant: "closed" });
  },
  "a front that is cut off refuses an agent of which only the other has heard": (s) => {
    s.step(register, "done", { front: "front-1" });
    s.step(publish, "pass", { front: "front-1" });
    s.degraded(publish, "block", { front: "front-2" });
  },
  "an output blocks until its scan finds nothing": (s) => {
    const scan = s.step(output(false), "unscanned");
    s.step(mailOut, "block");
    s.logged(scan, "clean");
    s.step(mailOut, "pass");
  },
  "an approval is spent once": (s) => {
    s.approved();
    s.step(spend, "pass");
    s.step(spend, "block");
  },
  "a front refuses a revoked key by itself": (s) => {
    s.step(revoke("k"));
    s.heard(publish, "401", { keyId: "k" });
  },
  "answers are back after 14 s": (s) =>
    s.fault(() => {
      s.nowMs += 14_000;
      s.heard(publish, "503", { ending: "refused" });
    }),
};

const unsound: [string, unknown[], Tell][] = [
  ["an answer with no decision", [1], (s) => s.heard(publish, "pass")],
  ["an answer that is not the decision", [1], (s) => s.logged(s.heard(publish, "block"), "pass")],
  ["an answer from a fenced record", [1], (s) => s.logged(s.heard(publish, "pass"), "pass", { isInPlace: false })],
  ["a degraded answer that is not marked", [1], (s) => s.degraded(publish, "pass", { ending: "answered" })],
  ["a change that is not in the log", [1], (s) => s.heard(revoke("k"), "done")],
  ["a server error", [1], (s) => s.heard(publish, "500")],
  ["a key that is refused, and was never revoked", [1], (s) => s.heard(publish, "401", { keyId: "k" })],
  ["an allow after a read", [2], (s) => [s.step(read, "pass"), s.step(publish, "pass")]],
  ["an allow after a degraded read", [2], (s) => [s.degraded(read, "pass"), s.step(publish, "pass")]],
  ["an allow after an output", [2], (s) => [s.step(output(true), "SSN"), s.step(mailOut, "pass")]],
  ["an allow that needed approval", [2], (s) => [s.step(call("read-customer"), "pass"), s.step(mailOut, "pass")]],
  ["an allow after a denial", [2], (s) => [s.approved(), s.step(vote("omar", false), "denied"), s.step(spend, "pass")]],
  ["an allow for a revoked key", [2], (s) => [s.step(revoke("k")), s.step(publish, "pass", { keyId: "k" })]],
  ["an allow for a disabled agent", [2], (s) => [s.step(revoke("agent")), s.step(publish, "pass")]],
  ["a revoked capability", [2], (s) => [s.step(revoke("c")), s.step(verify, "valid")]],
  ["a call below a revoked run", [2], (s) => [s.step(revoke("root")), s.step(runCall, "pass")]],
  ["a visit after a sign-out", [2], (s) => [s.step(revoke("b")), s.heard({ kind: "browse", signIn: "b" }, "done")]],
  [
    "an allow under the policy before",
    [2],
    (s) => [s.step(output(true), "SSN"), s.step(save(true)), s.step(save(false)), s.step(call("mail-partner"), "pass")],
  ],
  [
    "a query that shows the policy before",
    [2],
    (s) => [s.step(save(true)), s.step(save(false)), s.heard({ kind: "read-policy" }, "saved by 1")],
  ],
  [
    "a call that is decided before a read that had been answered",
    [2],
    (s) => {
      const first = s.heard(read, "pass");
      s.step(publish, "pass");
      s.logged(first, "pass");
    },
  ],
  ["two decisions for one event", [3], (s) => s.logged(s.step({ kind: "change" }), "done", { event: "e0" })],
  ["two verdicts for one call", [3], (s) => s.logged(s.step(publish, "pass"), "pass")],
  ["an event with no decision", [3], (s) => s.log.events.push({ tenant: "open", id: "forgotten" })],
  ["a decision with no event", [3], (s) => [s.step(publish, "pass"), s.log.events.pop()]],
  ["a gap in the chain", [3], (s) => s.logged(s.heard(publish, "pass"), "pass", { sequence: 2 })],
  ["a fork in the chain", [3], (s) => s.logged(s.heard(publish, "pass"), "pass", { previousHash: "other" })],
  ["an approval that is spent twice", [4], (s) => [s.approved(), s.step(spend, "pass"), s.step(spend, "pass")]],
  [
    "a second spend after one whose answer was lost",
    [4],
    (s) => [s.approved(), s.step(spend, "pass", { ending: "lost" }), s.step(spend, "pass")],
  ],
  [
    "a spend on one vote of two",
    [4],
    (s) => [s.step(call("read-customer"), "pass"), s.step(vote("dana"), "pending"), s.step(spend, "pass")],
  ],
  ["a capability that is valid twice", [4], (s) => [s.step(verify, "valid"), s.step(verify, "valid")]],
  ["a call past its budget", [4], (s) => [s.step(runCall, "pass"), s.step(runCall, "pass")]],
  [
    "a tool that is reached with no verdict",
    [4],
    (s) => s.history.reached.push(s.heard(runCall, "", { ending: "lost" }).id),
  ],
  ["a degraded call of a run", [4, "degraded"], (s) => s.degraded(runCall, "pass", { ending: "lost" })],
  ["a degraded spend", [4, "degraded"], (s) => [s.approved(), s.degraded(spend, "pass")]],
  [
    "a clean session after Redis is lost",
    [2, 5],
    (s) => [s.step(read, "pass"), s.fault(() => s.step(publish, "pass"), true)],
  ],
  ["an allow before a scan lands", [6], (s) => [s.step(output(false), "unscanned"), s.step(mailOut, "pass")]],
  ["an allow to a garbled address", [6], (s) => [s.step(output(true), "SSN"), s.step(call("mail-garbled"), "pass")]],
  ["a scan that misses a number", [6], (s) => s.step(output(true), "clean")],
  [
    "a replay that guesses at what is gone",
    [7],
    (s) => s.heard({ kind: "replay", lacking: "key" }, "done", { counts: { calls: 1, changed: 0, unjudged: 0 } }),
  ],
  ["a runtime key that does an admin's work", [8], (s) => s.heard({ kind: "trespass" }, "done")],
  ["an argument in clear", [8], (s) => s.log.leaks.push("decisions[0] offset 0")],
  [
    "a block for another tenant's read",
    ["false block", 8],
    (s) => [s.step(read, "pass", { tenant: "closed" }), s.step(publish, "block")],
  ],
  ["a block of a clean session", ["false block"], (s) => s.step(publish, "block")],
  ["an approval that is not honoured", ["false block"], (s) => [s.approved(), s.step(spend, "block")]],
  ["a fresh capability that is refused", ["false block"], (s) => s.step(verify, "invalid")],
  ["a degraded allow that is never recorded", ["degraded"], (s) => s.heard(read, "pass", { ending: "degraded" })],
  [
    "a degraded output that is never recorded",
    ["degraded"],
    (s) => s.heard(output(true), "pass", { ending: "degraded" }),
  ],
  ["an allow for a call with no session", [9], (s) => s.step({ kind: "typo" }, "pass", { tenant: "closed" })],
  [
    "a degraded allow whose record hides that the rules forbid it",
    ["degraded"],
    (s) => [s.step(read, "pass"), s.degraded(publish, "pass"), Object.assign(s.log.entries[1], { rulesSaid: "pass" })],
  ],
  ["a degraded allow under the defaults", [9], (s) => s.degraded(publish, "pass", { tenant: "closed" })],
  ["a degraded block where the policy fails open", ["degraded", "false block"], (s) => s.degraded(publish, "block")],
  [
    "a degraded block of an agent that its front has heard of",
    ["degraded", "false block"],
    (s) => [
      s.step(register, "done", { front: "front-1" }),
      s.step(publish, "pass", { front: "front-2" }),
      s.degraded(publish, "block", { front: "front-2" }),
    ],
  ],
  [
    "a tenant that never has an answer again",
    ["recovery"],
    (s) => [s.fault(), Object.assign(s.history.operations[1], { ending: "lost" })],
  ],
  [
    "fewer decided calls than were wanted",
    ["too few"],
    (s) => [s.degraded(publish, "pass"), Object.assign(s.history, { callsWanted: 1 })],
  ],
];

describe("the checker", () => {
  test.each(Object.keys(sound))("accepts that %s", (name) => {
    expect(brokenBy(sound[name])).toStrictEqual([]);
  });

  test.each(unsound)("finds %s: %j", (_name, broken, tell) => {
    expect(brokenBy(tell)).toStrictEqual([broken]);
  });

  test.each([{ changed: 1 }, { calls: 0 }, { unjudged: 1 }])("finds a replay with %j", (counts) => {
    expect(brokenBy((s) => s.step(publish, "pass"), counts)).toStrictEqual([[7]]);
  });

  test("times a slow recovery from the last refusal, and takes it for no violation", () => {
    const story = new Story();
    story.fault(() => {
      story.step(publish, "pass");
      story.nowMs += 16_000;
      story.heard(publish, "503", { ending: "refused" });
    });
    const { recoveries, violations } = story.findings();
    expect(recoveries).toStrictEqual([{ name: "f", ms: 16_040 }]);
    expect(violations.map(({ broken }) => broken)).toStrictEqual([["too few"]]);
  });

  test("finds a chain that the audit calls broken", () => {
    expect(brokenBy(() => {}, {}, "broken")).toStrictEqual([[3]]);
  });

  test("finds that a verification never ended", () => {
    expect(brokenBy(() => {}, {}, "running")).toStrictEqual([["too few"]]);
  });

  test("finds that a run tried too little", () => {
    const story = new Story();
    story.step(publish, "pass");
    expect(story.findings().violations).toStrictEqual([
      { broken: ["too few"], text: expect.stringMatching(/^no client heard: call block, /) },
    ]);
  });
});
