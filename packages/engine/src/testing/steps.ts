/** Builders of the events that tests give to the engine, and a small default policy. */

import { validatePolicy } from "@headgate/policy";

// A step is an event's body with any of `id`, `key` and `tenant`, or else time passing. The driver fills in the rest.

export const POLICY = {
  apps: {
    crm: { tools: "crm_*", routes: "sales", classification: "confidential" },
    wiki: { tools: "wiki_*", classification: "internal" },
    mail: { tools: "mail_*" },
    chat: { tools: "chat_*" },
    web: { tools: "web_*", exposure: "public" },
  },
  exposure_rules: [{ apps: "mail", param: "to", domain_not_in: "acme.com", exposure: "external" }],
  rules: [
    { id: "no-publishing", source: { min_classification: "confidential" }, destination: { exposure: "public" } },
    { id: "ask-first", source: { apps: "crm" }, destination: { exposure: "external" }, action: "require_approval" },
    { id: "mind-the-chat", source: { apps: "crm" }, destination: { apps: "chat" }, action: "warn" },
    { id: "no-ssn", source: { tags: "SSN" }, destination: { exposure: ["external", "public"] } },
  ],
};

/** Saves POLICY with these top-level fields replaced. */
export function saved(fields = {}, restoredFrom = null, ifVersion = null) {
  const result = validatePolicy({ ...POLICY, ...fields });
  if (!result.valid) throw new Error(result.errors.join("\n"));
  return event("PolicySaved", { document: JSON.stringify(result.policy), restoredFrom, ifVersion });
}

export const event = (kind, fields = {}) => ({ body: { kind, ...fields } });
export const wait = (seconds) => ({ waitMs: Math.round(seconds * 1000) });
export const byKey = (key, step) => ({ ...step, key });
export const withId = (id, step) => ({ ...step, id });
export const inTenant = (tenant, step) => ({ ...step, tenant });

export const deleted = (ifVersion = null) => event("PolicyDeleted", { ifVersion });
export const cleared = (session = "s1") => event("SessionCleared", { session });
export const tenantMode = (mode) => event("TenantModeSet", { mode });
export const revoked = (keyId) => event("KeyRevoked", { keyId });
export const issued = (id, scope, agent = null) => event("KeyCreated", { key: newKey(id, scope, agent) });

export function newKey(id, scope, agent = null) {
  return { id, name: `${id} key`, scope, agent, digest: `digest of ${id}`, fromEnvironment: false, isPerson: false };
}

export const signedIn = (digest, ttlMs = 60_000) => event("KeySignedIn", { digest, ttlMs });
export const signedOut = (keyId, digest = null) => event("SignInsEnded", { keyId, digest });
export const signInProviderRemoved = () => event("SignInProviderSet", { terms: null });

export function signInProviderSet() {
  const client = { name: "Acme ID", issuer: "https://id.acme.com", clientId: "gate", clientSecret: inClear("secret") };
  const claims = { scopes: ["email"], nameClaim: "email", groupsClaim: "groups" };
  return event("SignInProviderSet", { terms: { ...client, ...claims, adminGroups: ["it"], approverGroups: [] } });
}

/** `providerSequence` is that of the step that set the provider. */
export function personSignedIn(id, providerSequence, { digest = id, name = id, scope = "approver" } = {}) {
  const key = { ...newKey(id, scope), name, digest: "", isPerson: true };
  return byKey(id, event("PersonSignedIn", { key, providerSequence, digest, ttlMs: 60_000 }));
}

const BOBS_KEY = { ...newKey("bob", "approver"), name: "Bob" };

export function created(keys = [newKey("admin", "admin"), newKey("runtime", "runtime"), BOBS_KEY]) {
  return byKey(null, event("TenantCreated", { name: "Acme", keyringId: "ring", keys }));
}

export const PROFILE = {
  name: "Bot",
  description: "",
  status: "active",
  tools: ["*"],
  rolePermissions: [],
  agentPermissionsJson: "{}",
};

export const registered = (agent, fields = {}) =>
  event("AgentRegistered", { agent, profile: { ...PROFILE, ...fields } });
export const removed = (agent) => event("AgentRemoved", { agent });

export function updated(agent, fields) {
  const untouched = Object.fromEntries(Object.keys(PROFILE).map((field) => [field, null]));
  return event("AgentUpdated", { agent, patch: { ...untouched, ...fields } });
}

export function inClear(value) {
  return { keyId: "clear", salt: Buffer.alloc(0), nonce: 0, ciphertext: Buffer.from(JSON.stringify(value)) };
}

export const contents = (params) => ({ arguments: () => params, resource: () => undefined });

function useOf(tool, path, options) {
  const { agent = "bot", session = "s1", user = null, instance = null } = options;
  const { route = "", toolCallId = "", params = {}, keySession = null } = options;
  return {
    agent,
    session,
    keySession,
    user,
    instance,
    tool,
    route,
    toolCallId,
    argumentsDigest: JSON.stringify(params),
    path,
  };
}

/** `options` has `params`, and any field of a call or of its tool use. The engine never opens a seal itself. */
export function call(tool, options = {}) {
  const { params = {}, role = null, agentHeader = null, inputSources = [] } = options;
  const { assessment = null, flowControlOff = false } = options;
  const { tokenKeyId = null, proof = null, mint = null, run = null, resumes = null } = options;
  const use = useOf(tool, options.path ?? (mint ? "cap_mint" : "tool_check"), options);
  const fields = { role, agentHeader, tokenKeyId, workflow: "", inputSources, assessment, flowControlOff, proof, mint };
  return byKey(
    "runtime",
    event("CallRequested", { call: { use, arguments: inClear(params), run, resumes, ...fields } }),
  );
}

export const read = (tool = "crm_get", options = {}) => call(tool, options);
export const publish = (options = {}) => call("web_post", options);
export const mail = (to = "eve@rival.io", options = {}) => call("mail_send", { ...options, params: { to } });

export function scanned(tool, tags, options = {}) {
  const { masking = null, isReplaceable = masking !== null } = options;
  const output = {
    use: useOf(tool, "tool_output", options),
    arguments: null,
    completion: null,
    isReplaceable,
    masking,
  };
  return byKey("runtime", event("OutputScanned", { output, tags, findings: null }));
}

/** `scan` is the id that the output's `scanned` step will have. */
export function overdue(tool, scan, options = {}) {
  return byKey("runtime", event("OutputOverdue", { output: scanned(tool, [], options).body.output, scan }));
}

/** A front's own answer to the call step whose event has the id `supersedes`. */
export function degraded({ key, body }, supersedes, allowed) {
  return byKey(key, event("CallDegraded", { call: body.call, supersedes, allowed, reason: "the log is down" }));
}

/** Bob has a key of his own, so that he can fill a quorum of two. The admin key votes for anybody else. */
export const vote = (requestId, approves, approver, reason = "") =>
  byKey(
    approver === BOBS_KEY.name ? BOBS_KEY.id : "admin",
    event("VoteCast", { requestId, approves, approver, reason }),
  );
export const approved = (requestId, approver = "Ann", reason = "") => vote(requestId, true, approver, reason);
export const denied = (requestId, approver = "Dan", reason = "") => vote(requestId, false, approver, reason);
export const ranOut = (requestId) => byKey(null, event("RequestOverdue", { requestId }));

/** Options for a call that shows a grant for the request, or names it. */
export const withGrant = (requestId, fields = {}) => ({
  proof: { via: "approval_grant", requestId, grantId: "grant-1", expiresAtMs: null, refusal: null, ...fields },
});
export const naming = (requestId) => withGrant(requestId, { via: "approval_request", grantId: null });

/** A rule like POLICY's `ask-first`. */
export const askFirst = (fields = {}) => ({ ...POLICY.rules[1], ...fields });

/** Options for a call that asks for a capability, with the token that the key `admin` got for the instance `i1`. */
export function minting({ resource = "doc/1", ttlMs = 30_000, ...options } = {}) {
  const mint = { resource: inClear({ resource }), resourceDigest: `digest of ${resource}`, ttlMs };
  return { instance: "i1", tokenKeyId: "admin", mint, ...options };
}

export const presented = (id, fields = {}) =>
  byKey(null, event("CapabilityPresented", { id, refusal: null, flowControlOff: false, ...fields }));
export const capabilityRevoked = (id, reason = "") => event("CapabilityRevoked", { id, reason });
export const instanceRevoked = (instance = "i1", reason = "") => event("InstanceRevoked", { instance, reason });
export const tokenRequested = (fields = {}) =>
  event("AgentTokenRequested", {
    token: { agent: "bot", instance: "i1", user: "ann", session: "s1", role: null, ...fields },
  });

export const dismissed = (factSequence, fields = {}) =>
  event("FindingDismissed", { session: "s1", factSequence, tags: null, count: 1, reason: "a test number", ...fields });
