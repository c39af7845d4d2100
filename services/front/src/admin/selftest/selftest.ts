/**
 * Runs the self-test in a tenant that the server keeps for it. Its calls take the same path as any others, but no real
 * tenant's policy, agents or sessions are touched, so there is nothing to put back if the test is cut short.
 */
import { randomUUID } from "node:crypto";
import { policyInForce } from "@headgate/engine/state";
import { validatePolicy } from "@headgate/policy";
import type { EventBody } from "@headgate/schemas";
import type { Front } from "../../front.ts";
import { issueKey } from "../../http/credentials/api-keys.ts";
import type { Api } from "../../http/schemas.ts";
import { accepted, Refusal } from "../../refusal.ts";
import { AGENT, type Check, POLICY, type Request, walkthrough } from "./walkthrough.ts";

/** No other tenant's id can have a colon, and the operator cannot issue a key for this one. */
export const SELFTEST_TENANT = "headgate:selftest";

/**
 * Returns a function that runs the self-test. Callers share a test that is already running, so a flood costs little.
 */
export function selftestRunner(api: Api, front: Front): () => Promise<Check[]> {
  let running: Promise<Check[]> | undefined;
  return () => {
    running ??= runSelftest(api, front).finally(() => {
      running = undefined;
    });
    return running;
  };
}

async function runSelftest(api: Api, front: Front): Promise<Check[]> {
  const secret = await prepareTenant(front);
  const request: Request = async (answer, method, url, body) => {
    const response = await api.inject({ method, url, body, headers: { "x-api-key": secret } });
    if (response.statusCode === 200) return answer.parse(response.json());
    throw new Refusal(503, `The self-test's ${method} ${url} got ${response.statusCode}: ${response.body}`);
  };
  const checks: Check[] = [];
  for await (const check of walkthrough(request, randomUUID())) checks.push(check);
  return checks;
}

/**
 * Adds whatever the tenant still lacks, and returns its key. Every front derives the same key, and none ever shows it.
 */
async function prepareTenant({ stream, sealer }: Front): Promise<string> {
  const derived = `hg_admin_${sealer.digest("self-test key", SELFTEST_TENANT)}`;
  const { secret, key } = issueKey(sealer, { name: "self-test", scope: "admin" }, derived);
  const validation = validatePolicy(POLICY);
  if (!validation.valid) throw new Error(`the self-test's policy is not valid: ${validation.errors.join("; ")}`);
  const document = JSON.stringify(validation.policy);

  async function submit(body: EventBody): Promise<void> {
    const reply = await stream.submit({ tenant: SELFTEST_TENANT, keyId: null, traceparent: null }, body);
    const outcome = reply.kind === "decided" ? reply.decision.outcome : null;
    // A conflict means that another front has just done the same.
    if (outcome?.kind !== "Rejected" || outcome.reason !== "conflict") accepted(reply);
  }

  const state = () => stream.control.of(SELFTEST_TENANT);
  if (!state().read("Tenant")) {
    const keys = [{ ...key, fromEnvironment: false }];
    await submit({ kind: "TenantCreated", name: "Self-test", keyringId: sealer.keyringId, keys });
  }
  if (!state().read("Agent", AGENT)) {
    const profile = { name: AGENT, description: "", tools: ["*"], rolePermissions: [], agentPermissionsJson: "{}" };
    await submit({ kind: "AgentRegistered", agent: AGENT, profile: { ...profile, status: "active" } });
  }
  if (JSON.stringify(policyInForce(state()).saved) !== document) {
    await submit({ kind: "PolicySaved", document, restoredFrom: null, ifVersion: null });
  }
  return secret;
}
