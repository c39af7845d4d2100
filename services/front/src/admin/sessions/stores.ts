import { itemName, STORE_SCOPE } from "@headgate/policy";
import { z } from "zod";
import { type Api, answers, FLOW_CONTROL, name, text } from "../../http/schemas.ts";
import type { Front } from "../../parts.ts";
import { accepted } from "../../refusal.ts";

const NAME_CHARS_MAX = 4096;

const schema = {
  summary: "Drop the labels that were written to one item or folder of a store",
  params: z.object({ store: name }),
  body: z.strictObject({ name: text(NAME_CHARS_MAX).min(1).describe("As the call that wrote it named it") }),
  response: answers(z.object({ store: z.string(), cleared: z.boolean() })),
};

export function storeRoutes(api: Api, { stream, sealer }: Front): void {
  api.post(
    `${FLOW_CONTROL}/stores/:store/clear`,
    { schema, config: { access: "admin" } },
    async ({ sender, params: { store }, body }) => {
      const item = sealer.fingerprint(sender.tenant, STORE_SCOPE)(itemName(body.name));
      accepted(await stream.submit(sender, { kind: "ItemCleared", store, item }));
      return { store, cleared: true };
    },
  );
}
