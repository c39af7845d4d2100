/**
 * Protects the front from too many requests. Each takes a permit before its body is read, and gives it back when it is
 * answered. A request that gets no permit is refused. One that has a permit may still wait in its tenant's queue for
 * the log, which is the job of `Backpressure`. docs/guarantees.md lists the limits of both.
 */
import { NO_TENANT } from "@headgate/event-store";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Front } from "../front.ts";
import { limits } from "../limits.ts";
import type { Access } from "./access.ts";
import { type Permit, RequestLimiter } from "./request-limiter.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** The queue that every request to this route joins, so that a long queue can refuse it before its body is read. */
    queue?: "call" | "output";
  }
  interface FastifyRequest {
    permit: Permit | null;
  }
}

/** The routes that agents and their harnesses use, whichever key they have. */
const AGENT_ACCESS: ReadonlySet<Access | undefined> = new Set<Access>(["agent", "harness", "vouch"]);

/** Gives the function that takes a permit for an authenticated request, or throws its refusal. */
export function createAdmission(app: FastifyInstance, { settings, metrics, stream }: Front) {
  // Each group has its own limiter, so that no number of agents or strangers can keep out a vote or a revocation.
  const forAgents = new RequestLimiter(settings.inFlightMax, metrics);
  const forAdmins = new RequestLimiter(limits.separateRequestsMax, metrics, limits.separateBodyBytesMax);
  const forStrangers = new RequestLimiter(limits.separateRequestsMax, metrics, limits.separateBodyBytesMax);
  app.decorateRequest("permit", null);

  return (request: FastifyRequest): void => {
    const { access, queue } = request.routeOptions.config;
    const { tenant } = request.sender;
    if (access === "operator") return;
    if (access === "anonymous") {
      // Behind a proxy all strangers have one address. So the request counts only once its body has arrived.
      request.permit = forStrangers.open(NO_TENANT, [request.socket.remoteAddress ?? ""]);
      return;
    }
    if (queue) stream.backpressure.refuseIfLong(tenant, queue, Number(request.headers["content-length"] ?? 0));
    request.permit = (isAdministration(request) ? forAdmins : forAgents).acquire(tenant, sharePathOf(request));
  };
}

/** Whether an admin or an approver is managing the tenant, as opposed to running an agent with that key. */
export function isAdministration({ apiKey, routeOptions }: FastifyRequest): boolean {
  return (apiKey?.scope === "admin" || apiKey?.scope === "approver") && !AGENT_ACCESS.has(routeOptions.config.access);
}

/** Whose share of a limiter a request takes. Tokens and runs are grouped, since one caller can make any number of them. */
export function sharePathOf({ apiKey, agentToken, runProof }: FastifyRequest): string[] {
  if (runProof) return ["runs", runProof.runId];
  if (agentToken) return [`tokens of ${agentToken.key_id}`, agentToken.agent_instance_id];
  return apiKey ? [apiKey.id] : [];
}
