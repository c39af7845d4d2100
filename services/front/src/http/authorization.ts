/** Decides whether an authenticated request may use its route, and whether its credential is still valid later on. */
import type { FastifyRequest } from "fastify";
import type { Front } from "../front.ts";
import { limits } from "../limits.ts";
import { BadAgentToken, LOG_UNREACHABLE, Refusal } from "../refusal.ts";
import { KEY_ACCESS } from "./access.ts";
import { browserWith, SIGN_IN_ENDED } from "./credentials/sign-ins.ts";

const KEY_REVOKED = "This API key has been revoked";

/** Brings the control state up to date if the route needs that, and refuses a credential that does not open the route. */
export async function authorize(front: Front, request: FastifyRequest): Promise<void> {
  const { stream, settings } = front;
  const { apiKey, sender } = request;
  const { access = "admin", freshness = "required", takesSignIn, isGateway } = request.routeOptions.config;
  if (access === "operator" && !(await stream.catchUp())) throw new Refusal(503, LOG_UNREACHABLE);
  if (access === "operator" || access === "public" || access === "anonymous" || access === "token") return;
  if (!apiKey) {
    // The decider checks a run token or an agent token. Only the gateway also needs the control state, for its routes.
    request.isCaughtUp = isGateway === true && (await stream.catchUp(sender.tenant));
    return;
  }
  if (request.ticket) {
    if (apiKey.scope === "admin" || takesSignIn === "anybody's") return;
    return refuseAndAudit(front, request, "An approver's sign-in opens approvals only");
  }

  request.isCaughtUp = freshness !== "decider" && (await stream.catchUp(sender.tenant));
  if (stream.control.apiKey(apiKey.digest)?.isRevoked) throw new Refusal(401, KEY_REVOKED);
  if (freshness === "required" && !request.isCaughtUp) throw new Refusal(503, LOG_UNREACHABLE);
  const { scopes, needs, isGated } = KEY_ACCESS[access];
  if (scopes.includes(apiKey.scope)) return;
  if (!isGated || settings.writeGate === "enforce")
    return refuseAndAudit(front, request, `This needs ${needs}, and this key's scope is ${apiKey.scope}`);
  if (settings.writeGate === "warn")
    front.logger.warn({ ...sender, action: actionOf(request) }, "a key that is not an admin's is writing");
}

async function refuseAndAudit({ stream }: Front, request: FastifyRequest, reason: string): Promise<never> {
  const { refusedAction } = request.routeOptions.config;
  const action = refusedAction ?? actionOf(request);
  const target = (refusedAction && request.sender.keyId) || request.url.slice(0, limits.nameCharsMax);
  await stream.submit(request.sender, { kind: "ActionRefused", action, target, reason });
  throw new Refusal(403, reason);
}

function actionOf({ method, routeOptions }: FastifyRequest): string {
  return `${method} ${routeOptions.url}`;
}

/** Checks a sign-in again after its body has arrived. That may take a minute, and the decider does not check sign-ins. */
export async function confirmSignIn(front: Front, request: FastifyRequest): Promise<void> {
  if (!(await front.stream.catchUp(request.sender.tenant))) throw new Refusal(503, LOG_UNREACHABLE);
  refuseIfRevoked(front, request);
}

/** Refuses a request that lasts, such as a long poll or an export, once its credential has been withdrawn. */
export function refuseIfRevoked(front: Front, request: FastifyRequest): void {
  const refusal = revocationOf(front, request);
  if (refusal) throw refusal;
}

/** The refusal for a request whose credential has been withdrawn since it began, as far as this front knows. */
export function revocationOf(front: Front, { apiKey, ticket, agentToken, sender }: FastifyRequest): Refusal | null {
  const { control } = front.stream;
  const browser = ticket && browserWith(front, ticket);
  if (ticket && !browser) return new Refusal(401, SIGN_IN_ENDED);
  if (browser && browser.key.scope !== apiKey?.scope)
    return new Refusal(403, "Your role has changed. Reload the page.");
  if (apiKey && control.apiKey(apiKey.digest)?.isRevoked) return new Refusal(401, KEY_REVOKED);
  const issuer = agentToken?.key_id ? control.of(sender.tenant).read("ApiKey", agentToken.key_id) : undefined;
  return issuer?.revokedAtMs ? new BadAgentToken("The key that issued the agent token has been revoked") : null;
}
