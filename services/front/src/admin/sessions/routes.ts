/** The routes that show and correct what Headgate remembers: a session's lineage, and the labels of a store's items. */

import { itemName, STORE_SCOPE } from "@headgate/policy";
import { z } from "zod";
import { showSource, sourceShape } from "../../http/evidence.ts";
import { type Api, answers, FLOW_CONTROL, name, names, reason, text } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import type { Front } from "../../parts.ts";
import { accepted, outcomeOf } from "../../refusal.ts";

const SESSION = `${FLOW_CONTROL}/sessions/:session_id`;
const params = z.object({ session_id: z.string().min(1).max(limits.sessionCharsMax) });
const about = z.object({ tenant_id: z.string(), session_id: z.string() });

const recordSchema = sourceShape.extend({
  record_id: z.int().describe("It changes when the read is repeated"),
  repeats: z.int().describe("How many like reads the record stands for"),
  input_sources: names,
});

const dismissal = z.strictObject({
  record_id: z.int().min(1),
  reason: reason.min(1),
  tags: z.array(name).min(1).max(limits.simulatedTagsMax).nullish().describe("By default, all of the record's"),
  repeats: z.int().min(1).nullish().describe("How many of the record's reads were false. By default one."),
});

const NAME_CHARS_MAX = 4096;

const clearItem = {
  summary: "Drop the labels that were written to one item or folder of a store",
  params: z.object({ store: name }),
  body: z.strictObject({ name: text(NAME_CHARS_MAX).min(1).describe("As the call that wrote it named it") }),
  response: answers(z.object({ store: z.string(), cleared: z.boolean() })),
};

export function sessionRoutes(api: Api, { stream, sealer }: Front): void {
  const lineage = about.extend({ count: z.int(), records: z.array(recordSchema) });
  api.get(
    SESSION,
    {
      schema: { summary: "What a session has read, oldest first", params, response: answers(lineage) },
      config: { access: "any key", freshness: "decider" },
    },
    async ({ sender, params: { session_id } }) => {
      const shown = outcomeOf(
        await stream.submit(sender, { kind: "SessionInspected", session: session_id }),
        "SessionShown",
      );
      const records = shown.records.map(({ source, inputSources }) => ({
        ...showSource(source),
        record_id: source.sequence,
        repeats: source.count,
        input_sources: inputSources,
      }));
      return { tenant_id: sender.tenant, session_id, count: records.length, records };
    },
  );

  const cleared = about.extend({ cleared: z.boolean() });
  api.delete(
    SESSION,
    {
      schema: { summary: "Forget a session's reads. Its principal's stay.", params, response: answers(cleared) },
      config: { access: "write" },
    },
    async ({ sender, params: { session_id } }) => {
      accepted(await stream.submit(sender, { kind: "SessionCleared", session: session_id }));
      return { tenant_id: sender.tenant, session_id, cleared: true };
    },
  );

  const dismissed = about.extend({ dismissed: z.boolean() });
  api.post(
    `${SESSION}/dismiss`,
    {
      schema: { summary: "Dismiss one false finding", params, body: dismissal, response: answers(dismissed) },
      config: { access: "admin" },
    },
    async ({ sender, params: { session_id }, body }) => {
      const finding = { factSequence: body.record_id, tags: body.tags ?? null, count: body.repeats ?? 1 };
      accepted(
        await stream.submit(sender, { kind: "FindingDismissed", session: session_id, ...finding, reason: body.reason }),
      );
      return { tenant_id: sender.tenant, session_id, dismissed: true };
    },
  );

  api.post(
    `${FLOW_CONTROL}/stores/:store/clear`,
    { schema: clearItem, config: { access: "admin" } },
    async ({ sender, params: { store }, body }) => {
      const item = sealer.fingerprint(sender.tenant, STORE_SCOPE)(itemName(body.name));
      accepted(await stream.submit(sender, { kind: "ItemCleared", store, item }));
      return { store, cleared: true };
    },
  );
}
