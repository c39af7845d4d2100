import { z } from "zod";
import { type Api, answers } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import type { Front } from "../../parts.ts";
import { ask } from "../queries.ts";
import { RUN } from "./runs.ts";
import { mandateShape, receiptShape, runShape, showMandate, showReceipt, showRun, uuid } from "./schemas.ts";

const evidenceShape = runShape.omit({ status: true }).extend({
  ...mandateShape.pick({
    ownerPrincipal: true,
    purposeId: true,
    policyId: true,
    policyVersion: true,
    revokedAt: true,
    revokedBy: true,
    revocationReason: true,
  }).shape,
  runStatus: runShape.shape.status,
  mandateStatus: mandateShape.shape.status,
  upstreamCalls: z.record(z.string(), z.int()).describe("By tool, for the whole mandate"),
  receipts: z.array(receiptShape).describe("Of the whole mandate, oldest first"),
  next: z.int().nullable().describe("The `after` of the next page of receipts"),
});

const schema = {
  summary: "A run, and the receipts of every call in its context",
  params: z.object({ id: uuid }),
  querystring: z.object({
    after: z.coerce.number().int().min(0).default(0),
    limit: z.coerce.number().int().min(1).max(limits.pageMax).default(limits.pageMax),
  }),
  response: answers(z.object({ evidence: evidenceShape })),
};

export function evidenceRoutes(api: Api, front: Front): void {
  api.get(
    `${RUN}/evidence`,
    { schema, config: { access: "oversee" } },
    async ({ sender: { tenant }, params: { id }, query }) => {
      const found = await ask(
        front,
        tenant,
        { kind: "ShowEvidence", runId: id, ...query },
        "EvidenceFound",
        `Run '${id}'`,
      );
      const { status: runStatus, ...run } = showRun(found.run);
      const {
        status: mandateStatus,
        ownerPrincipal,
        purposeId,
        policyId,
        policyVersion,
        revokedAt,
        revokedBy,
        revocationReason,
      } = showMandate(tenant, found.mandate);
      return {
        evidence: {
          ...run,
          runStatus,
          mandateStatus,
          ownerPrincipal,
          purposeId,
          policyId,
          policyVersion,
          revokedAt,
          revokedBy,
          revocationReason,
          upstreamCalls: Object.fromEntries(found.upstreamCalls.map(({ tool, calls }) => [tool, calls])),
          receipts: found.receipts.map((receipt) => showReceipt(tenant, receipt)),
          next: found.next,
        },
      };
    },
  );
}
