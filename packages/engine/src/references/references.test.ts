import { referenceId } from "@headgate/policy";
import { describe, expect, test } from "vitest";
import { stateLimits } from "../state/index.ts";
import { blocked, brief, givenNoPolicy, held, passed } from "../testing/driver.ts";
import * as run from "../testing/mandate-steps.ts";
import { codeOf, NO_TRACING, REFERENCES, revealed, use } from "../testing/mandate-steps.ts";
import * as step from "../testing/steps.ts";

/** `asker` and `payer` are subjects, and `ticket` and `debt` the cases that were found by them. */
function givenCases(policy = {}, who = {}) {
  const after = givenNoPolicy(run.savedWithReferences(policy), run.mandated(), run.started());
  use(after, "tickets_list", { ...who, issues: { asker: ["subject", "SUPPORT"] } });
  use(after, "payments_list", { ...who, issues: { payer: ["subject", "PAYMENT"] } });
  use(after, "cases_find", { ...who, params: { subject: "asker" }, issues: { ticket: ["case"] } });
  use(after, "cases_find", { ...who, params: { subject: "payer" }, issues: { debt: ["case"] } });
  return after;
}
const resolve = (after, token, who = {}) => use(after, "people_resolve", { ...who, params: { case: token } });
const ancestryOf = (after, token) => after.tenant.read("Reference", referenceId(token)).ancestry;
const INVALID = { guardrail: "reference", message: "The reference is not valid for this call" };

describe("rules", () => {
  test.each([{}, { run: null }])("follow the reference, not what else the session has read (%j)", (who) => {
    const after = givenCases({}, who);
    const [allowed, denied] = [resolve(after, "ticket", who), resolve(after, "debt", who)];
    expect([brief(allowed.verdict), brief(denied.verdict)]).toStrictEqual([passed(), blocked("no-tracing")]);
    expect(revealed({ case: "ticket" }, allowed)).toStrictEqual({ case: "raw ticket" });
    expect(denied.gatewayVerdict.swaps).toStrictEqual([]);
  });

  test("a retry meets the same references", () => {
    const after = givenCases().after(run.ended("root"), run.retried("again", "root"));
    const codes = ["ticket", "debt"].map((token) => resolve(after, token, { run: "again" }).gatewayVerdict.code);
    expect(codes).toStrictEqual([null, "FLOW_DENIED"]);
  });

  test("a label is not a tag, and a tag or a late scan is not a label", () => {
    const byTag = { ...NO_TRACING, id: "by-tag", source: { tags: ["PAYMENT", "SUPPORT"] } };
    expect(brief(resolve(givenCases({ rules: [byTag] }), "debt").verdict)).toStrictEqual(passed());

    const after = givenCases();
    const { use: read } = use(after, "crm_get", { tags: ["PAYMENT"] });
    after.after(step.overdue("crm_get", { sender: "recorder", number: 1 }, read));
    expect(brief(resolve(after, "ticket").verdict)).toStrictEqual(passed());
  });

  test("any one of a rule's labels sets it off, and several rules may fire", () => {
    const either = {
      ...NO_TRACING,
      id: "either",
      source: { reference_labels: ["SUPPORT", "PAYMENT"] },
      action: "warn",
    };
    const after = givenCases({ rules: [either, NO_TRACING] });
    expect(brief(resolve(after, "debt").verdict)).toStrictEqual(blocked("no-tracing", "either"));
  });

  test("exposure is judged on the real value, whatever the front made of its token", () => {
    const references = [{ tools: "mail_send", takes: [{ param: "to", kind: "address" }] }];
    const after = givenNoPolicy(step.saved({ references }), run.mandated(), run.started());
    const values = { boss: "cfo@acme.com", rival: "eve@rival.io" };
    use(after, "crm_get", { issues: { boss: ["address"], rival: ["address"] }, values });
    const assessment = { policyVersion: 1, exposure: "internal" };
    const sent = (to) => after.send(run.gatewayCall("mail_send", { params: { to }, assessment }));
    expect([sent("boss"), sent("rival")]).toStrictEqual([passed(), held("ask-first")]);
  });

  test("/tool/check knows no references", () => {
    const { verdict, gatewayVerdict } = givenCases().outcome(step.call("people_resolve", { params: { case: "7" } }));
    expect([verdict.allowed, gatewayVerdict]).toStrictEqual([true, null]);
  });
});

describe("ancestry", () => {
  test("a derived reference has its own labels and those of all its parents", () => {
    const after = givenCases();
    use(after, "cases_merge", { params: { case: ["debt", "ticket"] }, issues: { both: ["case", "MERGED"] } });
    expect(ancestryOf(after, "both").labels).toStrictEqual(["MERGED", "PAYMENT", "SUPPORT"]);
    const causes = ancestryOf(after, "both").receipts.map((id) => after.tenant.read("Receipt", id).call.tool);
    expect(causes).toStrictEqual(["tickets_list", "cases_find", "payments_list", "cases_find", "cases_merge"]);
  });

  test("a long chain keeps its labels, its first receipt and its latest", () => {
    const after = givenCases();
    const [first] = ancestryOf(after, "debt").receipts;
    const made = Array.from({ length: 40 }, (_, link) => {
      const options = { params: { case: link ? `c${link - 1}` : "debt" }, issues: { [`c${link}`]: ["case"] } };
      return use(after, "cases_merge", options).gatewayVerdict.receiptId;
    });
    expect(ancestryOf(after, "c39")).toStrictEqual({ labels: ["PAYMENT"], receipts: [first, ...made.slice(-31)] });
  });

  test("a result whose scan is late gives its references at once, and the scan changes no label", () => {
    const after = givenCases();
    const found = after.outcome(run.gatewayCall("cases_find", { params: { subject: "payer" } }));
    const [result, scan] = [run.resultOf(found, { issues: { late: ["case"] } }), { sender: "recorder", number: 1 }];
    after.after(step.event("OutputOverdue", { output: result.body.output, scan }));
    const early = ancestryOf(after, "late");
    expect(early.labels).toStrictEqual(["PAYMENT"]);
    expect(ancestryOf(after.after(step.withId(scan, result)), "late")).toStrictEqual(early);
  });
});

describe("validity", () => {
  test("a raw id, and a forged, wrong-kind or other-context reference, get one answer", () => {
    const after = givenCases().after(run.mandated({ id: "n" }), run.started("other", { mandate: "n" }));
    use(after, "cases_find", { run: "other", mandate: "n", issues: { foreign: ["case"] } });
    for (const token of ["raw ticket", 7, "ref1_forged", referenceId("ticket"), "asker", "foreign"]) {
      const { verdict, gatewayVerdict } = resolve(after, token);
      expect([verdict.denial, gatewayVerdict.inherited]).toStrictEqual([INVALID, { labels: [], receipts: [] }]);
    }
  });

  test("a reference lasts as long as its mandate, or with none for a session's lifetime from its issue", () => {
    const underMandate = givenCases().after(step.wait(86_399), run.started("late"));
    expect(resolve(underMandate, "ticket", { run: "late" }).verdict.allowed).toBe(true);
    const alone = givenCases({ session_ttl_seconds: 3600 }, { run: null });
    expect(resolve(alone.after(step.wait(3599)), "ticket", { run: null }).verdict.allowed).toBe(true);
    expect(resolve(alone.after(step.wait(1)), "ticket", { run: null }).verdict.denial).toStrictEqual(INVALID);
  });

  test("references are checked under a policy with no rules, and not under a disabled one", () => {
    expect(resolve(givenCases({ rules: [] }), "7").gatewayVerdict.code).toBe("INVALID_REFERENCE");
    expect(resolve(givenCases({ enabled: false }), "7").gatewayVerdict.code).toBeNull();
  });

  test("a call holds at most 1000 references, over all its arguments", () => {
    const takes = ["a", "b"].map((param) => ({ param, kind: "case" }));
    const after = givenCases({ references: [...REFERENCES, { tools: "calc", takes }] });
    const a = Array(stateLimits.referencesPerCallMax).fill("ticket");
    expect(use(after, "calc", { params: { a } }).gatewayVerdict.swaps).toHaveLength(1000);
    expect(use(after, "calc", { params: { a, b: "ticket" } }).verdict.denial?.message).toBe(
      "A call may hold at most 1000 references",
    );
  });
});

describe("the shape of the arguments", () => {
  const taking = (param) =>
    givenCases({ references: [...REFERENCES, { tools: "calc", takes: [{ param, kind: "case" }] }] });
  const filled = (json, value) => JSON.parse(json.replaceAll("?", JSON.stringify(value)));

  test.each([
    ["id", '{"id": ?}'],
    ["id", '{"ID": ?}'],
    ["ids", '{"idſ": ?}'],
    ["id", '{"id": "ticket", "Id": ?}'],
    ["id", '{"id": [null, "ticket", [?]]}'],
    ["ids.*", '{"ids": ?}'],
    ["ids.*", '{"ids": {"first": ?}}'],
    ["ids.1", '{"ids": [null, ?]}'],
    ["ids.1", '{"ids": {"1": ?}}'],
    ["items.id", '{"items": [{"id": "ticket"}, {"id": ?}]}'],
    ["items.*.id", '{"items": [{"id": ?}]}'],
    ["items.*.id", '{"items": {"id": ?}}'],
    ["items.0.id", '{"items": {"id": ?}}'],
    ["filter.id", '{"filter": ?}'],
    ["filter.id", '{"filter.id": ?}'],
    ["a.b.*.id", '{"a": {"B.0": {"id": ?}}}'],
    ["__proto__", '{"__proto__": ?}'],
  ])("%s takes a reference, and no raw id, in %s", (param, json) => {
    const after = taking(param);
    const params = filled(json, "ticket");
    const sent = JSON.stringify(revealed(params, use(after, "calc", { params })));
    expect(sent).toBe(JSON.stringify(params).replaceAll("ticket", "raw ticket"));
    expect(codeOf(after, "calc", { params: filled(json, "7") })).toBe("INVALID_REFERENCE");
  });

  test.each([
    ["id", { id: { $in: ["7"] } }],
    ["id", { id: true }],
    ["id", { id: "" }],
    ["id", { id: '["7"]' }],
    ["filter.id", { filter: '{"id": "7"}' }],
  ])("%s refuses %j", (param, params) => {
    expect(codeOf(taking(param), "calc", { params })).toBe("INVALID_REFERENCE");
  });

  test.each([
    ["id", {}],
    ["id", { id: null }],
    ["id", { id: [] }],
    ["id", { note: "ticket", other: { id: "7" } }],
    ["ids.1", { ids: ["7"] }],
    ["filter.id", { filter: { name: "7" }, "filter.name": "7" }],
  ])("%s leaves %j alone", (param, params) => {
    expect(use(taking(param), "calc", { params }).gatewayVerdict).toMatchObject({ code: null, swaps: [] });
  });
});
