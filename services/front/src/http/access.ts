import type { IncomingHttpHeaders } from "node:http";
import { NO_TENANT } from "@headgate/event-store";
import type { NewKey, RunProof } from "@headgate/schemas";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { digestOfKey } from "../admin/keys/api-keys.ts";
import { HOW_TO_MAKE_A_KEY, storedKeyCheck } from "../admin/keys/key-strength.ts";
import {
  browserWith,
  findBrowser,
  refuseForgery,
  SIGN_IN_ENDED,
  type Ticket,
  ticketIn,
} from "../admin/sign-in/browsers.ts";
import { refuseForeignOrigin } from "../entry/mcp/origins.ts";
import { type AgentToken, agentTokenIn } from "../firewall/identity/callers.ts";
import { RUN_PREFIX, readCapability } from "../firewall/identity/run-capabilities.ts";
import { limits } from "../limits.ts";
import type { Front } from "../parts.ts";
import { BadAgentToken, LOG_UNREACHABLE, Refusal } from "../refusal.ts";
import type { KnownKey } from "../stream/control.ts";
import type { Sender } from "../stream/stream.ts";
import { traceparentIn } from "../traceparent.ts";
import { Admission, type Room } from "./admission.ts";
import { withCohort } from "./cohort.ts";
import { FailedAttempts } from "./failed-attempts.ts";
import { headerOf } from "./headers.ts";
import { RefusalPace } from "./refusal-pace.ts";
import { KEY_ACCESS, type KeyAccess } from "./scopes.ts";

/** Who may use a route. `token` is an agent token in place of a key, and `holder` a proof that is in the body. */
export type Access = KeyAccess | "public" | "holder" | "token" | "operator";

/**
 * How fresh the control view must be. `decider`: the decider checks the key itself, so the route need not wait.
 * `try`: the route has its own answer for an outage.
 */
export type Freshness = "required" | "try" | "decider";

declare module "fastify" {
  interface FastifyContextConfig {
    access?: Access;
    freshness?: Freshness;
    /** What will do in place of a key: a run's capability, or an agent token. */
    alsoTakes?: readonly ("run" | "token")[];
    /** Whose sign-in will do in place of a key. By default an admin's, and at the gateway nobody's. */
    takesSignIn?: "anybody's" | "nobody's";
    isGateway?: boolean;
    /** What every request to this route is, so that a long line can refuse it before its body is read. */
    carries?: "call" | "output";
    /** What the audit calls a refusal, whose target is then the key. By default, the method and the route. */
    refusedAction?: string;
  }
  interface FastifyRequest {
    sender: Sender;
    /** Null where no tenant's key was shown. */
    apiKey: NewKey | null;
    /** If it stood in for the key. */
    agentToken: AgentToken;
    /** If a run's capability stood in for the key. The decider has yet to check it. */
    runProof: RunProof | null;
    /** If a browser's sign-in stood in for the key. */
    ticket: Ticket | null;
    isViewFresh: boolean;
    room: Room | null;
  }
}

const KEY_HEADERS = ["x-api-key", "x-tenant-key"];
const BEARER = /^Bearer +(\S+)$/i;
const JWT_PREFIX = "eyJ";
/** The routes that agents and their harnesses use, whichever key they hold. */
const AGENT_ACCESS: ReadonlySet<Access | undefined> = new Set<Access>(["agent", "harness", "vouch"]);

/** A route that names no access is for admins, so forgetting one opens nothing. */
export function guardRoutes(app: FastifyInstance, front: Front, started: Promise<unknown>): void {
  const { settings, metrics } = front;
  // Each has its own room, so that no number of agents or strangers can keep out a vote or a revocation.
  const forAgents = new Admission(settings.inFlightMax, metrics);
  const forAdmins = new Admission(limits.separateRequestsMax, metrics, limits.separateBodyBytesMax);
  const forStrangers = new Admission(limits.separateRequestsMax, metrics, limits.separateBodyBytesMax);
  const isGuessable = storedKeyCheck([settings.firstTenant.admin, settings.firstTenant.runtime]);
  app
    .decorateRequest("sender")
    .decorateRequest("agentToken")
    .decorateRequest("apiKey", null)
    .decorateRequest("ticket", null);
  app.decorateRequest("isViewFresh", false).decorateRequest("room", null).decorateRequest("runProof", null);

  app.addHook("onRequest", async (request, reply) => {
    await withCohort();
    const { config } = request.routeOptions;
    const { access = "admin", freshness = "required" } = config;
    // Here, and not in a handler, so that no body is read for a caller who has shown no key.
    if (request.is404) throw new Refusal(404, `No route for ${request.method} at this path. /openapi.json lists them.`);
    if (access === "public") return;
    const { headers } = request;
    if (config.isGateway) refuseForeignOrigin(headers, front.settings.gatewayOrigins);
    const traceparent = traceparentIn(headers.traceparent);
    const bytes = Number(headers["content-length"] ?? 0);
    const admit = (tenant: string, keyId: string | null): void => {
      request.sender = { tenant, keyId, traceparent };
      if (config.carries) front.stream.turns.refuseIfLong(tenant, config.carries, bytes);
      request.room = (isAdministration(request) ? forAdmins : forAgents).admit(tenant, callerNamesOf(request));
    };
    if (access === "holder") {
      request.sender = { tenant: NO_TENANT, keyId: null, traceparent };
      // Behind a proxy all strangers have one address. So the request counts only once its body has arrived.
      request.room = forStrangers.open(NO_TENANT, [request.socket.remoteAddress ?? ""]);
      return;
    }
    if (access === "operator") {
      request.sender = { tenant: NO_TENANT, keyId: null, traceparent };
      return admitOperator(front, headers);
    }
    if (access === "token") {
      request.agentToken = await agentTokenIn(front, headers);
      return admit(request.agentToken.tenant_id, null);
    }

    const takesSignIn = headers.cookie !== undefined && !config.isGateway && config.takesSignIn !== "nobody's";
    const ticket = takesSignIn && !showsSecret(headers) && ticketIn(front, request);
    if (ticket) {
      refuseForgery(front, request, ticket);
      // A route that only reads, and has its own answer for an outage, gives it to the sign-ins that this front knows.
      const isStale = freshness === "try" && request.method === "GET" && !(await front.stream.catchUp(ticket.tenant));
      const known = isStale ? browserWith(front, ticket) : null;
      if (isStale && !known) throw new Refusal(503, LOG_UNREACHABLE);
      const key = (known ?? (await findBrowser(front, ticket)))?.key;
      if (!key) throw new Refusal(401, SIGN_IN_ENDED);
      [request.ticket, request.apiKey, request.isViewFresh] = [ticket, key, !isStale];
      admit(ticket.tenant, key.id);
      reply.header("cache-control", "no-store");
      if (key.scope !== "admin" && config.takesSignIn !== "anybody's")
        await refuse(front, request, "An approver's sign-in opens approvals only");
      return;
    }

    // A token comes last, so that a key beside it is never overlooked, whichever header the key is in.
    const token = config.alsoTakes?.includes("token") ? headerOf(headers, "x-agent-token") : undefined;
    const secret = secretOf(headers, KEY_HEADERS, token);
    const standIn = config.alsoTakes && (await admitStandIn(front, request, secret, config.alsoTakes));
    if (standIn) {
      admit(standIn, null);
      request.isViewFresh = config.isGateway === true && (await front.stream.catchUp(standIn));
      return;
    }

    const digest = digestOfKey(front.sealer, secret);
    const { tenant, key } = front.stream.control.apiKey(digest) ?? (await findNewKey(front, digest, started));
    if (isGuessable(key, secret)) {
      const variable = `HEADGATE_${key.scope.toUpperCase()}_KEY`;
      throw new Refusal(401, `This key came from ${variable}, and is too easy to guess. ${HOW_TO_MAKE_A_KEY}.`);
    }
    request.apiKey = key;
    admit(tenant, key.id);
    request.isViewFresh = freshness !== "decider" && (await front.stream.catchUp(tenant));
    if (front.stream.control.apiKey(digest)?.isRevoked) throw new Refusal(401, "This API key has been revoked");
    if (freshness === "required" && !request.isViewFresh) throw new Refusal(503, LOG_UNREACHABLE);
    if (!KEY_ACCESS[access].scopes.includes(key.scope)) await refuseScope(front, request, access, key);
  });

  app.addHook("preHandler", (request, _reply, done) => {
    // A body may take a minute to arrive, and the decider would not see that the sign-in ended meanwhile.
    if (request.ticket && request.body !== undefined) confirmSignIn(front, request).then(() => done(), done);
    else done(request.room?.enter() ?? undefined);
  });

  // Not when the connection closes: a request whose client has gone is still work in hand.
  const pace = new RefusalPace();
  const failures = new FailedAttempts(front);
  app.addHook("onSend", (request, reply, _payload, done) => {
    request.room?.release();
    // A hook's refusal goes out as a 200.
    const status = reply.getHeader("x-headgate-status") ?? reply.statusCode;
    const tenant = request.sender?.tenant ?? NO_TENANT;
    const isWrongOperatorKey = status === 403 && request.routeOptions.config.access === "operator";
    if (status === 429) pace.answer(tenant, request.socket, done);
    else if (status === 401 || isWrongOperatorKey) failures.answer(request, tenant === NO_TENANT, done);
    else done();
  });
}

/** Whether an admin or an approver is managing the tenant, as opposed to running an agent with that key. */
export function isAdministration({ apiKey, routeOptions }: FastifyRequest): boolean {
  return (apiKey?.scope === "admin" || apiKey?.scope === "approver") && !AGENT_ACCESS.has(routeOptions.config.access);
}

/** Whose share a request takes. Tokens and runs are grouped, since one caller can make any number of them. */
export function callerNamesOf({ apiKey, agentToken, runProof }: FastifyRequest): string[] {
  if (apiKey) return [apiKey.id];
  if (runProof) return ["runs", runProof.runId];
  return [`tokens of ${agentToken.key_id}`, agentToken.agent_instance_id];
}

/** Gives the tenant, if the secret is one of these and not a key. */
async function admitStandIn(
  front: Front,
  request: FastifyRequest,
  secret: string,
  kinds: readonly ("run" | "token")[],
): Promise<string | null> {
  if (front.stream.control.apiKey(digestOfKey(front.sealer, secret))) return null;
  if (kinds.includes("run") && secret.startsWith(RUN_PREFIX)) {
    const { tenant, proof } = readCapability(front.sealer, secret);
    request.runProof = proof;
    return tenant;
  }
  if (!kinds.includes("token") || !secret.startsWith(JWT_PREFIX)) return null;
  request.agentToken = await agentTokenIn(front, { "x-agent-token": secret });
  return request.agentToken.tenant_id;
}

/** Other kinds of `Authorization` do not count, as a proxy in front of the console may ask for its own. */
function showsSecret(headers: IncomingHttpHeaders): boolean {
  return [...KEY_HEADERS, "x-agent-token"].some((name) => headers[name]) || BEARER.test(headers.authorization ?? "");
}

function secretOf(headers: IncomingHttpHeaders, names: readonly string[], fallback?: string): string {
  for (const name of names) {
    const secret = headerOf(headers, name);
    if (secret) return secret;
  }
  const bearer = BEARER.exec(headers.authorization ?? "")?.[1] ?? fallback;
  if (!bearer) throw new Refusal(401, "An API key is required: send it in X-API-Key");
  return bearer;
}

/** A key may have been issued a moment ago, by another front. */
async function findNewKey(front: Front, digest: string, started: Promise<unknown>): Promise<KnownKey> {
  if (isOperator(front, digest)) throw new Refusal(403, "The operator's key only manages tenants: use a tenant's key");
  const { stream } = front;
  await started;
  const isFresh = await stream.catchUp();
  const known = stream.control.apiKey(digest);
  if (known) return known;
  throw isFresh ? new Refusal(401, "This API key is not known") : new Refusal(503, LOG_UNREACHABLE);
}

/** The digests are keyed, so the time that the comparison takes tells nothing. */
function isOperator({ settings: { operatorKey }, sealer }: Front, digest: string): boolean {
  return operatorKey !== undefined && digest === digestOfKey(sealer, operatorKey);
}

async function admitOperator(front: Front, headers: IncomingHttpHeaders): Promise<void> {
  const digest = digestOfKey(front.sealer, secretOf(headers, ["x-admin-key", "x-api-key"]));
  if (front.settings.operatorKey === undefined) {
    throw new Refusal(403, "Tenants are managed with the operator's key: start the server with HEADGATE_OPERATOR_KEY");
  }
  if (!isOperator(front, digest))
    throw new Refusal(403, "This needs the operator's key, the server's HEADGATE_OPERATOR_KEY");
  if (!(await front.stream.catchUp())) throw new Refusal(503, LOG_UNREACHABLE);
}

async function confirmSignIn(front: Front, request: FastifyRequest): Promise<void> {
  if (!(await front.stream.catchUp(request.sender.tenant))) throw new Refusal(503, LOG_UNREACHABLE);
  refuseIfRevoked(front, request);
}

/** For a request that lasts, as a wait or an export does. */
export function refuseIfRevoked(front: Front, request: FastifyRequest): void {
  const refusal = revocationOf(front, request);
  if (refusal) throw refusal;
}

/** The refusal of a request whose credential has been withdrawn since it began, as far as this front knows. */
export function revocationOf(front: Front, { apiKey, ticket, agentToken, sender }: FastifyRequest): Refusal | null {
  const { control } = front.stream;
  const browser = ticket && browserWith(front, ticket);
  if (ticket && !browser) return new Refusal(401, SIGN_IN_ENDED);
  if (browser && browser.key.scope !== apiKey?.scope)
    return new Refusal(403, "Your role has changed. Reload the page.");
  if (apiKey && control.apiKey(apiKey.digest)?.isRevoked) return new Refusal(401, "This API key has been revoked");
  const issuer = agentToken?.key_id ? control.of(sender.tenant).read("ApiKey", agentToken.key_id) : undefined;
  return issuer?.revokedAtMs ? new BadAgentToken("The key that issued the agent token has been revoked") : null;
}

function actionOf({ method, routeOptions }: FastifyRequest): string {
  return `${method} ${routeOptions.url}`;
}

async function refuseScope(front: Front, request: FastifyRequest, access: KeyAccess, key: NewKey): Promise<void> {
  const { writeGate } = front.settings;
  if (KEY_ACCESS[access].isGated && writeGate !== "enforce") {
    if (writeGate === "warn")
      front.logger.warn({ ...request.sender, action: actionOf(request) }, "a key that is not an admin's is writing");
    return;
  }
  await refuse(front, request, `This needs ${KEY_ACCESS[access].needs}, and this key's scope is ${key.scope}`);
}

async function refuse(front: Front, request: FastifyRequest, reason: string): Promise<never> {
  const { refusedAction } = request.routeOptions.config;
  const action = refusedAction ?? actionOf(request);
  const target = (refusedAction && request.sender.keyId) || request.url.slice(0, limits.nameCharsMax);
  await front.stream.submit(request.sender, { kind: "ActionRefused", action, target, reason });
  throw new Refusal(403, reason);
}
