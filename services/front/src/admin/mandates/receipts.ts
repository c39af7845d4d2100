/** The routes that read receipts, which record each call that was made under a mandate. */

import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, name, page, queryInt, responses, spec } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { ask } from "../queries.ts";
import { MANDATES } from "./routes.ts";
import { RUN } from "./runs.ts";
import { mandateSchema, receiptSchema, runSchema, showMandate, showReceipt, showRun, uuid } from "./schemas.ts";

const RECEIPTS = `${MANDATES}/:id/receipts`;

const listSpec = spec("List a mandate's receipts, newest first.", "oversee", {
  params: z.object({ id: uuid }),
  querystring: page.extend({ runId: uuid.optional(), decision: z.literal("DENY").optional() }),
  response: responses(z.object({ receipts: z.array(receiptSchema), next: z.int().nullable() })),
});

const getSpec = spec("Get a receipt, with the receipts of the calls that its references came from.", "oversee", {
  params: z.object({ id: uuid, receiptId: name }),
  response: responses(
    z.object({
      receipt: receiptSchema,
      ancestry: z.array(receiptSchema).describe("The earlier receipts, oldest first."),
    }),
  ),
});

/** The fields that evidence repeats from the mandate. Parsing a mandate with it drops the others. */
const mandateFields = mandateSchema.pick({
  ownerPrincipal: true,
  purposeId: true,
  policyId: true,
  policyVersion: true,
  revokedAt: true,
  revokedBy: true,
  revocationReason: true,
});

const evidenceSchema = runSchema.omit({ status: true }).extend({
  ...mandateFields.shape,
  runStatus: runSchema.shape.status,
  mandateStatus: mandateSchema.shape.status,
  upstreamCalls: z.record(z.string(), z.int()).describe("The number of calls to each tool, for the whole mandate."),
  receipts: z.array(receiptSchema).describe("The receipts of the whole mandate, oldest first."),
  next: z.int().nullable().describe("The `after` value for the next page of receipts."),
});

const evidenceSpec = spec("Get a run, with the receipts of every call made under its mandate.", "oversee", {
  params: z.object({ id: uuid }),
  querystring: z.object({
    after: queryInt.min(0).default(0),
    limit: queryInt.min(1).max(limits.pageMax).default(limits.pageMax),
  }),
  response: responses(z.object({ evidence: evidenceSchema })),
});

export function receiptRoutes(api: Api, front: Front): void {
  api.get(RECEIPTS, listSpec, async ({ sender: { tenant }, params: { id }, query }) => {
    const { runId = null, decision, before = null, limit } = query;
    const asked = {
      kind: "ListReceipts",
      mandateId: id,
      runId,
      isDeniedOnly: decision === "DENY",
      before,
      limit,
    } as const;
    const { receipts, next } = await ask(front, tenant, asked, "ReceiptsFound", `Mandate '${id}'`);
    return { receipts: receipts.map((receipt) => showReceipt(tenant, receipt)), next };
  });

  api.get(`${RECEIPTS}/:receiptId`, getSpec, async ({ sender: { tenant }, params }) => {
    const query = { kind: "ShowReceipt", mandateId: params.id, id: params.receiptId } as const;
    const { receipt, ancestry } = await ask(front, tenant, query, "ReceiptFound", `Receipt '${query.id}'`);
    return { receipt: showReceipt(tenant, receipt), ancestry: ancestry.map((each) => showReceipt(tenant, each)) };
  });

  api.get(`${RUN}/evidence`, evidenceSpec, async ({ sender: { tenant }, params, query }) => {
    const asked = { kind: "ShowEvidence", runId: params.id, ...query } as const;
    const found = await ask(front, tenant, asked, "EvidenceFound", `Run '${params.id}'`);
    const { status: runStatus, ...run } = showRun(found.run);
    const mandate = showMandate(tenant, found.mandate);
    const upstreamCalls = Object.fromEntries(found.upstreamCalls.map(({ tool, calls }) => [tool, calls]));
    const receipts = found.receipts.map((receipt) => showReceipt(tenant, receipt));
    const fromMandate = { mandateStatus: mandate.status, ...mandateFields.parse(mandate) };
    return { evidence: { ...run, runStatus, ...fromMandate, upstreamCalls, receipts, next: found.next } };
  });
}
