import { z } from "zod";
import { type Api, answers, name, page } from "../../http/schemas.ts";
import type { Front } from "../../parts.ts";
import { ask } from "../queries.ts";
import { MANDATES } from "./routes.ts";
import { receiptShape, showReceipt, uuid } from "./schemas.ts";

const RECEIPTS = `${MANDATES}/:id/receipts`;
const config = { access: "oversee" } as const;

const listing = {
  summary: "A mandate's receipts, newest first",
  params: z.object({ id: uuid }),
  querystring: page.extend({ runId: uuid.optional(), decision: z.literal("DENY").optional() }),
  response: answers(z.object({ receipts: z.array(receiptShape), next: z.int().nullable() })),
};

const one = {
  summary: "One receipt, with those that its references came from",
  params: z.object({ id: uuid, receiptId: name }),
  response: answers(z.object({ receipt: receiptShape, ancestry: z.array(receiptShape).describe("Oldest first") })),
};

export function receiptRoutes(api: Api, front: Front): void {
  api.get(RECEIPTS, { schema: listing, config }, async ({ sender: { tenant }, params: { id }, query }) => {
    const { runId = null, decision, before = null, limit } = query;
    const { receipts, next } = await ask(
      front,
      tenant,
      { kind: "ListReceipts", mandateId: id, runId, isDeniedOnly: decision === "DENY", before, limit },
      "ReceiptsFound",
      `Mandate '${id}'`,
    );
    return { receipts: receipts.map((receipt) => showReceipt(tenant, receipt)), next };
  });

  api.get(`${RECEIPTS}/:receiptId`, { schema: one, config }, async ({ sender: { tenant }, params }) => {
    const query = { kind: "ShowReceipt", mandateId: params.id, id: params.receiptId } as const;
    const { receipt, ancestry } = await ask(front, tenant, query, "ReceiptFound", `Receipt '${query.id}'`);
    return { receipt: showReceipt(tenant, receipt), ancestry: ancestry.map((each) => showReceipt(tenant, each)) };
  });
}
