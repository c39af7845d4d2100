import { describe, expect, test } from "vitest";
import { PLAIN, prompted, STOPPING, shadowed, TELLING, used } from "./testing/origin-histories.ts";
import * as t from "./testing/replaying.ts";

const under = (fields, ...steps) => t.givenNoPolicy(t.saved(fields), ...steps);
const file = (tool, path, session) => t.call(`file_${tool}`, { params: { path }, session });
const mailIn = (session) => t.mail("ann@x.io", { session });
const KEPT_SECONDS = (86_400 * 33) / 32;

/** How many calls are not judged, with all that came before `steps` lost. The others must equal the record. */
function unjudgedAfter(driver, steps, question) {
  const lost = t.entriesOf(driver).length;
  const report = t.reportOf(t.withGap(t.entriesOf(driver.after(...steps)), 0, lost, 80), question);
  expect([report.changed, report.rules_changed]).toStrictEqual([0, 0]);
  return report.unjudged;
}

describe("after a gap", () => {
  test("a prompt may outlive its session by an eighth", () => {
    const after = (seconds) =>
      unjudgedAfter(under(TELLING, prompted("ann@x.io")), [t.wait(seconds), t.mail("ann@x.io")]);
    expect([89.999, 90].map(after)).toStrictEqual([1, 0]);
  });

  test("a later prompt keeps it alive, and a clear does not end it", () => {
    const steps = [t.wait(70), prompted("go on"), t.wait(70), t.cleared(), t.mail("ann@x.io")];
    expect(unjudgedAfter(under(TELLING, prompted("ann@x.io")), steps)).toBe(1);
  });

  test("a mandate that the history opens has no earlier prompt", () => {
    const steps = [
      t.run.mandated(),
      t.run.started(),
      t.run.gatewayCall("mail_send", { params: { cc: "ann@x.io", body: "x.io/p" } }),
    ];
    expect(unjudgedAfter(under(TELLING, t.read()), steps)).toBe(0);
  });

  const written = (fields = TELLING) => under(fields, t.read(), file("write", "/a", "s1"));
  const readAndMail = (path, session) => [file("read", path, session), mailIn(session)];

  test("a session that reads a stored item is in doubt for as long as the store keeps one", () => {
    const after = (seconds) => unjudgedAfter(written(), [t.wait(seconds), ...readAndMail("/a", "s2")]);
    expect([KEPT_SECONDS - 0.001, KEPT_SECONDS].map(after)).toStrictEqual([1, 0]);
  });

  test("one that reads none is judged", () => {
    expect(unjudgedAfter(written(), [t.wait(100), file("write", "/a", "s2"), mailIn("s2")])).toBe(0);
  });

  test("what a doubtful session writes is in doubt, though the replay knows no label for it", () => {
    const copied = [t.wait(80_000), file("read", "/a", "s2"), file("write", "b", "s2"), t.wait(80_000)];
    const after = (path) => unjudgedAfter(written(), [...copied, ...readAndMail(path, "s3")]);
    expect(["b", "c"].map(after)).toStrictEqual([1, 0]);
  });

  test("what was untrusted in it is not known, and with that how long a prompt lives", () => {
    // Only the real origins are renewed by the output, and the clear ends the doubt over the session's reads.
    const driver = under(TELLING, t.call("inbox_read"), file("write", "/a", "s1"));
    const lost = t.entriesOf(driver).length;
    driver.after(t.wait(100), prompted("ann@x.io", "s2"), t.wait(5));
    used(driver, "file_read", { path: "/a" }, { content: "some words" }, { session: "s2" });
    driver.after(t.cleared("s2"), t.wait(87), mailIn("s2"));
    const { rules_changed, unjudged } = t.reportOf(t.withGap(t.entriesOf(driver), 0, lost, 80));
    expect({ rules_changed, unjudged }).toStrictEqual({ rules_changed: 0, unjudged: 1 });
  });

  test("a busy store is sure again once its items have lapsed, though its folders never do", () => {
    const day = (path) => [t.wait(50_000), t.read("crm_get", { session: path }), file("write", path, path)];
    expect(unjudgedAfter(written(), [...day("/b"), ...day("/c"), ...readAndMail("/c", "s2")])).toBe(0);
  });

  test("a labelled write renews the labels that an item may have had", () => {
    const again = [t.wait(80_000), t.call("inbox_read", { session: "s2" }), file("write", "/a", "s2"), t.wait(80_000)];
    expect(unjudgedAfter(written(), [...again, ...readAndMail("/a", "s3")])).toBe(1);
  });

  test("under a candidate it is the candidate's stores that count", () => {
    const policy = t.policyWith({ ...PLAIN, stores: TELLING.stores });
    const steps = [t.wait(50_000), ...readAndMail("/a", "s2")];
    expect([null, policy].map((each) => unjudgedAfter(written(PLAIN), steps, { policy: each }))).toStrictEqual([0, 1]);
  });
});

describe("arguments whose key is gone", () => {
  const post = t.call("web_post");
  const POSTING = {
    ...TELLING,
    rules: [{ id: "secret", source: { classifications: "restricted" }, destination: { tools: "web_post" } }],
  };
  const countsOf = (driver, policy) => {
    const report = t.reportOf(t.withDestroyedKeys(driver), { policy });
    return { changed: report.changed, ...t.unknownsIn(report) };
  };

  test("leave the session in doubt if they say which resource it read", () => {
    const driver = under(POSTING, file("read", "notes"), post, t.call("web_post", { session: "s2" }));
    expect(countsOf(t.withAssessments(driver), null)).toStrictEqual({ changed: 0, unreadable_arguments: 2 });
  });

  test("leave every item in doubt if they say which one it wrote", () => {
    const driver = under(POSTING, file("read", ".env"), file("write", "copy"), file("read", "copy", "s2"));
    driver.after(t.call("web_post", { session: "s2" }));
    const sealed = t.withDestroyedKeys(t.withAssessments(driver));
    const report = t.reportOf(
      t.entriesOf(driver).map((each, at) => (each.use?.tool === "file_write" ? sealed[at] : each)),
    );
    expect([report.changed, t.unknownsIn(report)]).toStrictEqual([0, { unreadable_arguments: 2 }]);
  });

  test("are not needed by a candidate that can take over what the front found", () => {
    const driver = used(under(POSTING), "file_read", { path: "notes" }, {}).after(post);
    expect(countsOf(driver, t.policyWith({ ...POSTING, session_ttl_seconds: 100 }))).toStrictEqual({ changed: 0 });
  });
});

describe("a candidate", () => {
  const contact = (driver) => used(driver, "contacts_find", { name: "ann" }, { email: "ann@x.io", note: "none" });
  const firedUnder = (driver, fields) => {
    const answers = [...t.rejudged(t.entriesOf(driver), t.policyWith(fields))];
    return answers.at(-1).answer.rules;
  };

  test("that stops a call takes away the trust that its output gave", () => {
    const driver = contact(under(TELLING, t.call("inbox_read"))).after(t.mail("ann@x.io"));
    expect([TELLING, STOPPING].map((fields) => firedUnder(driver, fields).includes("trusted"))).toStrictEqual([
      true,
      false,
    ]);
  });

  test.each([
    ["its arguments", "file_write", { path: "doc-7" }, {}],
    ["its output", "file_create", {}, { id: "doc-7" }],
  ])("and the labels of an item that %s named", (_, tool, params, value) => {
    const driver = used(under(TELLING, t.call("inbox_read")), tool, params, value);
    driver.after(file("read", "doc-7", "s2"), mailIn("s2"));
    expect([TELLING, STOPPING].map((fields) => firedUnder(driver, fields).includes("injected"))).toStrictEqual([
      true,
      false,
    ]);
  });

  const unasked = (driver, question) => t.unknownsIn(t.reportOf(driver, question)).unasked_outputs ?? 0;
  const reading = (driver) => {
    used(contact(driver), "repo_get", {}, { kind: "public" });
    return used(used(driver, "file_create", {}, { id: "doc-7" }), "crm_get", {}, { name: "Acme" });
  };

  test.each([
    ["nothing new", {}, 0],
    ["another field", { trusted_fields: [{ tools: "contacts_find", fields: "note" }] }, 1],
    ["another condition on a result", { resources: [{ ...TELLING.resources[1], equals: "open" }] }, 1],
    [
      "another name in a result",
      { stores: { disk: { ...TELLING.stores.disk, writes: { tools: "file_create", result: "url" } } } },
      1,
    ],
    ["for text that was not untrusted", { apps: { ...TELLING.apps, crm: { tools: "crm_*", untrusted: true } } }, 1],
  ])("that asks %s is told how many outputs cannot answer", (_, fields, count) => {
    const [driver, asking] = [reading(under(TELLING)), t.policyWith({ ...TELLING, ...fields })];
    expect(unasked(driver, { policy: asking })).toBe(count);
    expect(unasked(driver, { policy: t.policyWith(PLAIN), baseline: asking })).toBe(count);
  });

  test("has its answers from the time that it was set as the shadow", () => {
    const driver = reading(reading(under(PLAIN)).after(shadowed(TELLING)));
    expect(unasked(driver, { policy: t.policyWith(TELLING) })).toBe(4);
  });

  test.each([
    ["trusted domains", { trusted_domains: "x.io" }, "trusted"],
    ["resources", { resources: [{ tools: "mail_send", classification: "restricted", access: "send" }] }, "secret"],
    ["conditions", { rules: [{ ...TELLING.rules[0], when: { param: "cc", from: "prompt" } }] }, "prompt"],
  ])("with other %s does not take over what the front found", (_, fields, rule) => {
    const driver = used(under(TELLING, prompted("bob@y.io")), "mail_send", { to: "ann@x.io", cc: "bob@y.io" }, {});
    const { by_rule } = t.reportOf(driver, { policy: t.policyWith({ ...TELLING, ...fields }) });
    expect(by_rule.map((row) => row.rule)).toContain(rule);
  });
});

describe("the report", () => {
  test("shows which read was untrusted", () => {
    const driver = under(PLAIN, t.read(), t.call("inbox_read"), t.call("contacts_find"));
    const [{ lineage }] = t.reportOf(driver, { policy: t.policyWith(STOPPING) }).samples[0].calls;
    expect(lineage.map(({ tool, untrusted, rules }) => [tool, untrusted, rules])).toStrictEqual([
      ["inbox_read", true, ["no-more"]],
      ["crm_get", false, []],
    ]);
  });

  const closed = { ...PLAIN, unmatched_tools: { action: "block" } };

  test("counts unmatched_tools as a rule", () => {
    const neverFired = (step) => t.reportOf(under(closed, step)).rules_never_fired;
    expect([t.read(), t.call("calc")].map(neverFired)).toStrictEqual([["customers", "unmatched_tools"], ["customers"]]);
  });

  test("and knows that a monitor mode kept it from blocking", () => {
    const policy = t.policyWith({ ...PLAIN, mode: "monitor", unmatched_tools: { action: "require_approval" } });
    const report = t.reportOf(under({ ...closed, mode: "monitor" }, t.call("calc")), { policy });
    expect(t.unknownsIn(report)).toStrictEqual({ monitor_mode: 1, monitored_now_held: 1 });
  });
});

describe("an export", () => {
  // The driver's digest of a call's arguments is their JSON, which here is too long for an id.
  const linesOf = (driver, hasNames = false) =>
    t.exportOf(t.entriesOf(driver), hasNames).map(({ arguments_id, ...line }) => line);
  const PROSE = Array.from({ length: 300 }, (_, index) => `word${index}`).join(" ");
  const sent = t.call("mail_send", { params: { to: "Ann@x.io", body: PROSE } });
  const asking = (param) => ({ ...PLAIN, rules: [{ ...TELLING.rules[0], when: { param, from: "prompt" } }] });

  test("has no fingerprint until there is something to compare it with, and none of a word that it does not show", () => {
    const calls = linesOf(under(PLAIN, sent, prompted("hush ann@x.io"), sent)).filter(({ type }) => type === "call");
    expect(calls.map(({ term_prints }) => term_prints?.map(([term]) => term))).toStrictEqual([
      undefined,
      ["ann@x.io", expect.stringMatching(/^\W+x\.io$/)],
    ]);
    expect(calls.map(({ name_prints }) => name_prints)).toStrictEqual([undefined, undefined]);
  });

  const countsOf = (inForce, policy) => {
    const entries = t.entriesIn(linesOf(under(inForce, prompted(`ann@x.io ${PROSE}`), sent)));
    const report = t.reportOf(entries, { policy: policy && t.policyWith(policy) });
    return { warned: report.answers.after.warn, ...t.unknownsIn(report) };
  };

  test("lets a first policy on origins be tried on short values", () => {
    expect(countsOf(PLAIN, asking("to"))).toStrictEqual({ warned: 1 });
  });

  test("and on a long one only if the policy of the time asked about it", () => {
    expect(countsOf(asking("body"), null)).toStrictEqual({ warned: 1 });
    expect(countsOf(PLAIN, asking("body"))).toStrictEqual({ warned: 0, not_exported: 1 });
  });

  test("has a bounded number of those that nobody asked for", () => {
    const many = t.call("calc", { params: { all: PROSE.split(" ") } });
    const { term_prints, name_prints } = linesOf(under(PLAIN, prompted("go"), many), true).at(-1);
    expect([term_prints.length, name_prints.length]).toStrictEqual([128, 128]);
  });

  test("whose calls have no keyed names leaves out those that a shadow found", () => {
    const driver = used(under(PLAIN, shadowed(TELLING)), "file_create", {}, { id: "doc-7" });
    const unknowns = t.unknownsIn(t.reportOf(t.entriesIn(linesOf(driver)), { policy: t.policyWith(TELLING) }));
    expect(unknowns).toStrictEqual({ unasked_outputs: 1 });
  });
});
