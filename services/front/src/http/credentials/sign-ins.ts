/** Browsers' sign-ins. The cookie is `tenant/key id/secret`, and the log stores only a keyed digest of it. */
import { randomBytes } from "node:crypto";
import { openSignIns } from "@headgate/engine/state";
import type { NewKey, SignIn } from "@headgate/schemas";
import type { FastifyRequest } from "fastify";
import type { Front } from "../../front.ts";
import { LOG_UNREACHABLE, Refusal } from "../../refusal.ts";
import { headerOf } from "../headers.ts";
import { cookieIn } from "./cookies.ts";

export const SIGN_IN_ENDED = "Your sign-in has ended. Sign in again.";

/** What a sign-in cookie claims, before that has been checked. */
export type Ticket = { readonly tenant: string; readonly keyId: string; readonly digest: string };
/** A browser whose sign-in is open, with the key that it stands for. */
export type Browser = Ticket & { readonly key: NewKey; readonly signIn: SignIn };

export function newTicket(front: Front, tenant: string, keyId: string): { cookie: string; ticket: Ticket } {
  const cookie = [tenant, keyId, randomBytes(32).toString("base64url")].join("/");
  return { cookie, ticket: ticketOf(front, cookie) };
}

function ticketOf({ sealer }: Front, cookie: string): Ticket {
  const [tenant = "", keyId = ""] = cookie.split("/");
  return { tenant, keyId, digest: sealer.digest("sign-in", cookie) };
}

export function ticketIn(front: Front, request: FastifyRequest): Ticket | null {
  const cookie = cookieIn(front.settings, request, "headgate");
  return cookie === undefined ? null : ticketOf(front, cookie);
}

/** Looks a ticket up in the control state as it is, which may lag the log. */
export function browserWith({ stream }: Front, ticket: Ticket): Browser | null {
  const state = stream.control.of(ticket.tenant);
  const signIn = openSignIns(state, ticket.keyId).find(({ digest }) => digest === ticket.digest);
  const key = state.read("ApiKey", ticket.keyId)?.key;
  return signIn && key ? { ...ticket, key, signIn } : null;
}

/** Looks a ticket up once the control state has caught up with the log. The decider does not check sign-ins. */
export async function findBrowser(front: Front, ticket: Ticket): Promise<Browser | null> {
  if (!(await front.stream.catchUp(ticket.tenant))) throw new Refusal(503, LOG_UNREACHABLE);
  return browserWith(front, ticket);
}

export function csrfTokenOf({ sealer }: Front, { digest }: Ticket): string {
  return sealer.digest("csrf", digest);
}

/**
 * Refuses a request from another site's page. SameSite is not enough: it treats two ports of a host, or two subdomains,
 * as one site.
 */
export function refuseOtherSites({ headers }: FastifyRequest): void {
  if (["cross-site", "same-site"].includes(headerOf(headers, "sec-fetch-site") ?? ""))
    throw new Refusal(403, "A sign-in counts only on the console's own pages");
}

/** Refuses a request from another site, and one that changes something and lacks the sign-in's CSRF token. */
export function refuseForgery(front: Front, request: FastifyRequest, ticket: Ticket): void {
  refuseOtherSites(request);
  if (request.method === "GET" || request.method === "HEAD") return;
  // Compared as keyed digests, so the time that it takes tells nothing.
  const blind = (token: string): string => front.sealer.digest("comparison", token);
  if (blind(headerOf(request.headers, "x-csrf-token") ?? "") !== blind(csrfTokenOf(front, ticket)))
    throw new Refusal(403, "X-CSRF-Token is missing, or is of another sign-in. Reload the page.");
}
