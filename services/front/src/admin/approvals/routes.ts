/** The routes that list approval requests, wait for them, and vote on them. */

import { entityKey, parseEntityKey, personOf, policyInForce, votesAsItself } from "@headgate/engine/state";
import { domainsOf } from "@headgate/policy";
import type { FoundRequest, Request } from "@headgate/schemas";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { KEY_ACCESS } from "../../http/access.ts";
import { refuseIfRevoked } from "../../http/authorization.ts";
import { awaitChange, beginLongPoll } from "../../http/long-polls.ts";
import { stringifyWithRaw } from "../../http/raw-json.ts";
import {
  type Api,
  name,
  optionalText,
  page,
  queryInt,
  reason,
  responses,
  spec,
  text,
  waitSeconds,
} from "../../http/schemas.ts";
import { limits } from "../../limits.ts";
import { accepted, outcomeOf, Refusal, unprocessable } from "../../refusal.ts";
import type { Reply } from "../../stream/pending-replies.ts";
import { ask } from "../queries.ts";
import { requestSchema, showRequest, statusSchema } from "./schemas.ts";

const APPROVALS = "/v1/tenant/me/agentic/approvals";
const config = { access: "any key", takesSignIn: "anybody's" } as const;
const voters = { ...config, access: "vote" } as const;
const params = z.object({ request_id: name });
const statusResponse = z.object({
  status: statusSchema,
  request: requestSchema,
  approval_grant: z.string().optional(),
});

const listSpec = spec("List approval requests, newest first.", config, {
  querystring: page.extend({
    status: z.enum([...statusSchema.options, ""]).optional(),
    agent_key: name.optional(),
    session_id: text(limits.sessionCharsMax).optional(),
    tool_name: name.optional(),
    rule_id: name.optional(),
  }),
  response: responses(
    z.object({ tenant_id: z.string(), approvals: z.array(requestSchema), total: z.int(), next: z.int().nullable() }),
  ),
});

const getSpec = spec(
  "Get an approval request, with its arguments and the reads that caused the call to be held.",
  config,
  {
    params,
    response: responses(
      statusResponse.extend({
        tool_params_json: z
          .string()
          .nullable()
          .describe("The call's arguments as the exact JSON text that a grant is bound to."),
        policy_domains: z.array(z.string()).describe("The domains that the policy names, for spotting look-alikes."),
      }),
    ),
  },
);

const timeout = waitSeconds.default(25).describe("How many seconds to wait.");

const changesSpec = spec("Wait until any approval request is opened or changes.", voters, {
  querystring: z.object({
    after: queryInt
      .min(0)
      .optional()
      .describe("The `latest` of the previous response. Without it, the response comes at once."),
    timeout,
  }),
  response: responses(z.object({ latest: z.int().describe("A number that rises with each change.") })),
});

const waitSpec = spec(
  "Wait until an approval request is no longer pending, and get its grant if it was approved.",
  config,
  { params, querystring: z.object({ timeout }), response: responses(statusResponse) },
);

const voteBody = z.object({
  approver: optionalText(limits.nameCharsMax).describe(
    "The name of the person who votes. It is not needed with an approver key or after signing in.",
  ),
  reason: reason.nullish(),
});

const voteAnswer = statusResponse.extend({
  counted: z.boolean().describe("This is false if the vote changed nothing."),
  not_counted_because: z.string().nullable(),
});

export function approvalRoutes(api: Api, front: Front): void {
  const { stream, sealer, settings } = front;
  const serializerCompiler = () => stringifyWithRaw;

  /**
   * Only those who may vote see arguments. An agent could otherwise read other sessions' data without gaining its
   * labels.
   */
  function visibilityFor({ sender, apiKey }: FastifyRequest): Visibility {
    const mayVote = settings.writeGate !== "enforce" || KEY_ACCESS.vote.scopes.some((scope) => scope === apiKey?.scope);
    return { tenant: sender.tenant, agent: apiKey?.agent ?? null, withArguments: mayVote };
  }

  function showStatus(tenant: string, found: FoundRequest) {
    const { status } = found.request;
    const grant = status === "approved" &&
      found.grant && { approval_grant: sealer.open(tenant, found.grant).toString() };
    return { status, request: showRequest(sealer, tenant, found), ...grant };
  }

  api.get(APPROVALS, { ...listSpec, serializerCompiler }, async (request) => {
    const { tenant, agent, withArguments } = visibilityFor(request);
    const { status, agent_key, session_id, tool_name, rule_id, before = null, limit } = request.query;
    if (agent !== null && (agent_key ?? agent) !== agent)
      return { tenant_id: tenant, approvals: [], total: 0, next: null };
    const filter = {
      status: status || null,
      agent: agent ?? agent_key ?? null,
      session: session_id ?? null,
      tool: tool_name ?? null,
      rule: rule_id?.replace(/^xflow:/, "") ?? null,
    };
    const query = { kind: "ListRequests", filter, before, limit, withArguments } as const;
    const { requests, total, next } = await ask(front, tenant, query, "RequestsFound");
    return { tenant_id: tenant, approvals: requests.map((found) => showRequest(sealer, tenant, found)), total, next };
  });

  api.get(`${APPROVALS}/changes`, changesSpec, async (request, reply) => {
    const { sender, query } = request;
    const deadline = beginLongPoll(front, request, reply, query.timeout);
    const poll = async () => ({ latest: stream.requestsChangedAt(sender.tenant) });
    const hasChanged = ({ latest }: { latest: number }): boolean => latest > (query.after ?? -1);
    const seen = await awaitChange(front, entityKey(sender.tenant, "Request"), deadline, poll, hasChanged);
    refuseIfRevoked(front, request);
    return seen;
  });

  api.get(`${APPROVALS}/:request_id`, { ...getSpec, serializerCompiler }, async (request) => {
    const found = await findRequest(front, visibilityFor(request), request.params.request_id, false);
    const shown = showStatus(request.sender.tenant, found);
    const { saved } = policyInForce(stream.control.of(request.sender.tenant));
    const policy_domains = saved ? domainsOf(saved) : [];
    return { ...shown, tool_params_json: shown.request.tool_params?.text ?? null, policy_domains };
  });

  api.get(`${APPROVALS}/:request_id/wait`, { ...waitSpec, serializerCompiler }, async (request, reply) => {
    const { sender, params, query } = request;
    const deadline = beginLongPoll(front, request, reply, query.timeout);
    const visibility = visibilityFor(request);
    const poll = () => findRequest(front, visibility, params.request_id, true);
    const key = entityKey(sender.tenant, "Request", params.request_id);
    const found = await awaitChange(front, key, deadline, poll, (seen) => seen.request.status !== "pending");
    refuseIfRevoked(front, request);
    return showStatus(sender.tenant, found);
  });

  for (const [verb, summary] of [
    ["approve", "Approve a request. The response includes the grant once enough people have approved."],
    ["deny", "Deny a request. This also voids a grant that has not been used."],
  ] as const) {
    const voteSpec = spec(summary, voters, { params, body: voteBody.nullish(), response: responses(voteAnswer) });
    api.post(`${APPROVALS}/:request_id/${verb}`, { ...voteSpec, serializerCompiler }, async (request) => {
      const { sender, apiKey, body, params } = request;
      const approver = body?.approver?.trim() ?? "";
      if (!(apiKey && votesAsItself(apiKey)) && personOf(approver) === "") {
        throw unprocessable({
          loc: ["body", "approver"],
          msg: "required: name the person who votes",
          type: "invalid_type",
        });
      }
      const vote = {
        requestId: params.request_id,
        approves: verb === "approve",
        approver,
        reason: body?.reason ?? "",
      };
      const { voted, refusal } = resultOfVote(await stream.submit(sender, { kind: "VoteCast", ...vote }));
      const visibility = { ...visibilityFor(request), agent: null };
      const withGrant = voted?.status === "approved";
      const found = await findRequest(front, visibility, vote.requestId, withGrant).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
        const result =
          refusal === null ? `counts, and the request is ${voted?.status}, but` : `does not count. ${refusal}. Also,`;
        throw new Refusal(503, `The vote ${result} the approvals service did not answer.`);
      });
      return {
        ...showStatus(sender.tenant, { ...found, request: voted ?? found.request }),
        counted: refusal === null,
        not_counted_because: refusal,
      };
    });
  }
}

/**
 * Which approval requests a key may see, and whether with their arguments. If `agent` is set, it sees only that
 * agent's.
 */
type Visibility = { readonly tenant: string; readonly agent: string | null; readonly withArguments: boolean };

async function findRequest(
  front: Front,
  visibility: Visibility,
  id: string,
  withGrant: boolean,
): Promise<FoundRequest> {
  const { tenant, agent, withArguments } = visibility;
  const [found] = (await ask(front, tenant, { kind: "ShowRequest", id, withArguments, withGrant }, "RequestsFound"))
    .requests;
  if (found && (agent === null || agent === found.request.use.agent)) return found;
  throw new Refusal(404, `Approval request '${id}' not found`);
}

/** Returns the request as the vote left it, if the decision includes it, and the reason if the vote does not count. */
function resultOfVote(reply: Reply): { readonly voted: Request | null; readonly refusal: string | null } {
  const outcome = reply.kind === "decided" ? reply.decision.outcome : null;
  if (outcome?.kind === "Rejected" && outcome.reason === "conflict") return { voted: null, refusal: outcome.message };
  const voted = outcomeOf(reply, "RequestReviewed").request;
  if (accepted(reply).changes.some(({ entity }) => parseEntityKey(entity).kind === "Request")) {
    return { voted, refusal: null };
  }
  const { id, status } = voted;
  return {
    voted,
    refusal: status === "pending" ? `This person has already approved ${id}` : `${id} is already ${status}`,
  };
}
