import { createPublicKey, verify as verifySignature } from "node:crypto";
import { jumpFakeDate, letFakeTimePass } from "@headgate/clock/testing";
import { decodeProtectedHeader, generateKeyPair, SignJWT } from "jose";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { AGENT_TOKEN, CAPABILITY, GRANT, paramsHash, publicJwk, Signer, verify } from "./index.ts";

const NOW_MS = 1_800_000_000_000;
const HOUR_MS = 3_600_000;
const exp = NOW_MS / 1000 + 300;

const common = { tenant_id: "acme", agent_id: "bot", session_id: "s1", exp };
const call = { tool: "mail_send", params_hash: paramsHash("{}") };
const holder = { user_sub: "ann", agent_instance_id: "i1" };
const grant = { ...common, ...call, jti: "grant-1", request_id: "apr_1", approvers: ["Kim"] };
const agentToken = {
  ...common,
  ...holder,
  user_role: null,
  build_hash: "b",
  model_version: "m",
  parent_agent_id: null,
  key_id: "k",
};
const capability = {
  ...common,
  ...call,
  ...holder,
  cap_id: "cap_1",
  resource: "doc/1",
  scope: [],
  data_scope: null,
  clearance_max: "public",
};

beforeEach(() => {
  vi.useFakeTimers({ now: NOW_MS, toFake: ["Date"] });
  letFakeTimePass();
});
afterEach(() => vi.useRealTimers());

/** A signer, and the keys that it has published. `gate` runs before each is. */
function signing(purpose = "grant", gate = async () => {}) {
  const published = [];
  const publish = async (event) => {
    await gate();
    published.push(event);
  };
  const findKey = async (id) => published.find(({ key }) => key.id === id)?.key;
  const signer = new Signer({ purpose, rotationMs: HOUR_MS, publish });
  return { signer, published, check: (kind, token) => verify(kind, token, findKey) };
}

const flawed = (flaw) => ({ kind: "flawed", flaw });
const encoded = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const keyIdOf = (token) => decodeProtectedHeader(token).kid;

test.each([
  ["a grant", GRANT, grant],
  ["an agent token", AGENT_TOKEN, agentToken],
  ["a capability", CAPABILITY, capability],
])("%s is valid until its time, and is then known to have expired", async (_name, kind, claims) => {
  const { signer, check } = signing(kind.purpose);
  const token = await signer.sign(kind, claims);
  vi.setSystemTime(exp * 1000 - 1);
  expect(await check(kind, token)).toStrictEqual({ kind: "valid", claims });
  vi.setSystemTime(exp * 1000);
  expect(await check(kind, token)).toStrictEqual({ kind: "expired", claims });
});

test("a token can be checked with its published JWK and no code of ours", async () => {
  const { signer, published } = signing();
  const [header, payload, signature] = (await signer.sign(GRANT, grant)).split(".");
  const [{ key }] = published;
  const publicKey = createPublicKey({ key: publicJwk(key), format: "jwk" });
  const bytes = (part) => Buffer.from(part, "base64url");
  expect(verifySignature(null, Buffer.from(`${header}.${payload}`), publicKey, bytes(signature))).toBe(true);
  expect([header, payload].map((part) => JSON.parse(bytes(part)))).toStrictEqual([
    { alg: "EdDSA", typ: "grant+jwt", kid: key.id },
    { ...grant, iss: "headgate", iat: NOW_MS / 1000 },
  ]);
});

test("the hash of arguments is their plain SHA-256", () => {
  expect(paramsHash("{}")).toBe("44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a");
});

describe("a flawed token", () => {
  const withHeader = (fields) => (header, payload, signature) =>
    `${encoded({ ...JSON.parse(Buffer.from(header, "base64url")), ...fields })}.${payload}.${signature}`;
  // The last character of a 64-byte signature has four bits to spare, and they are zero.
  const respelled = (text) => text.slice(0, -1) + String.fromCharCode(text.charCodeAt(text.length - 1) + 1);

  test.each([
    ["that is empty", "malformed", () => ""],
    ["of two parts", "malformed", (header, payload) => `${header}.${payload}`],
    ["of five parts", "malformed", (...parts) => [...parts, "a", "b"].join(".")],
    ["with padding", "malformed", (...parts) => `${parts.join(".")}==`],
    ["whose header is not JSON", "malformed", (_header, ...rest) => ["bm8", ...rest].join(".")],
    ["whose header is null", "malformed", (_header, ...rest) => [encoded(null), ...rest].join(".")],
    ["that names no key", "unknown-key", withHeader({ kid: undefined })],
    ["that names a key nobody published", "unknown-key", withHeader({ kid: "grant-other" })],
    ["with no type", "wrong-kind", withHeader({ typ: undefined })],
    ["with another algorithm", "bad-signature", withHeader({ alg: "HS256" })],
    ["that needs no signature", "bad-signature", (header, payload) => withHeader({ alg: "none" })(header, payload, "")],
    ["with no signature", "bad-signature", (header, payload) => `${header}.${payload}.`],
    ["with its signature spelled another way", "bad-signature", (...parts) => respelled(parts.join("."))],
    [
      "with a changed claim",
      "bad-signature",
      (header, _payload, signature) =>
        `${header}.${encoded({ ...grant, iss: "headgate", tool: "web_post" })}.${signature}`,
    ],
    [
      "that only claims to have expired",
      "bad-signature",
      (header, _payload, signature) => `${header}.${encoded({ ...grant, iss: "headgate", exp: 1 })}.${signature}`,
    ],
  ])("%s is %s", async (_name, flaw, spoil) => {
    const { signer, check } = signing();
    const token = await signer.sign(GRANT, grant);
    expect(await check(GRANT, spoil(...token.split(".")))).toStrictEqual(flawed(flaw));
  });

  test("signed again by another key, under the real one's id, has a bad signature", async () => {
    const { signer, check } = signing();
    const header = decodeProtectedHeader(await signer.sign(GRANT, grant));
    const { privateKey } = await generateKeyPair("EdDSA");
    const token = await new SignJWT({ ...grant, iss: "headgate" }).setProtectedHeader(header).sign(privateKey);
    expect(await check(GRANT, token)).toStrictEqual(flawed("bad-signature"));
  });

  test("is not what a failed search for its key makes it", async () => {
    const token = await signing().signer.sign(GRANT, grant);
    await expect(verify(GRANT, token, () => Promise.reject(new Error("no view")))).rejects.toThrow("no view");
  });
});

describe("no kind passes for another", () => {
  const everyClaim = { ...grant, ...agentToken, ...capability };
  const kinds = [GRANT, AGENT_TOKEN, CAPABILITY];

  test.each(kinds)("though a $type has the claims of all", async (kind) => {
    const { signer, check } = signing(kind.purpose);
    const token = await signer.sign(kind, everyClaim);
    for (const other of kinds.filter((each) => each !== kind)) {
      expect(await check(other, token)).toStrictEqual(flawed("wrong-kind"));
    }
  });

  test("and a front's key cannot sign a grant", async () => {
    const { signer, check } = signing("token");
    expect(await check(GRANT, await signer.sign(GRANT, grant))).toStrictEqual(flawed("wrong-kind"));
  });
});

test("a jump of the clock neither ends a token nor revives it", async () => {
  const { signer, check } = signing();
  const token = await signer.sign(GRANT, grant);
  jumpFakeDate(2 * HOUR_MS);
  expect((await check(GRANT, token)).kind).toBe("valid");
  jumpFakeDate(0);
  vi.setSystemTime(exp * 1000);
  jumpFakeDate(-2 * HOUR_MS);
  expect((await check(GRANT, token)).kind).toBe("expired");
});

describe("a signer", () => {
  test("publishes one key for any number of tokens, and only its public half", async () => {
    const { signer, published } = signing();
    const [, ...tokens] = await Promise.all([signer.prepare(), signer.sign(GRANT, grant), signer.sign(GRANT, grant)]);
    const key = { id: keyIdOf(tokens[1]), purpose: "grant", x: expect.stringMatching(/^[\w-]{43}$/) };
    expect(published).toStrictEqual([{ kind: "SigningKeyPublished", key, keptMs: 25 * HOUR_MS }]);
  });

  test("takes a new key when its time is up, and what the old one signed stays valid", async () => {
    const { signer, published, check } = signing();
    const claims = { ...grant, exp: exp + 3600 };
    const tokens = [];
    for (const ageMs of [0, HOUR_MS - 1, HOUR_MS, HOUR_MS + 1]) {
      vi.setSystemTime(NOW_MS + ageMs);
      tokens.push(await signer.sign(GRANT, claims));
    }
    const [first, second] = new Set(published.map(({ key }) => key.id));
    expect(tokens.map(keyIdOf)).toStrictEqual([first, first, second, second]);
    for (const token of tokens) expect(await check(GRANT, token)).toStrictEqual({ kind: "valid", claims });
  });

  test("signs nothing with a key that it could not publish, and tries again", async () => {
    const gate = vi.fn().mockRejectedValueOnce(new Error("the log is down"));
    const { signer, check } = signing("grant", gate);
    await expect(signer.sign(GRANT, grant)).rejects.toThrow("the log is down");
    expect(await check(GRANT, await signer.sign(GRANT, grant))).toStrictEqual({ kind: "valid", claims: grant });
  });

  test("keeps its new key when the publishing of an older one fails late", async () => {
    let fail = null;
    const gate = vi.fn().mockImplementationOnce(() => new Promise((_resolve, reject) => (fail = reject)));
    const { signer, published } = signing("grant", gate);
    const slow = signer.prepare();
    await expect.poll(() => fail).not.toBe(null);
    vi.setSystemTime(Date.now() + HOUR_MS);
    await signer.prepare();
    fail(new Error("the log was down"));
    await expect(slow).rejects.toThrow("the log was down");
    await signer.prepare();
    expect(published.length).toBe(1);
  });
});
