import { describe, expect, test } from "vitest";
import { given, passed, rejected } from "../testing/driver.ts";
import * as step from "../testing/steps.ts";

const { byKey, event, instanceRevoked, issued, registered, tokenRequested, wait } = step;
const NOTHING = { kind: "NothingChanged" };
const DAY_SECONDS = 86_400;
const withToken = (options) => step.read("calc", { instance: "i1", tokenKeyId: "admin", ...options });
const issuedFor = ({ body: { token } }) => ({ kind: "AgentTokenIssued", token });

describe("an agent token", () => {
  test("is issued for a registered, active agent only", () => {
    const after = given(registered("idle", { status: "inactive" }));
    expect(["bot", "idle", "nobody"].map((agent) => after.outcome(tokenRequested({ agent })))).toStrictEqual([
      issuedFor(tokenRequested()),
      rejected("forbidden", "Agent 'idle' is inactive"),
      rejected("forbidden", "Agent 'nobody' is not registered"),
    ]);
  });

  test.each(["enforce", "monitor"])("dies with its instance, or with the key that asked for it, in %s mode", (mode) => {
    const after = given(step.tenantMode(mode), issued("harness", "harness"), tokenRequested());
    after.after(instanceRevoked(), step.revoked("harness"));
    expect(
      [withToken(), withToken({ instance: "i2", tokenKeyId: "harness" })].map((call) => after.outcome(call)),
    ).toStrictEqual([
      rejected("token_revoked", "Agent instance 'i1' has been revoked"),
      rejected("token_revoked", "The key that issued the agent token has been revoked"),
    ]);
    expect(after.send(withToken({ instance: "i2" }))).toStrictEqual(passed());
  });
});

describe("an instance", () => {
  test("is revoked once, with an audited reason", () => {
    const after = given(tokenRequested(), instanceRevoked("i1", "went astray"));
    expect(after.audited).toStrictEqual([
      { action: "instance.revoke", target: "i1", refused: false, detail: "went astray", keyId: "admin" },
    ]);
    expect(after.outcome(instanceRevoked())).toStrictEqual(NOTHING);
  });

  test("gets no token for 30 days from its revocation", () => {
    const after = given(tokenRequested(), wait(DAY_SECONDS), instanceRevoked(), wait(30 * DAY_SECONDS - 0.001));
    expect(after.outcome(tokenRequested())).toStrictEqual(
      rejected("forbidden", "Agent instance 'i1' has been revoked"),
    );
    expect(after.after(wait(0.001)).outcome(tokenRequested())).toStrictEqual(issuedFor(tokenRequested()));
  });

  test("is forgotten 30 days after its latest token", () => {
    const after = given(tokenRequested(), tokenRequested({ instance: "i2" }), wait(1), tokenRequested());
    after.after(wait(30 * DAY_SECONDS - 1), instanceRevoked("i1"));
    expect(after.outcome(instanceRevoked("i2"))).toStrictEqual(rejected("not_found", "Agent instance 'i2' not found"));
  });
});

describe("a key that is bound to an agent, with the write gate off,", () => {
  const scene = () => given(registered("aide"), issued("bound", "runtime", "aide"), tokenRequested());
  const rejection = rejected("forbidden", "This key is for agent 'aide', not 'bot'");

  test("gets and revokes that agent's tokens", () => {
    const own = tokenRequested({ agent: "aide", instance: "i2" });
    const after = scene();
    expect(after.outcome(byKey("bound", own))).toStrictEqual(issuedFor(own));
    expect(after.outcome(byKey("bound", instanceRevoked("i2"))).entry.action).toBe("instance.revoke");
  });

  test("neither gets nor revokes another's", () => {
    const after = scene();
    const steps = [tokenRequested({ instance: "i2" }), instanceRevoked("i1")];
    expect(steps.map((each) => after.outcome(byKey("bound", each)))).toStrictEqual([rejection, rejection]);
  });

  test("cannot make another's instance its own, and so revoke it", () => {
    const after = scene();
    expect(after.outcome(byKey("bound", tokenRequested({ agent: "aide", instance: "i1" })))).toStrictEqual(
      rejected("forbidden", "Agent instance 'i1' belongs to another agent"),
    );
    expect(after.outcome(byKey("bound", instanceRevoked("i1")))).toStrictEqual(rejection);
  });
});

test("a signing key is kept for as long as its signer asks", () => {
  const key = { id: "grant-1", purpose: "grant", x: "public half" };
  const after = given();
  const outcome = after.outcome(byKey(null, event("SigningKeyPublished", { key, keptMs: 5000 })));
  expect(outcome).toStrictEqual({ kind: "SigningKeyAdded", id: "grant-1" });
  expect(after.after(wait(4.999)).tenant.read("SigningKey", "grant-1")).toStrictEqual({ ...key, kind: "SigningKey" });
  expect(after.after(wait(0.001)).tenant.read("SigningKey", "grant-1")).toBe(undefined);
});

test("an identity provider is set and removed, and both are audited", () => {
  const provider = { issuer: "https://id.acme.com", audience: "headgate", jwksJson: "{}", jwksUrl: null };
  const set = (provider) => event("IdentityProviderSet", { provider });
  const entry = (action) => [{ action, target: provider.issuer, refused: false, detail: "", keyId: "admin" }];
  const after = given(set(provider));
  expect(after.audited).toStrictEqual(entry("identity-provider.set"));
  expect(after.tenant.read("IdentityProvider")).toStrictEqual({ ...provider, kind: "IdentityProvider" });
  expect(after.after(set(null)).audited).toStrictEqual(entry("identity-provider.remove"));
  expect([after.tenant.read("IdentityProvider"), after.outcome(set(null))]).toStrictEqual([undefined, NOTHING]);
});
