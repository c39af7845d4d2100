/** The routes that list, resend and discard dead letters, which are the events that a sink's receiver rejected. */

import { auditEvent } from "@headgate/audit";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, epochSeconds, name, page, queryInt, responses, seconds, spec } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { accepted, Refusal } from "../../refusal.ts";
import { ask } from "../queries.ts";
import { findSink } from "./routes.ts";
import { sinkParams as params, SINKS } from "./schemas.ts";

const DEAD_LETTERS = `${SINKS}/:id/dead-letters`;

const deadLetter = z.object({
  event: auditEvent,
  reason: z.string(),
  rejected_at: epochSeconds,
  resending: z.boolean(),
});
const listSpec = spec(
  "List a sink's dead letters, which are the events that its receiver rejected, oldest first.",
  "admin",
  {
    params,
    querystring: z.object({ limit: page.shape.limit, skip: queryInt.min(0).default(0) }),
    response: responses(z.object({ dead_letters: z.array(deadLetter), total: z.int() })),
  },
);

const choice = z.strictObject({
  event_ids: z.array(name).max(limits.pageMax).optional().describe("The events to act on. The default is all."),
});
const ACTIONS = [
  { verb: "resend", summary: "Send dead letters again. Each stays listed until it is delivered." },
  { verb: "discard", summary: "Discard dead letters without sending them." },
] as const;

export function deadLetterRoutes(api: Api, front: Front): void {
  api.get(DEAD_LETTERS, listSpec, async ({ sender: { tenant }, params: { id }, query }) => {
    findSink(front, tenant, id);
    const asked = { kind: "ListDeadLetters", id, ...query } as const;
    const { deadLetters, total } = await ask(front, tenant, asked, "DeadLettersFound", `Sink '${id}'`);
    const dead_letters = deadLetters.map(({ eventJson, reason, rejectedAtMs, isDue }) => ({
      // An event that an earlier version stored has no `supersedes`.
      event: { supersedes: null, ...JSON.parse(eventJson) },
      reason,
      rejected_at: seconds(rejectedAtMs),
      resending: isDue,
    }));
    return { dead_letters, total };
  });

  for (const { verb, summary } of ACTIONS) {
    const resolveSpec = spec(summary, "admin", {
      params,
      body: choice,
      response: responses(z.object({ count: z.int() })),
    });
    api.post(`${DEAD_LETTERS}/${verb}`, resolveSpec, async ({ sender, params: { id }, body }) => {
      const resends = verb === "resend";
      if (!findSink(front, sender.tenant, id).terms.isEnabled && resends)
        throw new Refusal(409, `Sink '${id}' is disabled`);
      const eventIds = body.event_ids ?? null;
      const detail = eventIds ? `${eventIds.length} of its dead letters` : "all its dead letters";
      accepted(await front.stream.submit(sender, { kind: "ActionTaken", action: `sink.${verb}`, target: id, detail }));
      const query = { kind: "ResolveDeadLetters", id, eventIds, askedAtMs: Date.now(), resends } as const;
      return { count: (await ask(front, sender.tenant, query, "DeadLettersResolved", `Sink '${id}'`)).count };
    });
  }
}
