/** The routes that read, save, delete and validate a tenant's policy, and run the self-test. */

import { policyInForce, tenantMode } from "@headgate/engine/state";
import {
  listTypos,
  type Policy,
  policyJsonSchema,
  starterPolicy,
  type Validation,
  validatePolicy,
  validateStoredPolicy,
} from "@headgate/policy";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, FLOW_CONTROL, jsonObject, names, responses, spec } from "../../http/schemas.ts";
import { accepted, Refusal } from "../../refusal.ts";
import type { Sender } from "../../stream/stream.ts";
import { selftestRunner } from "../selftest/selftest.ts";

const { $schema: _, ...policyInput } = policyJsonSchema;

/**
 * The body of a request that takes a policy. It accepts any JSON, so that the policy's validator can list every error.
 */
export const policyBody = z.unknown().meta({ ...policyInput, id: "Policy" });
export const policySchema = z
  .custom<Policy>()
  .meta({ type: "object", description: "A policy with its defaults filled in" });

/** The response to saving a policy. */
export const savedSchema = z.object({
  tenant_id: z.string(),
  version: z.int(),
  policy: policySchema,
  warnings: names,
  note: z.string(),
});

/** The query by which a client avoids overwriting somebody else's change. */
export const precondition = z.object({
  if_version: z
    .preprocess((text) => (/^\d+$/.test(String(text)) ? Number(text) : text), z.int().min(0))
    .optional()
    .describe("409 unless this version is in force: 0 before the first save"),
});

export const typosSchema = names
  .optional()
  .describe("Typos that were accepted when it was saved. It cannot be saved again until they are fixed.");

type Checked = { readonly policy: Policy; readonly warnings: readonly string[] };

function orRefused(result: Validation): Checked {
  if (!result.valid) throw new Refusal(422, { message: "invalid flow policy", errors: result.errors });
  return result;
}

/** A policy of this length or more is validated on a worker thread. */
const THREAD_POLICY_CHARS = 32 * 1024;

async function validate({ threads }: Front, { tenant }: Sender, input: unknown): Promise<Validation> {
  const json = JSON.stringify(input ?? null);
  if (json.length < THREAD_POLICY_CHARS) return validatePolicy(input);
  return threads.run("validateLargePolicy", json, { tenant, bytes: json.length });
}

/** Validates a policy that a client sent, and refuses the request with 422 if it is invalid. */
export async function requireValidPolicy(front: Front, sender: Sender, input: unknown): Promise<Checked> {
  return orRefused(await validate(front, sender, input));
}

/** The same for a stored policy. Nobody is typing it, and a rollback may be urgent, so its typos are only warnings. */
export function requireStoredPolicy(document: string | null): Checked {
  const { policy, warnings } = orRefused(validateStoredPolicy(JSON.parse(document ?? "null")));
  return { policy, warnings: [...listTypos(policy), ...warnings] };
}

/** The `typos` field of a response, which lists a stored policy's typos and is absent if it has none. */
export function showTypos(policy: Policy | null): { typos?: string[] } {
  const typos = policy ? listTypos(policy) : [];
  return typos.length > 0 ? { typos } : {};
}

/** Saves a policy as the tenant's next version, and returns the response. */
export async function savePolicy(
  { stream }: Front,
  sender: Sender,
  { policy, warnings }: Checked,
  restoredFrom: number | null,
  ifVersion: number | null,
): Promise<z.infer<typeof savedSchema>> {
  const replaced = accepted(
    await stream.submit(sender, { kind: "PolicySaved", document: JSON.stringify(policy), restoredFrom, ifVersion }),
  );
  return { tenant_id: sender.tenant, version: replaced.policyVersion + 1, policy, warnings, note: noteOn(policy) };
}

/** Tells the admin what saving this policy does. */
export function noteOn({ enabled, mode }: Policy): string {
  if (!enabled) return "Saved. It is disabled, so it judges no call.";
  return mode === "monitor"
    ? "Saved in monitor mode: it reports, and blocks nothing."
    : "Saved. It holds from the next call.";
}

export function policyRoutes(api: Api, front: Front): void {
  const current = z.object({
    tenant_id: z.string(),
    configured: z.boolean(),
    enforced: z.boolean().describe("True in monitor mode too"),
    globally_disabled: z.boolean(),
    version: z.int().describe("0 until the first save"),
    policy: policySchema.nullable(),
    errors: names.optional().describe("Why the stored policy cannot be read"),
    typos: typosSchema,
  });
  const getSpec = spec("Get the saved policy.", "any key", { response: responses(current) });
  api.get(`${FLOW_CONTROL}/policy`, getSpec, async ({ sender }) => {
    const { version, saved, active, errors } = policyInForce(front.stream.control.of(sender.tenant));
    const { flowControlOff } = front.settings;
    return {
      tenant_id: sender.tenant,
      configured: saved !== null || errors.length > 0,
      enforced: active !== null && !flowControlOff,
      globally_disabled: flowControlOff,
      version,
      policy: saved,
      ...(errors.length > 0 && { errors }),
      ...showTypos(saved),
    };
  });

  const saveSpec = spec("Save a policy.", "write", {
    querystring: precondition,
    body: policyBody,
    response: responses(savedSchema),
  });
  api.put(`${FLOW_CONTROL}/policy`, saveSpec, async ({ sender, body, query }) =>
    savePolicy(front, sender, await requireValidPolicy(front, sender, body), null, query.if_version ?? null),
  );

  const deleted = z.object({ tenant_id: z.string(), deleted: z.boolean() });
  const removeSpec = spec("Remove the policy.", "write", { querystring: precondition, response: responses(deleted) });
  api.delete(`${FLOW_CONTROL}/policy`, removeSpec, async ({ sender, query: { if_version: ifVersion = null } }) => {
    const { outcome } = accepted(await front.stream.submit(sender, { kind: "PolicyDeleted", ifVersion }));
    return { tenant_id: sender.tenant, deleted: outcome.kind === "ActionAudited" };
  });

  const problem = z.object({
    path: z
      .array(z.union([z.string(), z.int()]))
      .readonly()
      .describe("The keys and list positions that lead to it"),
    key: z.string().optional().describe("The key at fault, if it is an unknown field of the object at `path`"),
    message: z.string().describe("The same text as in `errors` or `warnings`"),
  });
  const validation = z.object({
    valid: z.boolean(),
    errors: names,
    warnings: names,
    problems: z.array(problem).describe("Each error or warning, with its place as data"),
    policy: policySchema.nullable(),
  });
  const validateSpec = spec("Validate a policy without saving it.", "any key", {
    body: policyBody,
    response: responses(validation),
  });
  api.post(`${FLOW_CONTROL}/validate`, validateSpec, async ({ sender, body }) => ({
    errors: [],
    warnings: [],
    policy: null,
    ...(await validate(front, sender, body)),
  }));

  const templateSpec = spec("Get the starter policy.", "any key", {
    response: responses(z.object({ policy: jsonObject })),
  });
  api.get(`${FLOW_CONTROL}/template`, templateSpec, async () => ({ policy: starterPolicy }));

  const runSelftest = selftestRunner(api, front);
  const check = z.object({ claim: z.string(), failure: z.string().nullable().describe("What was seen in its place") });
  const selftestSpec = spec("Check blocking and approvals, without touching this tenant's policy.", "admin", {
    response: responses(z.object({ passed: z.boolean(), checks: z.array(check) })),
  });
  api.post(`${FLOW_CONTROL}/selftest`, selftestSpec, async ({ sender }) => {
    if (front.settings.flowControlOff)
      throw new Refusal(409, "This server runs with SHIELD_XFLOW off, so it judges no flow");
    if (tenantMode(front.stream.control.of(sender.tenant)) === "monitor") {
      throw new Refusal(409, "This tenant is in monitor mode, so it blocks nothing");
    }
    // This also shows that the tenant's own partition is being decided, as the test's may be another.
    const event = { kind: "ActionTaken", action: "selftest.run", target: sender.tenant, detail: "" } as const;
    accepted(await front.stream.submit(sender, event));
    const checks = (await runSelftest()).map(([claim, failure]) => ({ claim, failure }));
    return { passed: checks.every(({ failure }) => failure === null), checks };
  });
}
