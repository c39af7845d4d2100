/** Finds and verifies a request's credential: a key, a sign-in, an agent token, a run token or the operator's key. */
import type { IncomingHttpHeaders } from "node:http";
import { NO_TENANT } from "@headgate/event-store";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Front } from "../front.ts";
import { BadAgentToken, LOG_UNREACHABLE, Refusal } from "../refusal.ts";
import type { KnownKey } from "../stream/control-state.ts";
import { digestOfKey } from "./credentials/api-keys.ts";
import { HOW_TO_MAKE_A_KEY, storedKeyCheck } from "./credentials/key-strength.ts";
import { RUN_TOKEN_PREFIX, verifyRunToken } from "./credentials/run-tokens.ts";
import {
  browserWith,
  findBrowser,
  refuseForgery,
  SIGN_IN_ENDED,
  type Ticket,
  ticketIn,
} from "./credentials/sign-ins.ts";
import { verifyAgentToken } from "./credentials/signed-tokens.ts";
import { headerOf } from "./headers.ts";
import { traceparentIn } from "./traceparent.ts";

const KEY_HEADERS = ["x-api-key", "x-tenant-key"];
const BEARER = /^Bearer +(\S+)$/i;
const JWT_PREFIX = "eyJ";
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/**
 * Gives the function that authenticates a request. It sets the request's sender and its credential, or throws a
 * refusal. `started` resolves once the first tenant's keys are in the log.
 */
export function createAuthenticator(app: FastifyInstance, front: Front, started: Promise<unknown>) {
  const { settings, sealer, stream } = front;
  const isGuessable = storedKeyCheck([settings.firstTenant.admin, settings.firstTenant.runtime]);
  app.decorateRequest("sender").decorateRequest("isCaughtUp", false);
  for (const credential of ["apiKey", "agentToken", "runProof", "ticket"]) app.decorateRequest(credential, null);

  /** Verifies the credential, leaves it on the request, and gives its tenant. */
  async function verifyCredential(request: FastifyRequest): Promise<string> {
    const { headers } = request;
    const { access, alsoTakes, takesSignIn, isGateway } = request.routeOptions.config;
    if (isGateway) refuseForeignOrigin(headers, settings.gatewayOrigins);
    if (access === "anonymous") return NO_TENANT;
    if (access === "operator") return verifyOperator(front, headers);
    if (access === "token") return useAgentToken(front, request, headerOf(headers, "x-agent-token"));

    const maySignIn = headers.cookie !== undefined && !isGateway && takesSignIn !== "nobody's";
    const ticket = maySignIn && !showsSecret(headers) && ticketIn(front, request);
    if (ticket) return useSignIn(front, request, ticket);

    // A token comes last, so that a key beside it is never overlooked, whichever header the key is in.
    const takesToken = alsoTakes?.includes("token");
    const secret = secretIn(headers, KEY_HEADERS, takesToken ? headerOf(headers, "x-agent-token") : undefined);
    const digest = digestOfKey(sealer, secret);
    const known = stream.control.apiKey(digest);
    if (!known && takesToken && secret.startsWith(JWT_PREFIX)) return useAgentToken(front, request, secret);
    if (!known && alsoTakes?.includes("run") && secret.startsWith(RUN_TOKEN_PREFIX)) {
      const { tenant, proof } = verifyRunToken(sealer, secret);
      request.runProof = proof;
      return tenant;
    }

    const { tenant, key } = known ?? (await findNewKey(front, digest, started));
    if (isGuessable(key, secret)) {
      const variable = `HEADGATE_${key.scope.toUpperCase()}_KEY`;
      throw new Refusal(401, `This key came from ${variable}, and is too easy to guess. ${HOW_TO_MAKE_A_KEY}.`);
    }
    request.apiKey = key;
    return tenant;
  }

  return async (request: FastifyRequest): Promise<void> => {
    const tenant = await verifyCredential(request);
    const traceparent = traceparentIn(request.headers.traceparent);
    request.sender = { tenant, keyId: request.apiKey?.id ?? null, traceparent };
  };
}

/** A page that rebinds its own name to this address has a matching Host too, so only a loopback name counts as ours. */
function refuseForeignOrigin({ origin, host }: IncomingHttpHeaders, allowed: readonly string[]): void {
  if (origin === undefined || allowed.includes(origin)) return;
  const url = URL.parse(origin);
  if (url && url.host === host && LOOPBACK.includes(url.hostname)) return;
  throw new Refusal(403, "This Origin may not use the gateway. HEADGATE_GATEWAY_ORIGINS lists those that may.");
}

/** The operator belongs to no tenant. */
function verifyOperator(front: Front, headers: IncomingHttpHeaders): string {
  const digest = digestOfKey(front.sealer, secretIn(headers, ["x-admin-key", "x-api-key"]));
  if (front.settings.operatorKey === undefined)
    throw new Refusal(403, "Tenants are managed with the operator's key: start the server with HEADGATE_OPERATOR_KEY");
  if (!isOperator(front, digest))
    throw new Refusal(403, "This needs the operator's key, the server's HEADGATE_OPERATOR_KEY");
  return NO_TENANT;
}

/** The digests are keyed, so the time that the comparison takes reveals nothing. */
function isOperator({ settings: { operatorKey }, sealer }: Front, digest: string): boolean {
  return operatorKey !== undefined && digest === digestOfKey(sealer, operatorKey);
}

async function useAgentToken({ stream }: Front, request: FastifyRequest, token: string | undefined): Promise<string> {
  if (!token) throw new BadAgentToken("An agent token is required: send it in X-Agent-Token");
  request.agentToken = await verifyAgentToken(stream, token);
  return request.agentToken.tenant_id;
}

async function useSignIn(front: Front, request: FastifyRequest, ticket: Ticket): Promise<string> {
  refuseForgery(front, request, ticket);
  // A route that only reads, and has its own answer for an outage, gives it to the sign-ins that this front knows.
  const mayBeStale = request.routeOptions.config.freshness === "try" && request.method === "GET";
  const isStale = mayBeStale && !(await front.stream.catchUp(ticket.tenant));
  const browser = isStale ? browserWith(front, ticket) : await findBrowser(front, ticket);
  if (!browser) throw isStale ? new Refusal(503, LOG_UNREACHABLE) : new Refusal(401, SIGN_IN_ENDED);
  [request.ticket, request.apiKey, request.isCaughtUp] = [ticket, browser.key, !isStale];
  return ticket.tenant;
}

/** Other kinds of `Authorization` do not count, as a proxy in front of the console may ask for its own. */
function showsSecret(headers: IncomingHttpHeaders): boolean {
  return [...KEY_HEADERS, "x-agent-token"].some((name) => headers[name]) || BEARER.test(headers.authorization ?? "");
}

function secretIn(headers: IncomingHttpHeaders, names: readonly string[], fallback?: string): string {
  for (const name of names) {
    const secret = headerOf(headers, name);
    if (secret) return secret;
  }
  const bearer = BEARER.exec(headers.authorization ?? "")?.[1] ?? fallback;
  if (!bearer) throw new Refusal(401, "An API key is required: send it in X-API-Key");
  return bearer;
}

/** Looks for a key again after catching up, since another front may have issued it a moment ago. */
async function findNewKey(front: Front, digest: string, started: Promise<unknown>): Promise<KnownKey> {
  if (isOperator(front, digest)) throw new Refusal(403, "The operator's key only manages tenants: use a tenant's key");
  await started;
  const isCaughtUp = await front.stream.catchUp();
  const known = front.stream.control.apiKey(digest);
  if (known) return known;
  throw isCaughtUp ? new Refusal(401, "This API key is not known") : new Refusal(503, LOG_UNREACHABLE);
}
