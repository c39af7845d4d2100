import { describe, expect, test } from "vitest";
import { blocked, fact, given, held, passed } from "../testing/driver.ts";
import { call, deleted, mail, overdue, POLICY, publish, read, saved, scanned, withId } from "../testing/steps.ts";

const LEAK = blocked("no-publishing");

const withApps = (apps, fields = {}) => saved({ apps: { ...POLICY.apps, ...apps }, ...fields });
const wikiAs = (classification, fields) => withApps({ wiki: { tools: "wiki_*", classification } }, fields);
const crowd = (count, options) => Array.from({ length: count }, (_, index) => call(`calc_${index}`, options));

describe("when the policy changes", () => {
  test("a stricter one reaches open sessions", () => {
    const after = given(read("wiki_get"), wikiAs("restricted"));
    expect([after.send(publish()), after.session()]).toStrictEqual([LEAK, [fact("wiki_get", "restricted")]]);
  });

  test("a laxer one lowers no label, even if the read is repeated under it", () => {
    const after = given(wikiAs("restricted"), read("wiki_get"), saved(), read("wiki_get"));
    expect(after.send(publish())).toStrictEqual(LEAK);
    expect(after.after(deleted()).session()[0]).toStrictEqual(fact("wiki_get", "restricted"));
  });

  test("a read stays in the app that it was made in, even if it is repeated in another", () => {
    const moved = withApps({ crm: { tools: "erp_*" }, other: { tools: "crm_*", classification: "confidential" } });
    expect(given(read(), moved, read()).send(mail())).toStrictEqual(held("ask-first"));
  });

  test("an unlabelled read gives way to its labelled repeat", () => {
    const after = given(deleted(), read(), saved(), read());
    expect(after.session()).toStrictEqual([fact("crm_get", "confidential")]);
  });

  test("a principal's higher label outlasts the session's own copy of the read", () => {
    const elsewhere = read("wiki_get", { user: "ann", session: "s2" });
    const after = given(wikiAs("restricted"), elsewhere, saved(), read("wiki_get", { user: "ann" }));
    expect(after.send(publish({ user: "ann" }))).toStrictEqual(LEAK);
  });

  test("a tagged read still matches at its tag's class after a repeat with a higher label", () => {
    const rules = [{ id: "r", source: { classifications: "confidential" }, destination: { apps: "web" } }];
    const output = scanned("wiki_get", ["PII"]);
    const after = given(wikiAs(null), output, wikiAs("restricted"), output, wikiAs(null, { rules }));
    expect(after.send(publish())).toStrictEqual(blocked("r"));
  });
});

describe("past 256 facts", () => {
  test("the oldest merge, and keep their apps, classes and tags", () => {
    const after = given(read(), scanned("wiki_get", ["SSN"]), ...crowd(254));
    expect(after.session()).toStrictEqual([fact("crm_get", "confidential"), fact("wiki_get", "internal", ["SSN"])]);
    after.after(...crowd(300));
    expect(after.session()).toStrictEqual([fact("earlier reads", "restricted", ["SSN"])]);
    expect(after.send(mail())).toStrictEqual(blocked("no-ssn", "ask-first"));
    const { facts, merged } = after.entity("Lineage", "session/s1").state;
    expect([facts.length, merged.count]).toStrictEqual([256, 46]);
  });

  test("a repeated read merges nothing", () => {
    expect(given(read(), ...crowd(255), ...crowd(3)).session()).toStrictEqual([fact("crm_get", "confidential")]);
  });

  test("a late scan takes the place that was kept for it", () => {
    const scan = { sender: "recorder", number: 1 };
    const after = given(overdue("calc", scan), ...crowd(255), withId(scan, scanned("calc", ["PII"])));
    expect(after.entity("Lineage", "session/s1").state.merged).toBeNull();
    expect(after.session()).toStrictEqual([fact("calc", null, ["PII"])]);
  });

  test("unlabelled reads merge to nothing, until a new policy may have labelled them", () => {
    const after = given(read("notes_get"), ...crowd(257));
    expect([after.send(publish()), after.session()]).toStrictEqual([passed(), []]);
    after.after(withApps({ notes: { tools: "notes_*", classification: "confidential" } }));
    expect(after.send(publish())).toStrictEqual(LEAK);
    expect(after.after(call("one_more")).send(publish())).toStrictEqual(LEAK);
  });

  test("a merged tag takes the class that a new policy gives it", () => {
    const rules = [{ id: "r", source: { min_classification: "restricted" }, destination: { apps: "web" } }];
    const after = given(scanned("calc", ["PHI"]), ...crowd(256));
    after.after(saved({ rules, tag_classifications: { PHI: "restricted" } }));
    expect(after.send(publish())).toStrictEqual(blocked("r"));
  });

  test("a principal's merged reads count beside the session's own", () => {
    const ann = { user: "ann" };
    const after = given(read("crm_get", { ...ann, session: "s2" }), read("wiki_get", ann), ...crowd(256, ann));
    expect(after.send(publish(ann))).toStrictEqual(LEAK);
  });

  test("a principal's merged reads are a source of their own, even with the same labels as the session's", () => {
    const ann = { user: "ann" };
    const after = given(read("crm_a", { ...ann, session: "s2" }), read("crm_b", ann), ...crowd(256, ann));
    const [{ sources }] = after.verdict(publish(ann)).flow.violations;
    expect(sources.map(({ scope }) => scope)).toStrictEqual(["session", "principal"]);
  });

  test("reads that merge while flow control is off count once it is on", () => {
    const off = { flowControlOff: true };
    expect(given(read("crm_get", off), ...crowd(256, off)).send(publish())).toStrictEqual(LEAK);
  });
});
