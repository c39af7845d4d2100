/** The routes that start, inspect and cancel replays, which try a policy on the recorded history. */

import { randomUUID } from "node:crypto";
import { reportSchema } from "@headgate/replay";
import { type QueryOf, REPLAY_STATUSES, type ReplayJob } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import {
  type Api,
  epochSeconds,
  FLOW_CONTROL,
  name,
  optionalSeconds,
  responses,
  seconds,
  spec,
  text,
} from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { policyBody, requireValidPolicy } from "../policy/routes.ts";
import { ask, unpackReport } from "../queries.ts";
import { isInOrder, OUT_OF_ORDER, windowInBody } from "../time-window.ts";

const REPLAYS = `${FLOW_CONTROL}/replays`;

/** The `enforce` field of a replay or a shadow policy. */
export const enforce = z
  .boolean()
  .default(false)
  .describe("If true, the monitor mode of the policy and the tenant is ignored.");

const jobSchema = z.object({
  id: z.string(),
  status: z.enum(REPLAY_STATUSES),
  progress: z
    .number()
    .describe("This goes from 0 to 1. It drops if the replay has to start again from an earlier point."),
  created_at: epochSeconds,
  ended_at: epochSeconds.nullable(),
  error: z.string().nullable(),
});
const oneJob = responses(
  jobSchema.extend({ report: reportSchema.nullable().describe("The report, or null until the replay is done.") }),
);

// Strict, as a misspelt `policy` would replay the recorded policies and report that nothing changes.
const body = z
  .strictObject({
    policy: policyBody.optional().describe("The policy to try. The default is the policies that were in force."),
    baseline: policyBody.optional().describe("The policy to compare with. The default is the recorded verdicts."),
    enforce,
    ...windowInBody,
    agent: name.nullish(),
    session: text(limits.sessionCharsMax).min(1).nullish(),
  })
  .refine(isInOrder, OUT_OF_ORDER);
const params = z.object({ id: name });

function showJob(job: ReplayJob): z.infer<typeof jobSchema> {
  const { id, status, decisionsRead, decisionsToRead, error } = job;
  const progress = status === "done" ? 1 : decisionsRead / Math.max(1, decisionsToRead);
  return {
    id,
    status,
    progress,
    created_at: seconds(job.createdAtMs),
    ended_at: optionalSeconds(job.endedAtMs),
    error,
  };
}

export function replayRoutes(api: Api, front: Front): void {
  async function askForJob(tenant: string, query: QueryOf<"StartReplay" | "ShowReplays" | "CancelReplay">) {
    const { jobs, report } = await ask(front, tenant, query, "ReplaysFound", "Replay");
    const [job] = jobs;
    if (!job) throw new Error("the replay service found a job, and gave none");
    return { ...showJob(job), report: report && (await unpackReport(front, tenant, report)) };
  }

  const startSpec = spec("Start a replay of the recorded history.", "admin", { body, response: oneJob });
  api.post(REPLAYS, startSpec, async ({ sender, body }) => {
    const { policy, baseline, enforce, since, until, agent, session } = body;
    const validateDocument = async (input: unknown) =>
      input === undefined || input === null
        ? null
        : JSON.stringify((await requireValidPolicy(front, sender, input)).policy);
    const order = {
      policy: await validateDocument(policy),
      baseline: await validateDocument(baseline),
      isEnforced: enforce,
      sinceMs: since ?? null,
      untilMs: until ?? null,
      agent: agent ?? null,
      session: session ?? null,
    };
    return askForJob(sender.tenant, { kind: "StartReplay", id: randomUUID(), request: order });
  });

  const listing = z.object({ tenant_id: z.string(), replays: z.array(jobSchema) });
  const listSpec = spec("List recent replays, newest first.", "admin", { response: responses(listing) });
  api.get(REPLAYS, listSpec, async ({ sender: { tenant } }) => {
    const { jobs } = await ask(front, tenant, { kind: "ShowReplays", id: null }, "ReplaysFound");
    return { tenant_id: tenant, replays: jobs.map(showJob) };
  });

  const getSpec = spec("Get a replay's progress or its report.", "admin", { params, response: oneJob });
  api.get(`${REPLAYS}/:id`, getSpec, ({ sender, params: { id } }) =>
    askForJob(sender.tenant, { kind: "ShowReplays", id }),
  );

  const cancelSpec = spec("Cancel a replay, unless it has ended.", "admin", { params, response: oneJob });
  api.post(`${REPLAYS}/:id/cancel`, cancelSpec, ({ sender, params: { id } }) =>
    askForJob(sender.tenant, { kind: "CancelReplay", id }),
  );
}
