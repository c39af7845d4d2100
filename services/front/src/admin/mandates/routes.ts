/** The routes that issue, list and revoke mandates. A mandate gives an agent permissions and budgets for one task. */

import { randomUUID } from "node:crypto";
import { intersection } from "@headgate/engine/state";
import { didYouMean } from "@headgate/policy";
import type { Permission, QueryOf } from "@headgate/schemas";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, name, names, page, reason, responses, spec } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { invalidField, outcomeOf, Refusal } from "../../refusal.ts";
import { ask } from "../queries.ts";
import { budgetSchema, mandateSchema, permissionsSchema, runSchema, showMandate, showRun, uuid } from "./schemas.ts";

export const MANDATES = "/api/mandates";
const params = z.object({ id: uuid });

/** Strict, because a misspelt `budgets` would issue a mandate with none. */
const newMandate = z.strictObject({
  agentId: name,
  purposeId: name,
  permissions: permissionsSchema,
  budgets: z.array(budgetSchema).max(limits.budgetsMax).nullish(),
  ownerPrincipal: name.nullish().describe("The user on whose behalf the mandate's runs act."),
  userRole: name.nullish(),
  policyVersion: z.int().min(1).nullish().describe("The policy version to use. The default is the current one."),
  ttlSeconds: z.int().min(1).max(limits.mandateSecondsMax).nullish().describe("Its lifetime. The default is a day."),
});

/**
 * Refuses a budget that matches no permitted call, because a misspelt name would leave the real tool without a limit.
 */
function refuseUnusedBudget(budget: Permission, index: number, permissions: readonly Permission[]): void {
  if (intersection(permissions, [budget]).length > 0) return;
  const tools = permissions.map(({ tool }) => tool).filter((tool) => tool !== budget.tool);
  const msg = `it counts no call that the mandate permits, so it limits nothing${didYouMean(budget.tool, tools)}`;
  throw invalidField(["body", "budgets", index], msg);
}

export function mandateRoutes(api: Api, front: Front): void {
  const { stream } = front;
  const one = responses(z.object({ mandate: mandateSchema }));

  async function find({ sender: { tenant } }: FastifyRequest, query: Partial<QueryOf<"ListMandates">>) {
    const all = { kind: "ListMandates", id: null, agent: null, before: null, limit: 1 } as const;
    const { mandates, next } = await ask(front, tenant, { ...all, ...query }, "MandatesFound");
    return { mandates: mandates.map(({ mandate, usage }) => showMandate(tenant, mandate, usage)), next };
  }

  const issueSpec = spec("Issue a mandate.", "harness", { body: newMandate, response: one });
  api.post(MANDATES, issueSpec, async ({ sender, body }) => {
    const terms = {
      id: randomUUID(),
      agent: body.agentId,
      role: body.userRole ?? null,
      owner: body.ownerPrincipal ?? null,
      purpose: body.purposeId,
      permissions: body.permissions,
      budgets: (body.budgets ?? []).map(({ maxCalls, ...on }) => ({ on, callsMax: maxCalls })),
    };
    for (const [index, { on }] of terms.budgets.entries()) refuseUnusedBudget(on, index, terms.permissions);
    const issued = { terms, policyVersion: body.policyVersion ?? null, ttlMs: (body.ttlSeconds ?? 86_400) * 1000 };
    const { mandate } = outcomeOf(await stream.submit(sender, { kind: "MandateIssued", ...issued }), "MandateShown");
    return { mandate: showMandate(sender.tenant, mandate, null) };
  });

  const listing = responses(z.object({ mandates: z.array(mandateSchema), next: z.int().nullable() }));
  const listSpec = spec("List mandates, newest first.", "oversee", {
    querystring: page.extend({ agentId: name.optional() }),
    response: listing,
  });
  api.get(MANDATES, listSpec, (request) => {
    const { agentId: agent = null, before = null, limit } = request.query;
    return find(request, { agent, before, limit });
  });

  api.get(`${MANDATES}/:id`, spec("Get a mandate.", "oversee", { params, response: one }), async (request) => {
    const [mandate] = (await find(request, { id: request.params.id })).mandates;
    if (!mandate) throw new Refusal(404, `Mandate '${request.params.id}' not found`);
    return { mandate };
  });

  const latest = responses(z.object({ mandate: mandateSchema.nullable() }));
  const latestSpec = spec("Get an agent's latest mandate.", "oversee", {
    params: z.object({ id: name }),
    response: latest,
  });
  api.get("/api/agents/:id/mandate", latestSpec, async (request) => ({
    mandate: (await find(request, { agent: request.params.id })).mandates[0] ?? null,
  }));

  const runs = responses(z.object({ runs: z.array(runSchema), next: z.int().nullable() }));
  const runsSpec = spec("List a mandate's runs, newest first.", "oversee", {
    params,
    querystring: page,
    response: runs,
  });
  api.get(`${MANDATES}/:id/runs`, runsSpec, async ({ sender, params: { id }, query: { before = null, limit } }) => {
    const asked = { kind: "ListRuns", mandateId: id, before, limit } as const;
    const found = await ask(front, sender.tenant, asked, "RunsFound", `Mandate '${id}'`);
    return { runs: found.runs.map(showRun), next: found.next };
  });

  const revokeSpec = spec("Revoke a mandate and all its runs.", "harness", {
    params,
    body: z.object({ actorPrincipal: name.nullish(), reason: reason.nullish() }).nullish(),
    response: responses(z.object({ mandate: mandateSchema, affectedRunIds: names })),
  });
  api.post(`${MANDATES}/:id/revoke`, revokeSpec, async ({ sender, params: { id }, body }) => {
    const revocation = { id, by: body?.actorPrincipal ?? null, reason: body?.reason ?? "" };
    const reply = await stream.submit(sender, { kind: "MandateRevoked", ...revocation });
    const { mandate, endedRuns } = outcomeOf(reply, "MandateShown");
    return { mandate: showMandate(sender.tenant, mandate), affectedRunIds: endedRuns };
  });
}
