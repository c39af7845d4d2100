/** The routes that show and correct what Headgate remembers: a session's lineage, and the labels of a store's items. */

import { itemsNamedBy, STORE_SCOPE } from "@headgate/policy";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { showSource, sourceSchema } from "../../http/evidence.ts";
import { type Api, FLOW_CONTROL, name, names, reason, responses, spec, text } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { accepted, outcomeOf } from "../../refusal.ts";

const SESSION = `${FLOW_CONTROL}/sessions/:session_id`;
const params = z.object({ session_id: z.string().min(1).max(limits.sessionCharsMax) });
const about = z.object({ tenant_id: z.string(), session_id: z.string() });

const recordSchema = sourceSchema.extend({
  record_id: z.int().describe("The record's id, which changes when the read is repeated."),
  repeats: z.int().describe("How many similar reads the record stands for."),
  input_sources: names,
});

const dismissal = z.strictObject({
  record_id: z.int().min(1),
  reason: reason.min(1),
  tags: z
    .array(name)
    .min(1)
    .max(limits.simulatedTagsMax)
    .nullish()
    .describe("The tags to dismiss. The default is all."),
  repeats: z.int().min(1).nullish().describe("How many of the record's reads were false. The default is one."),
});

const NAME_CHARS_MAX = 4096;

const clearItemSpec = spec("Clear the labels that were written to one item or folder of a store.", "admin", {
  params: z.object({ store: name }),
  body: z.strictObject({
    name: text(NAME_CHARS_MAX).min(1).describe("The item's name, as it was given in the call that wrote it."),
  }),
  response: responses(z.object({ store: z.string(), cleared: z.boolean() })),
});

export function sessionRoutes(api: Api, { stream, sealer }: Front): void {
  const lineage = about.extend({ count: z.int(), records: z.array(recordSchema) });
  const listSpec = spec(
    "List what a session has read, oldest first.",
    { access: "any key", freshness: "decider" },
    { params, response: responses(lineage) },
  );
  api.get(SESSION, listSpec, async ({ sender, params: { session_id } }) => {
    const reply = await stream.submit(sender, { kind: "SessionInspected", session: session_id });
    const records = outcomeOf(reply, "SessionShown").records.map(({ source, inputSources }) => ({
      ...showSource(source),
      record_id: source.sequence,
      repeats: source.count,
      input_sources: inputSources,
    }));
    return { tenant_id: sender.tenant, session_id, count: records.length, records };
  });

  const cleared = about.extend({ cleared: z.boolean() });
  const clearSpec = spec("Clear a session's reads, but not its principal's.", "write", {
    params,
    response: responses(cleared),
  });
  api.delete(SESSION, clearSpec, async ({ sender, params: { session_id } }) => {
    accepted(await stream.submit(sender, { kind: "SessionCleared", session: session_id }));
    return { tenant_id: sender.tenant, session_id, cleared: true };
  });

  const dismissed = about.extend({ dismissed: z.boolean() });
  const dismissSpec = spec("Dismiss a false finding in a session.", "admin", {
    params,
    body: dismissal,
    response: responses(dismissed),
  });
  api.post(`${SESSION}/dismiss`, dismissSpec, async ({ sender, params: { session_id }, body }) => {
    const finding = { factSequence: body.record_id, tags: body.tags ?? null, count: body.repeats ?? 1 };
    accepted(
      await stream.submit(sender, { kind: "FindingDismissed", session: session_id, ...finding, reason: body.reason }),
    );
    return { tenant_id: sender.tenant, session_id, dismissed: true };
  });

  api.post(`${FLOW_CONTROL}/stores/:store/clear`, clearItemSpec, async ({ sender, params: { store }, body }) => {
    for (const name of itemsNamedBy(body.name)) {
      const item = sealer.fingerprint(sender.tenant, STORE_SCOPE)(name);
      accepted(await stream.submit(sender, { kind: "ItemCleared", store, item }));
    }
    return { store, cleared: true };
  });
}
