/** Finds the upstream of a gateway route, among the operator's and the tenant's own. */

import { isAllowedHost } from "@headgate/common/allowed-hosts";
import type { Upstream as StoredUpstream } from "@headgate/schemas";
import type { Front } from "../front.ts";
import { Refusal } from "../refusal.ts";
import type { Address, OperatorUpstream, Upstream } from "./schemas.ts";

const opened = new WeakMap<StoredUpstream, Upstream>();

export function operatorUpstreams({ settings }: Front, tenant: string): OperatorUpstream[] {
  return settings.upstreams.filter(({ tenants }) => tenants.includes(tenant) || tenants.includes("*"));
}

export function openUpstream({ sealer, settings }: Front, tenant: string, stored: StoredUpstream): Upstream {
  const { route, transport, timeoutSeconds } = stored;
  const address = (): Address => {
    try {
      return JSON.parse(sealer.open(tenant, stored.address).toString());
    } catch {
      throw new Refusal(409, `Route '${route}' is sealed under a key that the server no longer has: save it again`);
    }
  };
  const upstream = opened.get(stored) ?? {
    route,
    transport,
    timeoutSeconds,
    takesRoots: true,
    allowedHosts: settings.allowedHosts,
    ...address(),
  };
  opened.set(stored, upstream);
  return upstream;
}

/** It is the same object for as long as the route is unchanged. */
export function findUpstream(front: Front, tenant: string, route: string): Upstream | undefined {
  const stored = front.stream.control.of(tenant).read("Upstream", route);
  return (
    operatorUpstreams(front, tenant).find((each) => each.route === route) ??
    (stored && openUpstream(front, tenant, stored))
  );
}

export function reachableUpstream(front: Front, tenant: string, route: string): Upstream {
  const upstream = findUpstream(front, tenant, route);
  if (!upstream) throw new Refusal(404, `Route '${route}' has no upstream`);
  if (!upstream.allowedHosts || !("url" in upstream)) return upstream;
  const url = new URL(upstream.url);
  if (isAllowedHost(upstream.allowedHosts, url)) return upstream;
  throw new Refusal(403, `The host of route '${route}' is no longer in HEADGATE_ALLOWED_HOSTS`);
}
