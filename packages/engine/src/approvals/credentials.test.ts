import { describe, expect, test } from "vitest";
import { given, held, passed, rejected } from "../testing/driver.ts";
import * as step from "../testing/steps.ts";

const { approved, byKey, issued, mail, naming, personSignedIn, revoked, signInProviderSet } = step;

const needing = (quorum) => step.saved({ rules: [step.askFirst({ min_approvals: quorum })] });
const standing = ({ request }) => [request.status, ...request.approvals.map(({ keyId }) => keyId)];
const voteOf = (key, id) => byKey(key, approved(id, key));
const tooNew = (id) =>
  rejected(
    "conflict",
    `${id} needs 2 approvals, so only keys that existed when it opened count, and this one is newer`,
  );

/** The first of `steps` has the sequence number 4. */
function waiting(quorum, ...steps) {
  const after = given(...steps, needing(quorum), step.read());
  return { after, id: after.hold(mail()) };
}

test("one admin key cannot fill a quorum of two with two names", () => {
  const { after, id } = waiting(2);
  expect(after.after(approved(id, "Ann")).outcome(approved(id, "Cy"))).toStrictEqual(
    rejected("conflict", `This key has already approved ${id}, as Ann, and each approval needs a key of its own`),
  );
  expect(after.tenant.read("Request", id)).toMatchObject({ status: "pending", approvals: [{ approver: "Ann" }] });
});

describe("a key that was made after the request opened", () => {
  test.each(["approver", "admin"])("does not count in a quorum of two, even in the same millisecond: %s", (scope) => {
    const { after, id } = waiting(2);
    expect(after.after(approved(id), issued("new", scope)).outcome(voteOf("new", id))).toStrictEqual(tooNew(id));
  });

  test("may still deny", () => {
    const { after, id } = waiting(2);
    expect(after.after(issued("new", "approver")).outcome(byKey("new", step.denied(id))).request.status).toBe("denied");
  });

  test("counts in a quorum of one, but that approval does not serve a rule that later asks for two", () => {
    const { after, id } = waiting(1);
    expect(standing(after.after(issued("new", "approver")).outcome(voteOf("new", id)))).toStrictEqual([
      "approved",
      "new",
    ]);
    after.after(needing(2), approved(id, "Bob"));
    expect(after.send(mail(undefined, naming(id)))).toStrictEqual(held("ask-first"));
  });

  test("is told by its time if the first release stored it, with no sequence number", () => {
    const { after, id } = waiting(2, issued("old", "approver"));
    after.after(step.wait(1), issued("new", "approver"));
    for (const key of ["acme/ApiKey/old", "acme/ApiKey/new"]) {
      const entity = after.entities.get(key);
      after.entities.set(key, { ...entity, state: { ...entity.state, sequence: null } });
    }
    expect(after.outcome(voteOf("new", id))).toStrictEqual(tooNew(id));
    expect(standing(after.outcome(voteOf("old", id)))).toStrictEqual(["pending", "old"]);
  });
});

describe("a person who first signs in after the request opened", () => {
  test("counts if the provider was saved before that", () => {
    const { after, id } = waiting(2, signInProviderSet());
    after.after(personSignedIn("dana", 4));
    expect(standing(after.outcome(voteOf("dana", id)))).toStrictEqual(["pending", "dana"]);
  });

  test("does not count if the provider was saved since, unlike one who was known before", () => {
    const { after, id } = waiting(2, signInProviderSet(), personSignedIn("lee", 4));
    const saved = after.after(signInProviderSet()).history.length;
    after.after(personSignedIn("dana", saved), personSignedIn("lee", saved));
    expect(after.outcome(voteOf("dana", id))).toStrictEqual(
      rejected(
        "conflict",
        `${id} needs 2 approvals, and the sign-in provider was saved after it opened, so only people who had signed in by then count`,
      ),
    );
    expect(standing(after.outcome(voteOf("lee", id)))).toStrictEqual(["pending", "lee"]);
  });
});

describe("the approval of a key that is then revoked", () => {
  const keys = ["kim", "lee"].map((id) => issued(id, "approver"));

  test("does not help to fill the quorum", () => {
    const { after, id } = waiting(2, ...keys);
    after.after(voteOf("kim", id), revoked("kim"));
    expect(standing(after.outcome(voteOf("lee", id)))).toStrictEqual(["pending", "lee"]);
    expect(after.after(approved(id)).send(mail(undefined, naming(id)))).toStrictEqual(passed("ask-first"));
  });

  test.each([1, 2])("no longer lets the call through, which is held on a new request: a quorum of %i", (quorum) => {
    const { after, id } = waiting(quorum, ...keys);
    after.after(voteOf("kim", id), voteOf("lee", id), revoked("kim"));
    const { action, flow } = after.verdict(mail(undefined, step.withGrant(id)));
    expect([action, flow.request?.id === id]).toStrictEqual(["pending_confirmation", false]);
  });
});

test("two votes of one key, which the first release accepted, let no call through", () => {
  const { after, id } = waiting(2);
  const entity = after.after(approved(id, "Ann")).entity("Request", id);
  const [vote] = entity.state.approvals;
  const state = { ...entity.state, status: "approved", approvals: [vote, { ...vote, approver: "Bob" }] };
  after.entities.set(`acme/Request/${id}`, { ...entity, state });
  expect(after.send(mail(undefined, naming(id)))).toStrictEqual(held("ask-first"));
});
