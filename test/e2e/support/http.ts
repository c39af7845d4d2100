import { FLOW } from "../../support/client.ts";

export const CHECK = "/v1/shield/tool/check";
export const HOOKS = "/v1/hooks/claude-code";
export const OUTPUT = "/v1/shield/tool/output";
export const POLICY = `${FLOW}/policy`;
export const SIMULATE = `${FLOW}/simulate`;
export const REPLAYS = `${FLOW}/replays`;
export const SHADOW = `${FLOW}/shadow`;
export const HISTORY = `${FLOW}/history`;
export const REGISTRY = "/v1/agents/registry";
export const KEYS = "/v1/tenant/me/keys";
export const AUDIT = "/v1/tenant/me/admin-audit";
export const TRAIL = "/v1/tenant/me/audit";
export const TENANTS = "/v1/admin/tenants";
export const APPROVALS = "/v1/tenant/me/agentic/approvals";
export const AGENT_AUTH = "/v1/tenant/me/agent-auth";
export const OPERATOR_TOKEN = "/v1/shield/auth/agent-token";
export const CAP = "/v1/shield/cap";
export const AUTH_CAP = "/v1/shield/auth/cap";
export const PROVIDER = "/v1/tenant/me/identity-provider";
export const SIGN_IN = "/v1/auth/sign-in";
export const OPENID = "/v1/auth/openid";
export const SIGN_INS = "/v1/tenant/me/sign-ins";
export const SIGN_IN_PROVIDER = "/v1/tenant/me/sign-in-provider";
export const JWKS = "/.well-known/jwks.json";
export const UPSTREAMS = "/v1/tenant/me/mcp-gateway/upstreams";
export const SINKS = "/v1/tenant/me/sinks";
export const MANDATES = "/api/mandates";
export const RUNS = "/api/runs";
export const MIB = 1024 * 1024;

/** The status and the reason on one line, whichever shape the reason has. */
export async function refusal(answering) {
  const { status, json } = await answering;
  const { detail } = json;
  if (Array.isArray(detail)) return `${status} ${detail.map(({ loc, msg }) => `${loc.join(".")}: ${msg}`).join("; ")}`;
  return `${status} ${detail?.errors?.join("; ") ?? detail}`;
}

/** All that a request could have changed, apart from sessions. */
export function stateOf(admin) {
  const paths = [POLICY, `${POLICY}/versions`, REGISTRY, KEYS, AUDIT, "/v1/tenant/me"];
  return Promise.all(paths.map((path) => admin.ok("GET", path)));
}
