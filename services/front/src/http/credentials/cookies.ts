/** Reads and sets the console's cookies. */

import { parseCookie, stringifySetCookie } from "cookie";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { FrontSettings } from "../../settings.ts";

type CookieName = "headgate" | "headgate-oidc";

function isHttps(url = ""): boolean {
  return /^https:/i.test(url);
}

/** The prefix keeps a neighbouring subdomain from planting a cookie. Browsers take it only over TLS. */
function fullName({ publicUrl }: FrontSettings, name: CookieName): string {
  return isHttps(publicUrl) ? `__Host-${name}` : name;
}

export function cookieIn(settings: FrontSettings, { headers }: FastifyRequest, name: CookieName): string | undefined {
  return headers.cookie === undefined ? undefined : parseCookie(headers.cookie)[fullName(settings, name)] || undefined;
}

/** Sets a cookie. With no value and no lifetime, it removes the cookie. */
export function setCookie(settings: FrontSettings, reply: FastifyReply, name: CookieName, value = "", ttlMs = 0): void {
  const secure = isHttps(settings.publicUrl) || isHttps(reply.request.headers.origin);
  const attributes = {
    httpOnly: true,
    sameSite: "strict",
    path: "/",
    secure,
    maxAge: Math.floor(ttlMs / 1000),
  } as const;
  reply.header("set-cookie", stringifySetCookie({ name: fullName(settings, name), value, ...attributes }));
}
