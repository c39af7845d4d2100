import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { AGENT } from "../../support/client.ts";
import { AGENT_AUTH, CAP } from "./http.ts";

export const subject = { agent_id: AGENT, agent_instance_id: "pod-1", user_sub: "ada", session_id: "s" };

/** The header that carries a new agent token. */
export async function tokenHeader(issuer, changes = {}) {
  const { agent_token } = await issuer.ok("POST", `${AGENT_AUTH}/agent-token`, { ...subject, ...changes });
  return { "x-agent-token": agent_token };
}

/** An agent that has only its token, and a tool server that has only the capability. */
export async function capabilitiesFor(admin, changes = {}, prefix = CAP) {
  const [anyone, headers] = [admin.as(undefined), await tokenHeader(admin, changes)];
  const ask = ({ tool_name, tool_params }, more = {}) =>
    anyone.send("POST", `${prefix}/mint`, { tool: tool_name, resource: "r", tool_params, ...more }, headers);
  return {
    headers,
    ask,
    async mint(call, more = {}) {
      const { status, text, json } = await ask(call, more);
      if (status !== 200) throw new Error(`the mint answered ${status}: ${text}`);
      return { ...json, tool: call.tool_name };
    },
    verify: ({ cap_token, tool }, more = {}) =>
      anyone.ok("POST", `${prefix}/verify`, { cap_token, expected_tool: tool, ...more }),
  };
}

/** A company's identity provider, with one key. */
export async function newProvider(alg = "ES256") {
  const { publicKey, privateKey } = await generateKeyPair(alg, { extractable: true });
  const names = { issuer: "urn:acme:login", audience: "agents" };
  return {
    names,
    privateKey,
    jwks: { keys: [{ ...(await exportJWK(publicKey)), kid: "one" }] },
    async header(claims: object) {
      const standard = { iss: names.issuer, aud: names.audience, exp: Date.now() / 1000 + 600 };
      const jwt = new SignJWT({ ...standard, ...claims }).setProtectedHeader({ alg, kid: "one" });
      return { "x-on-behalf-of": await jwt.sign(privateKey) };
    },
  };
}
