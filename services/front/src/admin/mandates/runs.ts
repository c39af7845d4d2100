/** The routes that start, inspect and end runs. A run is one attempt at a mandate's task, and has its own run token. */

import { randomUUID } from "node:crypto";
import { entityKey } from "@headgate/engine/state";
import type { BodyOf, RunEnding } from "@headgate/schemas";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { refuseIfRevoked } from "../../http/authorization.ts";
import { newRunToken } from "../../http/credentials/run-tokens.ts";
import { awaitChange, beginLongPoll } from "../../http/long-polls.ts";
import { type Api, name, names, reason, responses, spec, waitSeconds } from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { outcomeOf } from "../../refusal.ts";
import { MANDATES } from "./routes.ts";
import { permissionsSchema, runSchema, showRun, uuid } from "./schemas.ts";

export const RUN = "/api/runs/:id";
const RUN_SECONDS = 660;
const params = z.object({ id: uuid });

/** Strict, because a misspelt `requestedPermissions` would give the run all that there is. */
const newRun = z
  .strictObject({
    requestedPermissions: permissionsSchema
      .nullish()
      .describe("The default is everything that the run is allowed to have."),
    agentId: name.nullish().describe("The agent that will do the work, if it is a different one."),
    runtimeInstanceId: name.nullish(),
    ttlSeconds: z.int().min(1).max(limits.runSecondsMax).nullish().describe(`The default is ${RUN_SECONDS}.`),
  })
  .nullish();

const started = z.object({
  run: runSchema,
  capability: z.string().describe("The secret, which is shown only this once."),
});
const ended = responses(z.object({ run: runSchema, affectedRunIds: names }));

export function runRoutes(api: Api, front: Front): void {
  const { stream, sealer } = front;
  const harnessOrRun = { access: "harness", alsoTakes: ["run"] } as const;

  async function start(
    { sender, runProof: by }: FastifyRequest,
    how: BodyOf<"RunRequested">["start"],
    from: string,
    body: z.infer<typeof newRun>,
  ) {
    const id = randomUUID();
    const { token: capability, digest: tokenDigest } = newRunToken(sealer, sender.tenant, id);
    const reply = await stream.submit(sender, {
      kind: "RunRequested",
      id,
      start: how,
      from,
      by,
      agent: body?.agentId ?? null,
      permissions: body?.requestedPermissions ?? null,
      runtimeInstanceId: body?.runtimeInstanceId ?? "",
      tokenDigest,
      ttlMs: (body?.ttlSeconds ?? RUN_SECONDS) * 1000,
    });
    return { run: showRun(outcomeOf(reply, "RunShown").run), capability };
  }

  async function end({ sender, runProof: by }: FastifyRequest, id: string, ending: RunEnding, reason: string) {
    const reply = await stream.submit(sender, { kind: "RunEnded", id, ending, by, reason });
    const { run, endedRuns } = outcomeOf(reply, "RunShown");
    return { run: showRun(run), affectedRunIds: endedRuns };
  }

  const starting = { params, body: newRun, response: responses(started) };
  api.post(`${MANDATES}/:id/runs`, spec("Start a run under a mandate.", "harness", starting), (request) =>
    start(request, "new", request.params.id, request.body),
  );

  const delegateSpec = spec("Start a child run with at most its parent's permissions.", harnessOrRun, starting);
  api.post(`${RUN}/delegate`, delegateSpec, (request) => start(request, "delegation", request.params.id, request.body));

  const { 200: _, ...refusals } = starting.response;
  const retrySpec = spec("Retry a run. The new run is in the same session.", "harness", {
    ...starting,
    response: { 202: started, ...refusals },
  });
  api.post(`${RUN}/retry`, retrySpec, async (request, reply) =>
    reply.code(202).send(await start(request, "retry", request.params.id, request.body)),
  );

  const finishing = z.object({ status: z.enum(["COMPLETED", "FAILED", "CANCELLED", "ABANDONED"]) });
  const finishSpec = spec("End a run and cancel its descendants.", harnessOrRun, {
    params,
    body: finishing,
    response: ended,
  });
  api.post(`${RUN}/finish`, finishSpec, (request) => end(request, request.params.id, request.body.status, ""));

  const revoking = z.object({ reason: reason.nullish() }).nullish();
  const revokeSpec = spec("Revoke a run and its descendants.", harnessOrRun, {
    params,
    body: revoking,
    response: ended,
  });
  api.post(`${RUN}/revoke`, revokeSpec, (request) =>
    end(request, request.params.id, "REVOKED", request.body?.reason ?? ""),
  );

  const querystring = z.object({ wait: waitSeconds.default(0).describe("How many seconds to wait for it to end.") });
  const response = responses(z.object({ run: runSchema, inactiveBecause: z.string().nullable() }));
  const overseerOrRun = { access: "oversee", alsoTakes: ["run"] } as const;
  const getSpec = spec("Get a run's status, or wait for it to end.", overseerOrRun, { params, querystring, response });
  api.get(RUN, getSpec, async (request, reply) => {
    const { sender, runProof: by, query } = request;
    const { id } = request.params;
    const poll = async () => outcomeOf(await stream.submit(sender, { kind: "RunInspected", id, by }), "RunShown");
    const deadline = beginLongPoll(front, request, reply, query.wait);
    const key = entityKey(sender.tenant, "Run", id);
    const isOver = (seen: { inactiveBecause: string | null }) => seen.inactiveBecause !== null;
    const { run, inactiveBecause } = await awaitChange(front, key, deadline, poll, isOver);
    refuseIfRevoked(front, request);
    return { run: showRun(run), inactiveBecause };
  });
}
