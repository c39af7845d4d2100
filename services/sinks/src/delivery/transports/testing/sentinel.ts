/** A mock of Microsoft Sentinel. */

import { randomBytes, randomUUID } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { newCertificate } from "./certificate.ts";
import { parsed, startReceiver } from "./receiver.ts";

const STREAMS = ["AgentEvent", "AuditEvent", "AlertEvent", "Authentication"].map((name) => `Custom-Headgate${name}`);
const FIELD_BYTES_MAX = 64 * 1024;

const fault = (status, code, message, headers?) => ({ status, body: { error: { code, message } }, headers });

/** The Logs Ingestion API with one rule, and Entra's token endpoint on a port of its own. */
export async function startSentinel({
  audience = "https://monitor.azure.com",
  streams = STREAMS,
  bytesMax = 1024 * 1024,
  callsPerMinute = 12_000,
} = {}) {
  const certificate = newCertificate();
  const app = { entra_tenant_id: randomUUID(), client_id: randomUUID(), client_secret: `a+b&c=~${randomUUID()}` };
  const rule_id = `dcr-${randomBytes(16).toString("hex")}`;
  /** The scope of each token that is still good. */
  const tokens = new Map();
  const received = [];
  let callsMs = [];

  const authority = await startReceiver(({ method, url, headers, body }) => {
    const refuse = (status, error, error_description) => ({ status, body: { error, error_description } });
    const form = Object.fromEntries(new URLSearchParams(body.toString()));
    if (method !== "POST" || url.pathname !== `/${app.entra_tenant_id}/oauth2/v2.0/token`)
      return refuse(400, "invalid_request", "AADSTS90002: Tenant not found.");
    if (headers["content-type"] !== "application/x-www-form-urlencoded" || form.grant_type !== "client_credentials")
      return refuse(400, "invalid_request", "AADSTS900144: The request body must contain 'grant_type'.");
    if (form.client_id !== app.client_id)
      return refuse(400, "unauthorized_client", "AADSTS700016: No such application.");
    if (form.client_secret !== app.client_secret)
      return refuse(401, "invalid_client", "AADSTS7000215: Invalid client secret provided.");
    const access_token = randomBytes(48).toString("base64url");
    tokens.set(access_token, form.scope);
    return { status: 200, body: { token_type: "Bearer", expires_in: 3599, access_token } };
  }, certificate);

  const endpoint = await startReceiver(({ method, url, headers, body }) => {
    const [, rule, stream] = /^\/dataCollectionRules\/([^/]+)\/streams\/([^/]+)$/.exec(url.pathname) ?? [];
    if (tokens.get(/^Bearer (.+)/.exec(headers.authorization ?? "")?.[1]) !== `${audience}/.default`)
      return fault(401, "InvalidToken", "The token is not valid for this audience.");
    if (method !== "POST" || rule !== rule_id) return fault(404, "NotFound", "No such data collection rule.");
    if (url.searchParams.getAll("api-version").join() !== "2023-01-01")
      return fault(400, "InvalidApiVersion", "The api-version is missing or not supported.");
    if (!streams.includes(stream)) return fault(400, "InvalidStream", `The stream ${stream} is not in the rule.`);
    callsMs = [...callsMs.filter((atMs) => atMs > Date.now() - 60_000), Date.now()];
    if (callsMs.length > callsPerMinute) return fault(429, "TooManyRequests", "Slow down.", { "retry-after": "60" });
    const text = headers["content-encoding"] === "gzip" ? gunzipSync(body) : body;
    if (Math.max(body.length, text.length) > bytesMax) return fault(413, "ContentLengthLimitExceeded", "Too large.");
    const records = headers["content-type"]?.startsWith("application/json") && parsed(text);
    if (!Array.isArray(records)) return fault(400, "InvalidPayload", "The body must be a JSON array.");
    received.push(...records.map((record) => ({ stream, record: withFieldsCut(record) })));
    return { status: 204 };
  }, certificate);

  const urls = { url: endpoint.url, authority_url: authority.url, ca: certificate.cert };
  return {
    ...endpoint,
    authority,
    received,
    settings: { type: "sentinel", ...urls, ...app, rule_id, audience },
    revokeTokens: () => tokens.clear(),
    stop: () => Promise.all([endpoint.stop(), authority.stop()]),
    start: () => Promise.all([endpoint.start(), authority.start()]),
  };
}

function withFieldsCut(record) {
  const cut = (value) => {
    const bytes = Buffer.from(typeof value === "string" ? value : JSON.stringify(value));
    return bytes.length > FIELD_BYTES_MAX ? bytes.toString("utf8", 0, FIELD_BYTES_MAX) : value;
  };
  return Object.fromEntries(Object.entries(record).map(([column, value]) => [column, cut(value)]));
}
