import { describe, expect, test } from "vitest";
import { given, rejected, START_MS } from "../testing/driver.ts";
import * as step from "../testing/steps.ts";

const { approved, byKey, denied, issued, ranOut, wait } = step;

function waiting(quorum, ...steps) {
  const after = given(step.saved({ rules: [step.askFirst({ min_approvals: quorum })] }), step.read(), ...steps);
  const id = after.hold(step.mail());
  return { after, id, opened: after.tenant.read("Request", id) };
}

const standing = ({ request }) => [request.status, ...request.approvals.map(({ approver }) => approver)];
const byAdmin = (approver, reason, atMs) => ({ approver, reason, keyId: "admin", keyScope: "admin", atMs });

test("a request is approved by the vote that completes its quorum, and each vote is audited", () => {
  const { after, id, opened } = waiting(2);
  const ann = byAdmin("Ann", "", START_MS);
  expect(after.outcome(approved(id, "Ann")).request).toStrictEqual({ ...opened, approvals: [ann] });
  expect(after.audited).toStrictEqual([
    { action: "approval.approve", target: id, refused: false, detail: "by Ann", keyId: "admin" },
  ]);
  expect(after.after(wait(5)).outcome(approved(id, "Bob", "a known buyer")).request).toStrictEqual({
    ...opened,
    status: "approved",
    approvals: [
      ann,
      { approver: "Bob", reason: "a known buyer", keyId: "bob", keyScope: "approver", atMs: START_MS + 5000 },
    ],
    approvedAtMs: START_MS + 5000,
  });
  expect(after.audited.map(({ detail }) => detail)).toStrictEqual(["by Bob: a known buyer"]);
});

describe("one person counts once", () => {
  test.each([
    ["as written", "Ann Lee", "Ann Lee"],
    ["in another case", "Ann Lee", "ANN lee"],
    ["with other spaces", "Ann Lee", " Ann \u00a0\tLee\n"],
    ["in wide letters", "Ann", "\uff21\uff4e\uff4e"],
    ["with an invisible character", "Ann", "A\u200bn\u00adn"],
    ["with a control character", "Ann", "An\u0001n"],
    ["with the accent apart", "Ren\u00e9", "Rene\u0301"],
    ["with an invisible character before the accent", "Ren\u00e9", "Rene\u200d\u0301"],
    ["with a sharp s spelled out", "Strau\u00df", "STRAUSS"],
    ["with a capital sharp s", "Strau\u00df", "STRAU\u1e9e"],
  ])("%s", (_name, first, second) => {
    const { after, id } = waiting(2, issued("second", "admin"));
    after.after(approved(id, first));
    expect(standing(after.outcome(byKey("second", approved(id, second))))).toStrictEqual(["pending", first]);
    expect(after.audited).toStrictEqual([]);
  });

  test("but names that a reader can tell apart are two people", () => {
    const names = ["Rene", "Ren\u00e9", "Ann Lee"];
    const { after, id } = waiting(4, ...names.map((name) => issued(name, "admin")));
    after.after(...names.map((name) => byKey(name, approved(id, name))));
    expect(after.outcome(approved(id, "AnnLee")).request.status).toBe("approved");
  });

  test("whomever an approver's key names, and whichever key gives the name", () => {
    const { after, id } = waiting(2, issued("kim", "approver"));
    after.after(byKey("kim", approved(id, "Ann")), byKey("kim", approved(id, "Bob")));
    expect(after.outcome(approved(id, "Kim Key")).request.approvals).toStrictEqual([
      { approver: "kim key", reason: "", keyId: "kim", keyScope: "approver", atMs: START_MS },
    ]);
  });
});

test.each([
  ["pending", 2],
  ["approved", 1],
])("one denial ends a request that is %s, even from one who approved it", (_status, quorum) => {
  const { after, id } = waiting(quorum);
  const { request } = after.outcome(approved(id, "Ann"));
  expect(after.outcome(denied(id, "Ann", "wrong buyer")).request).toStrictEqual({
    ...request,
    status: "denied",
    denial: byAdmin("Ann", "wrong buyer", START_MS),
  });
  expect(after.audited).toStrictEqual([
    { action: "approval.deny", target: id, refused: false, detail: "by Ann: wrong buyer", keyId: "admin" },
  ]);
});

test.each([
  ["denied", (id) => [denied(id)]],
  ["consumed", (id) => [approved(id), step.mail(undefined, step.naming(id))]],
  ["expired", () => [wait(3600)]],
  ["expired", (id) => [approved(id), wait(3600)]],
])("a vote on a request that is %s changes nothing", (status, stepsFor) => {
  const { after, id } = waiting(1);
  const before = after.after(...stepsFor(id)).entity("Request", id);
  for (const late of [approved(id, "Zoe"), denied(id, "Zoe")]) {
    expect(after.outcome(late)).toStrictEqual({ kind: "RequestReviewed", request: { ...before.state, status } });
    expect(after.audited).toStrictEqual([]);
  }
  expect(after.entity("Request", id)).toBe(before);
});

test("an approval past the quorum is not added", () => {
  const { after, id } = waiting(1);
  expect(standing(after.after(approved(id, "Ann")).outcome(approved(id, "Bob")))).toStrictEqual(["approved", "Ann"]);
});

describe("a vote is rejected", () => {
  const unknown = (id) => rejected("not_found", `Approval request '${id}' not found`);

  test("with no key, or a revoked one", () => {
    const { after, id } = waiting(1, issued("kim", "approver"), step.revoked("kim"));
    expect([null, "kim"].map((key) => after.outcome(byKey(key, approved(id))))).toStrictEqual([
      rejected("forbidden", "A vote needs one of the tenant's keys"),
      rejected("key_revoked", "This API key has been revoked"),
    ]);
  });

  test("from another tenant", () => {
    const { after, id } = waiting(1, step.inTenant("rival", step.created()));
    expect(after.outcome(step.inTenant("rival", approved(id)))).toStrictEqual(unknown(id));
  });

  test("from a key that is bound to another agent, which may not see the request", () => {
    const { after, id } = waiting(1, issued("other", "runtime", "aide"), issued("own", "runtime", "bot"));
    expect(after.outcome(byKey("other", approved(id)))).toStrictEqual(unknown(id));
    expect(standing(after.outcome(byKey("own", approved(id))))).toStrictEqual(["approved", "Ann"]);
  });

  test("seven days after its request ran out", () => {
    const { after, id } = waiting(1);
    expect(standing(after.after(wait(3599.999 + 7 * 86_400)).outcome(approved(id)))).toStrictEqual(["expired"]);
    expect(after.after(wait(0.001)).outcome(approved(id))).toStrictEqual(unknown(id));
  });
});

describe("a report that a request has run out", () => {
  const NOTHING = { kind: "NothingChanged" };

  test("counts by the log's clock, and once", () => {
    const { after, id, opened } = waiting(1);
    expect(after.after(wait(3599.999)).outcome(ranOut(id))).toStrictEqual(NOTHING);
    expect(after.after(wait(0.001)).outcome(ranOut(id)).request).toStrictEqual({ ...opened, status: "expired" });
    expect(after.outcome(ranOut(id))).toStrictEqual(NOTHING);
  });

  test("ends an approval that was not used", () => {
    const { after, id } = waiting(1);
    expect(standing(after.after(approved(id), wait(3600)).outcome(ranOut(id)))).toStrictEqual(["expired", "Ann"]);
  });

  test("leaves a denied request, and an unknown one", () => {
    const { after, id } = waiting(1);
    after.after(denied(id), wait(3600));
    expect([after.outcome(ranOut(id)), after.outcome(ranOut("apr_0"))]).toStrictEqual([NOTHING, NOTHING]);
  });
});
