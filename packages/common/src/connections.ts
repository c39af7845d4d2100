/**
 * Connections to a tenant's URLs. A name can resolve anywhere, and differently each time, so its addresses are checked
 * as the connection is made, and the connection then uses those very addresses.
 */
import { lookup } from "node:dns";
import type { LookupFunction } from "node:net";
import { Agent, Pool } from "undici";
import { LINK_LOCAL_NOT_NAMED, namesHost } from "./allowed-hosts.ts";
import { isLinkLocal } from "./link-local.ts";

/** Thrown when a connection would go to a link-local address that the operator has not named. */
export class LinkLocalError extends Error {
  constructor({ hostname }: URL) {
    super(`${hostname} leads to ${LINK_LOCAL_NOT_NAMED}`);
  }
}

/** The `lookup` option for a socket to this URL. It throws for a link-local address, which a socket would not look up. */
export function guardedLookup(patterns: readonly string[], url: URL, resolve: LookupFunction = lookup): LookupFunction {
  const isBarred = (host: string): boolean => isLinkLocal(host) && !namesHost(patterns, host, url);
  if (isBarred(url.hostname)) throw new LinkLocalError(url);
  return (hostname, options, done) =>
    resolve(hostname, options, (error, found, family) => {
      if (error) return done(error, found, family);
      const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
      done(addresses.some(isBarred) ? new LinkLocalError(url) : null, found, family);
    });
}

/** An HTTP agent whose every connection is checked. `ca` replaces the certificate authorities that Node trusts. */
export function guardedAgent(patterns: readonly string[], ca?: string): Agent {
  return new Agent({
    factory: (origin, options) =>
      new Pool(origin, { ...options, connect: { ca, lookup: guardedLookup(patterns, new URL(origin)) } }),
  });
}

const sharedAgents = new WeakMap<readonly string[], Agent>();

/** A `fetch` whose connections are checked. It follows no redirect, which could lead past the allowed hosts. */
export function guardedFetch(
  patterns: readonly string[],
): (url: string | URL, init?: RequestInit) => Promise<Response> {
  const dispatcher = sharedAgents.get(patterns) ?? guardedAgent(patterns);
  sharedAgents.set(patterns, dispatcher);
  // Node's types describe the version of undici that is built into it, and so do not take this one as a member.
  return (url, init) => fetch(url, Object.assign({ ...init, redirect: "manual" as const }, { dispatcher }));
}
