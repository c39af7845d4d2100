import { describe, expect, test } from "vitest";
import { stateLimits } from "../limits.ts";
import { given, rejected } from "../testing/driver.ts";
import * as step from "../testing/steps.ts";
import { openSignIns } from "./sign-ins.ts";

const { byKey, personSignedIn, signedIn, signedOut, signInProviderSet, wait } = step;
const PROVIDER = 4;
const NOTHING = { kind: "NothingChanged" };

const browsersOf = ({ tenant }, keyId) => openSignIns(tenant, keyId).map(({ digest }) => digest);
const entry = (action, target, detail, keyId) => [{ action, target, refused: false, detail, keyId }];

describe("a key's sign-in", () => {
  test("is audited, and lasts for its lifetime and no longer", () => {
    const after = given(signedIn("a", 60_000));
    expect(after.audited).toStrictEqual(entry("sign-in.start", "admin", "admin key, as admin", "admin"));
    expect(browsersOf(after.after(wait(59.999)), "admin")).toStrictEqual(["a"]);
    expect(browsersOf(after.after(wait(0.001)), "admin")).toStrictEqual([]);
  });

  test("ends in one browser or in all, and ending it again does nothing", () => {
    const after = given(signedIn("a"), signedIn("b"), signedIn("c"), signedOut("admin", "b"));
    expect(after.audited).toStrictEqual(entry("sign-in.end", "admin", "admin key", "admin"));
    expect(browsersOf(after, "admin")).toStrictEqual(["a", "c"]);
    expect(after.outcome(signedOut("admin", "b"))).toStrictEqual(NOTHING);
    expect(browsersOf(after.after(signedOut("admin")), "admin")).toStrictEqual([]);
    expect([after.outcome(signedOut("admin")), after.outcome(signedOut("nobody"))]).toStrictEqual([NOTHING, NOTHING]);
  });

  test("ends with its key, which can start no other", () => {
    const after = given(step.issued("dana", "approver"), byKey("dana", signedIn("a")), step.revoked("dana"));
    expect(browsersOf(after, "dana")).toStrictEqual([]);
    expect(after.outcome(byKey("dana", signedIn("b"))).reason).toBe("key_revoked");
  });

  test("gives way to newer ones at the limit", () => {
    const digests = Array.from({ length: stateLimits.signInsPerKeyMax + 1 }, (_, index) => `browser ${index}`);
    expect(browsersOf(given(...digests.map((digest) => signedIn(digest))), "admin")).toStrictEqual(digests.slice(1));
  });

  test("cannot be had by the operator, or by a person, who could then outlast the provider", () => {
    const after = given(signInProviderSet(), personSignedIn("dana", PROVIDER));
    for (const key of [null, "dana"]) {
      expect(after.outcome(byKey(key, signedIn("a")))).toStrictEqual(
        rejected("forbidden", "Signing in needs one of the tenant's keys"),
      );
    }
  });
});

describe("a person's sign-in", () => {
  test("makes their key, whose name and role are those of the latest sign-in", () => {
    const after = given(signInProviderSet(), personSignedIn("p", PROVIDER, { digest: "a", scope: "admin" }));
    after.after(personSignedIn("p", PROVIDER, { digest: "b", name: "Dana" }));
    expect(after.audited).toStrictEqual(entry("sign-in.start", "p", "Dana, as approver", "p"));
    expect(after.tenant.read("ApiKey", "p").key).toMatchObject({ name: "Dana", scope: "approver" });
    expect(browsersOf(after, "p")).toStrictEqual(["a", "b"]);
  });

  test.each([
    ["saved again", signInProviderSet()],
    ["removed", step.signInProviderRemoved()],
  ])("ends when the provider is %s, as does one that was under way, but a key's stays", (_, change) => {
    const after = given(signInProviderSet(), personSignedIn("dana", PROVIDER), signedIn("a"), change);
    expect(after.outcome(personSignedIn("dana", PROVIDER))).toStrictEqual(
      rejected("conflict", "The sign-in provider has just been changed. Sign in again."),
    );
    expect([browsersOf(after, "dana"), browsersOf(after, "admin")]).toStrictEqual([[], ["a"]]);
  });

  test("is no key to revoke, and does not stand in for the last admin key", () => {
    const after = given(signInProviderSet(), personSignedIn("dana", PROVIDER, { scope: "admin" }));
    expect(after.outcome(step.revoked("dana")).reason).toBe("not_found");
    expect(after.outcome(byKey("dana", step.revoked("admin"))).reason).toBe("conflict");
  });

  test("votes as that person and once, even as an admin and under a new name", () => {
    const after = given(signInProviderSet(), step.saved({ rules: [step.askFirst({ min_approvals: 2 })] }), step.read());
    const id = after.hold(step.mail());
    const votersAfter = (person, name) =>
      after
        .after(personSignedIn(person, PROVIDER, { name, scope: "admin" }))
        .outcome(byKey(person, step.approved(id, "Somebody else")))
        .request.approvals.map(({ approver }) => approver);
    expect(votersAfter("p1", "Dana")).toStrictEqual(["Dana"]);
    expect(votersAfter("p1", "Dana Lee")).toStrictEqual(["Dana"]);
    expect(votersAfter("p2", "DANA")).toStrictEqual(["Dana"]);
    expect(votersAfter("p3", "Omar")).toStrictEqual(["Dana", "Omar"]);
  });
});

test("the audit has the provider's issuer and groups, and removing none does nothing", () => {
  const after = given(signInProviderSet());
  const issuer = "https://id.acme.com";
  expect(after.audited).toStrictEqual(entry("sign-in-provider.set", issuer, "admins: it; approvers: none", "admin"));
  after.after(step.signInProviderRemoved());
  expect(after.audited).toStrictEqual(entry("sign-in-provider.remove", issuer, "", "admin"));
  expect(after.outcome(step.signInProviderRemoved())).toStrictEqual(NOTHING);
});
