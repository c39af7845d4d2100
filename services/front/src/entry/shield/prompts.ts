/** The route by which a harness reports its user's prompt. */
import { z } from "zod";
import { resolveCaller } from "../../firewall/caller.ts";
import { recordPrompt } from "../../firewall/prompts.ts";
import type { Front } from "../../front.ts";
import { type Api, name, responses, spec, text } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";

const promptSpec = spec(
  "Record the user's prompt, so that values in later calls can be traced to it.",
  { access: "vouch", freshness: "decider" },
  {
    body: z.object({
      agent_key: name,
      session_id: text(limits.sessionCharsMax)
        .min(1)
        .describe("The session's id. It may also be that of a gateway key or a mandate."),
      prompt: z.string(),
    }),
    response: responses(
      z.object({
        recorded: z.literal(true),
        complete: z
          .boolean()
          .describe("This is false if the prompt is so long that values can be traced only to its start."),
        degraded: z
          .boolean()
          .describe("True if the prompt is only on this server's disk. It counts once the log is back."),
      }),
    ),
  },
);

export function promptRoutes(api: Api, front: Front): void {
  api.post("/v1/shield/session/prompt", promptSpec, async (request) => {
    const { agent_key: agent, session_id: session, prompt } = request.body;
    const caller = await resolveCaller(front, request, { agent, session });
    const { isComplete, degraded } = await recordPrompt(front, caller, prompt);
    return { recorded: true as const, complete: isComplete, degraded };
  });
}
