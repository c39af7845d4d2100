import { describe, expect, test } from "vitest";
import { ExpiringMap } from "./expiring-map.ts";
import { reportSchema, UnreadableArguments } from "./index.ts";
import {
  approved,
  askFirst,
  call,
  changesIn,
  degraded,
  entriesOf,
  given,
  givenNoPolicy,
  mail,
  naming,
  POLICY,
  policyWith,
  publish,
  read,
  registered,
  replayOf,
  reportOf,
  run,
  START_MS,
  scanned,
  unknownsIn,
  wait,
  withAssessments,
} from "./testing/replaying.ts";

const START = START_MS / 1000;
const same = { policy: policyWith() };
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
const after = (id, destination, action) => ({ id, source: { apps: "crm" }, destination, action });

function counts(calls, changes = {}) {
  const none = { newly_blocked: 0, newly_held: 0, newly_allowed: 0, newly_warned: 0, no_longer_warned: 0 };
  return { calls, changed: Object.values(changes).reduce((sum, each) => sum + each, 0), ...none, ...changes };
}

describe("a history with one change of each kind", () => {
  const aide = { agent: "aide" };
  const driver = given(registered("aide"), read(), scanned("crm_get", ["PII"]), wait(1), publish(), call("chat_say"));
  driver.after(wait(1), call("calc", aide), call("wiki_put", aide), mail("cfo@acme.com", aide), mail());
  const rules = [
    after("no-calc", { tools: "calc" }, "block"),
    after("mind-the-wiki", { apps: "wiki" }, "warn"),
    after("ask-always", { apps: "mail" }, "require_approval"),
    after("idle", { tools: "fax" }, "block"),
    { ...after("off", { tools: "fax" }, "block"), enabled: false },
  ];
  const report = reportOf(driver, { policy: policyWith({ rules }) });
  const loosened = { newly_allowed: 1, no_longer_warned: 1 };
  const tightened = { newly_blocked: 1, newly_held: 1, newly_warned: 1 };

  test("has the published shape, and these totals", () => {
    expect(reportSchema.parse(report)).toStrictEqual(report);
    expect(report).toMatchObject({
      ...counts(7, { ...loosened, ...tightened }),
      rules_changed: 1,
      unjudged: 0,
      events: 8,
      candidate: "policy",
      baseline: "recorded",
      first_call_at: START,
      last_call_at: START + 2,
      answers: {
        before: { allow: 4, warn: 1, require_approval: 1, block: 1 },
        after: { allow: 3, warn: 1, require_approval: 2, block: 1 },
      },
    });
    expect(unknownsIn(report)).toStrictEqual({ no_output: 1, same_calls: 2, no_votes: 1 });
  });

  test("puts a stricter answer down to the new rule, and a looser one to the old", () => {
    expect(report.by_rule).toStrictEqual([
      { rule: "ask-always", ...counts(2, { newly_held: 1 }) },
      { rule: "no-calc", ...counts(1, { newly_blocked: 1 }) },
      { rule: "mind-the-wiki", ...counts(1, { newly_warned: 1 }) },
      { rule: "no-publishing", ...counts(0, { newly_allowed: 1 }) },
      { rule: "mind-the-chat", ...counts(0, { no_longer_warned: 1 }) },
    ]);
    expect(report.rules_never_fired).toStrictEqual(["idle"]);
  });

  test("counts by agent and by tool, the most changed first", () => {
    expect(report.by_agent).toStrictEqual([
      { agent: "aide", ...counts(3, tightened) },
      { agent: "bot", ...counts(4, loosened) },
    ]);
    const row = (tool, apps, numbers, tags = []) => ({ tool, route: "", apps, tags, ...numbers });
    expect(report.by_tool).toStrictEqual([
      row("mail_send", ["mail"], counts(2, { newly_held: 1 })),
      row("web_post", ["web"], counts(1, { newly_allowed: 1 })),
      row("chat_say", ["chat"], counts(1, { no_longer_warned: 1 })),
      row("calc", [], counts(1, { newly_blocked: 1 })),
      row("wiki_put", ["wiki"], counts(1, { newly_warned: 1 })),
      row("crm_get", ["crm"], counts(1), ["PII"]),
    ]);
    expect(report.unmatched_tools).toStrictEqual([{ tool: "calc", route: "", calls: 1 }]);
  });

  test("lists as unmatched a tool whose app is only guessed, and not a server's list of tools", () => {
    const driver = given(call("work__crm_get"), scanned("tools/list", [], { route: "files" }));
    expect(reportOf(driver).unmatched_tools).toStrictEqual([{ tool: "work__crm_get", route: "", calls: 1 }]);
  });

  test("counts over time", () => {
    const buckets = [counts(1), counts(2, loosened), counts(4, tightened)];
    expect(report.timeline).toStrictEqual({
      bucket_seconds: 1,
      buckets: buckets.map((each, index) => ({ at: START + index, ...each })),
    });
  });

  test("shows a call with its lineage, the reads that set off a rule first", () => {
    const source = { at: START, route: "", tags: [], untrusted: false, scope: "session", count: 1 };
    const crm = { ...source, tool: "crm_get", apps: ["crm"], classification: "confidential", rules: ["ask-always"] };
    expect(report.samples[0].calls.at(-1)).toStrictEqual({
      at: START + 2,
      sequence: 11,
      agent: "aide",
      tool: "mail_send",
      route: "",
      tool_call_id: "",
      change: "newly_held",
      before: { action: "allow", rules: [] },
      after: { action: "require_approval", rules: ["ask-always"] },
      exposure: "internal",
      message:
        "Cross-app flow requires approval by rule 'ask-always': confidential [PII] data from crm (crm_get) may not be sent to mail (mail_send, internal destination)",
      lineage: [
        { ...crm, tags: ["PII"] },
        crm,
        { ...source, at: START + 2, tool: "wiki_put", apps: ["wiki"], classification: "internal", rules: [] },
      ],
    });
  });
});

test("an empty history gives an empty report, and a candidate's says what no replay can know", () => {
  const report = reportOf([]);
  expect(reportSchema.parse(report)).toMatchObject({ ...counts(0), first_call_at: null, samples: [], unknowns: [] });
  expect(reportOf([], same).unknowns.map(({ code }) => code)).toStrictEqual(["no_output", "old_text", "same_calls"]);
});

test("a report does not change as its replay goes on", () => {
  const entries = entriesOf(givenNoPolicy(read(), publish(), scanned("crm_get", ["PII"]), publish()));
  const replay = replayOf(entries.slice(0, 2), same);
  const early = replay.report();
  for (const entry of entries.slice(2)) replay.apply(entry);
  expect([early, replay.report()]).toStrictEqual([reportOf(entries.slice(0, 2), same), reportOf(entries, same)]);
});

describe("approvals a day", () => {
  test("a retry waits on its request until that runs out", () => {
    const driver = givenNoPolicy(read(), mail(), wait(3599), mail(), mail("bob@rival.io"), wait(1), mail());
    driver.after(wait(47 * 3600), call("calc"));
    expect(reportOf(driver, same).approvals).toStrictEqual({
      days: 2,
      before: { requests: 0, per_day: 0 },
      after: { requests: 3, per_day: 1.5 },
    });
  });

  test("the rule says when that is", () => {
    const policy = policyWith({ rules: [askFirst({ approval_ttl_seconds: 60 })] });
    expect(reportOf(givenNoPolicy(read(), mail(), wait(60), mail()), { policy }).approvals.after.requests).toBe(2);
  });

  test("a spent approval is asked for again, and less than a day counts as one", () => {
    const driver = given(read());
    const request = driver.hold(mail());
    driver.after(approved(request), mail(undefined, naming(request)), mail());
    const cost = { requests: 2, per_day: 2 };
    expect(reportOf(driver).approvals).toStrictEqual({ days: 1, before: cost, after: cost });
  });
});

describe("filters choose what is counted, and every event builds lineage", () => {
  const [s2, aide] = [{ session: "s2" }, { agent: "aide" }];
  const driver = givenNoPolicy(registered("aide"), read(), read("crm_get", s2), wait(10), call("web_a", aide));
  driver.after(wait(10), call("web_b", s2), wait(10), call("web_c"));

  test.each([
    [{ sinceMs: START_MS + 20_000 }, 2, 5, ["web_b", "web_c"]],
    [{ untilMs: START_MS + 20_000 }, 3, 3, ["web_a"]],
    [{ agent: "aide" }, 1, 5, ["web_a"]],
    [{ session: "s2" }, 2, 5, ["web_b"]],
    [{ afterSequence: 7 }, 1, 5, ["web_c"]],
  ])("%o", (filter, calls, events, tools) => {
    const report = reportOf(driver, { ...same, ...filter });
    const changed = report.by_tool.filter((row) => row.newly_blocked === 1).map(({ tool }) => tool);
    expect([report.calls, report.events, changed]).toStrictEqual([calls, events, tools]);
  });

  test("the report names them", () => {
    const { filters } = reportOf([], { sinceMs: 1000, untilMs: 2500, agent: "bot", session: "s1" });
    expect(filters).toStrictEqual({ since: 1, until: 2.5, agent: "bot", session: "s1" });
  });
});

describe("unknowns", () => {
  test("outputs that were scanned with other patterns, unless a trace brought their text", () => {
    const entries = entriesOf(given(scanned("calc", [])));
    const other = { policy: policyWith({ tag_patterns: { badge: "B-[0-9]+" } }) };
    const afresh = entries.map((entry) => ({ ...entry, isScannedAfresh: true }));
    const reports = [reportOf(entries, other), reportOf(entries, same), reportOf(afresh, other)];
    expect(reports.map(unknownsIn)).toStrictEqual([{ old_text: 1 }, {}, {}]);
  });

  test("arguments under a destroyed key, where an exposure rule needs them", () => {
    const entries = entriesOf(withAssessments(given(read(), mail(), publish())), () => {
      throw new UnreadableArguments();
    });
    const report = reportOf(entries, { policy: policyWith({ rules: POLICY.rules.slice(0, 1) }) });
    expect([report.changed, report.unjudged, unknownsIn(report)]).toStrictEqual([0, 1, { unreadable_arguments: 1 }]);
  });

  test("a front's own answer stands, and its read counts", () => {
    const report = reportOf(givenNoPolicy(degraded(read(), { sender: "lost", number: 1 }, true), publish()), same);
    expect([changesIn(report), report.calls, unknownsIn(report)]).toStrictEqual([
      ["s1 web_post newly_blocked"],
      2,
      { same_calls: 1, degraded: 1 },
    ]);
  });

  test("gateway calls under other references", () => {
    const driver = run.givenRun({}, run.gatewayCall("crm_get"), read());
    expect([reportOf(driver, same), reportOf(driver)].map(unknownsIn)).toStrictEqual([{ other_references: 1 }, {}]);
  });

  test("a trace's line that is dated before an earlier one gets its time", () => {
    const [first, second] = entriesOf(givenNoPolicy(read(), publish()));
    const report = reportOf([first, { ...second, atMs: START_MS - 5000, unconfirmedMs: undefined }], same);
    expect([report.last_call_at, unknownsIn(report)]).toStrictEqual([START, { same_calls: 1, out_of_order: 1 }]);
  });
});

describe("limits", () => {
  test("names past the 5,000th are only in the totals", () => {
    const [entry] = entriesOf(givenNoPolicy(call("calc", { session: null })));
    const report = reportOf(times(5002, (n) => ({ ...entry, sequence: n + 1, use: { ...entry.use, tool: `t${n}` } })));
    expect([report.calls, report.by_tool.length, unknownsIn(report)]).toStrictEqual([
      5002,
      5000,
      { names_left_out: 2 },
    ]);
  });

  test("a tool shows 50 tags", () => {
    const tags = times(51, (n) => `tag${n}`);
    expect(reportOf(given(scanned("calc", tags))).by_tool[0].tags).toStrictEqual(tags.slice(0, 50));
  });

  test("a common change leaves room for a rare one, and a sample has five calls of ten sources", () => {
    const common = (session) => [
      ...times(11, (n) => read(`crm_${n}`, { session })),
      ...times(6, () => publish({ session })),
    ];
    const rare = [read("crm_get", { session: "rare" }), mail(undefined, { session: "rare" })];
    const { samples } = reportOf(givenNoPolicy(...times(4, (n) => common(`s${n}`)), ...rare), same);
    const sizes = samples.map(({ session, changed, calls }) => [
      session,
      changed,
      calls.length,
      calls[0].lineage.length,
    ]);
    expect(sizes).toStrictEqual([...times(3, (n) => [[`s${n}`, 6, 5, 10]]), ["rare", 1, 1, 1]]);
  });

  test("there are 30 samples at most", () => {
    const rules = times(31, (n) => after(`r${n}`, { tools: `t${n}` }, "block"));
    const steps = times(31, (n) => [read("crm_get", { session: `s${n}` }), call(`t${n}`, { session: `s${n}` })]);
    const { changed, samples } = reportOf(givenNoPolicy(...steps), { policy: policyWith({ rules }) });
    expect([changed, samples.length]).toStrictEqual([31, 30]);
  });

  test("the timeline widens to stay within 96 buckets, and loses no call", () => {
    const over = (seconds) => {
      const { timeline } = reportOf(givenNoPolicy(read(), wait(7), publish(), wait(seconds - 7), call("calc")), same);
      const used = timeline.buckets.filter(({ calls }) => calls > 0);
      return [timeline.bucket_seconds, ...used.map(({ at, calls, changed }) => [at - START, calls, changed])];
    };
    expect(over(95)).toStrictEqual([1, [0, 1, 0], [7, 1, 1], [95, 1, 0]]);
    expect(over(96)).toStrictEqual([5, [0, 1, 0], [5, 1, 1], [95, 1, 0]]);
    expect(over(86_400)).toStrictEqual([3600, [0, 2, 1], [86_400, 1, 0]]);
  });

  test("what has lapsed is let go, and what has not is kept", () => {
    const map = new ExpiringMap();
    map.set("lasting", { untilMs: 9999 }, 0);
    for (let atMs = 0; atMs < 2000; atMs++) map.set(`key ${atMs}`, { untilMs: atMs + 10 }, atMs);
    // Asked as of a time when both were alive.
    expect([map.get("key 0", 0), map.get("lasting", 0)]).toStrictEqual([undefined, { untilMs: 9999 }]);
  });

  test("a policy is let go when the decider no longer kept it", () => {
    const [policy, entry] = entriesOf(given(call("calc")));
    const pinnedAt = (version) =>
      unknownsIn(reportOf([policy, { ...policy, version }, { ...entry, policyVersion: version, pinnedVersion: 1 }]));
    expect([pinnedAt(1000), pinnedAt(1001)]).toStrictEqual([{}, { policy_not_kept: 1 }]);
  });
});
