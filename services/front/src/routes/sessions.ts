import { z } from "zod";
import { limits } from "../limits.ts";
import type { Front } from "../parts.ts";
import { accepted, outcomeOf } from "../refusal.ts";
import { showSource, sourceShape } from "./results.ts";
import { type Api, answers, FLOW_CONTROL, names } from "./shapes.ts";

const SESSION = `${FLOW_CONTROL}/sessions/:session_id`;
const params = z.object({ session_id: z.string().min(1).max(limits.sessionCharsMax) });
const about = z.object({ tenant_id: z.string(), session_id: z.string() });

export function sessionRoutes(api: Api, { stream }: Front): void {
  const view = about.extend({ count: z.int(), records: z.array(sourceShape.extend({ input_sources: names })) });
  api.get(
    SESSION,
    {
      schema: { summary: "What a session has read, oldest first", params, response: answers(view) },
      config: { access: "any key", freshness: "decider" },
    },
    async ({ sender, params: { session_id } }) => {
      const shown = outcomeOf(
        await stream.submit(sender, { kind: "SessionInspected", session: session_id }),
        "SessionShown",
      );
      const records = shown.records.map(({ source, inputSources }) => ({
        ...showSource(source),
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
}
