/** The routes that configure upstreams, which are the MCP servers behind the gateway. */

import { isAllowedHost, whyNotAllowed } from "@headgate/common/allowed-hosts";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, responses, spec } from "../../http/schemas.ts";
import { gatewayLimits } from "../../limits.ts";
import { accepted, invalidField, outcomeOf, Refusal } from "../../refusal.ts";
import { findUpstream, openUpstream, operatorUpstreams } from "../../upstreams/lookup.ts";
import {
  type Address,
  routeName,
  timeoutSeconds,
  type Upstream,
  upstreamHeaders,
  upstreamUrl,
} from "../../upstreams/schemas.ts";

const UPSTREAMS = "/v1/tenant/me/mcp-gateway/upstreams";
const HIDDEN = "***";
const NO_COMMANDS = "a command can only be set by the operator, in HEADGATE_UPSTREAMS_FILE";
const params = z.object({ route: routeName });

const upstreamSchema = z
  .object({
    route: z.string(),
    transport: z.enum(["http", "sse", "stdio"]),
    managed_by: z.enum(["tenant", "operator"]),
    url: z.string().nullable().describe("The URL with its query hidden, or null if the operator manages the route."),
    headers: z.record(z.string(), z.literal(HIDDEN)),
    timeout_seconds: z.int(),
  })
  .meta({ id: "Upstream" });

const newUpstream = z.object({
  transport: z.enum(["http", "sse"], { error: ({ input }) => (input === "stdio" ? NO_COMMANDS : undefined) }).nullish(),
  command: z.null(NO_COMMANDS).optional(),
  url: upstreamUrl,
  headers: upstreamHeaders.nullish().describe("A value of *** keeps the header's stored value."),
  timeout_seconds: timeoutSeconds.nullish(),
});

function hideQuery(url: string): string {
  return url.replace(/[?#].*/s, `?${HIDDEN}`);
}

function show(upstream: Upstream): z.infer<typeof upstreamSchema> {
  const { route, transport, timeoutSeconds: timeout_seconds } = upstream;
  if ("tenants" in upstream || !("url" in upstream))
    return { route, transport, managed_by: "operator", url: null, headers: {}, timeout_seconds };
  const headers = Object.fromEntries(Object.keys(upstream.headers).map((name) => [name, HIDDEN] as const));
  return { route, transport, managed_by: "tenant", url: hideQuery(upstream.url), headers, timeout_seconds };
}

/**
 * Replaces each `***` with the stored secret, so that what was shown can be saved again. A secret is kept only for the
 * same URL, so that it cannot be sent to another.
 */
function withSecrets(given: Address, earlier: Upstream | undefined): Address {
  const stored =
    earlier && "url" in earlier && [earlier.url, hideQuery(earlier.url)].includes(given.url) ? earlier : undefined;
  function kept(secret: string | undefined, ...loc: string[]): string {
    if (secret !== undefined) return secret;
    throw invalidField(["body", ...loc], `${HIDDEN} stands for no secret of this URL: give the real value`);
  }
  const storedHeaders = new Map(Object.entries(stored?.headers ?? {}));
  const headers = Object.entries(given.headers).map(([name, value]) => [
    name,
    value === HIDDEN ? kept(storedHeaders.get(name), "headers", name) : value,
  ]);
  return {
    url: given.url.endsWith(`?${HIDDEN}`) ? kept(stored?.url, "url") : given.url,
    headers: Object.fromEntries(headers),
  };
}

export function upstreamRoutes(api: Api, front: Front): void {
  const { stream, sealer, settings } = front;

  function refuseOperatorRoute(tenant: string, route: string): void {
    if (operatorUpstreams(front, tenant).some((each) => each.route === route))
      throw new Refusal(409, `Route '${route}' is the operator's`);
  }

  /**
   * Returns the stored upstream, unless its encryption key has left the keyring. Such an upstream can only be replaced
   * whole.
   */
  function findStored(tenant: string, route: string): Upstream | undefined {
    try {
      return findUpstream(front, tenant, route);
    } catch {
      return undefined;
    }
  }

  const listing = responses(z.object({ tenant_id: z.string(), upstreams: z.array(upstreamSchema) }));
  const listSpec = spec("List the MCP servers behind the gateway.", "admin", { response: listing });
  api.get(UPSTREAMS, listSpec, async ({ sender: { tenant } }) => {
    const own = stream.control
      .list(tenant, "Upstream")
      .flatMap(({ route }) => findUpstream(front, tenant, route) ?? []);
    const byRoute = new Map([...own, ...operatorUpstreams(front, tenant)].map((each) => [each.route, show(each)]));
    return { tenant_id: tenant, upstreams: [...byRoute.values()].sort((a, b) => (a.route < b.route ? -1 : 1)) };
  });

  const one = z.object({ route: z.string(), upstream: upstreamSchema });
  const getSpec = spec("Get the MCP server behind a route.", "admin", { params, response: responses(one) });
  api.get(`${UPSTREAMS}/:route`, getSpec, async ({ sender, params: { route } }) => {
    const upstream = findUpstream(front, sender.tenant, route);
    if (!upstream) throw new Refusal(404, `Route '${route}' not found`);
    return { route, upstream: show(upstream) };
  });

  const saved = responses(one.extend({ status: z.enum(["created", "updated"]) }));
  const saveSpec = spec("Put an MCP server behind a route.", "admin", { params, body: newUpstream, response: saved });
  api.put(`${UPSTREAMS}/:route`, saveSpec, async ({ sender, params: { route }, body }) => {
    const { tenant } = sender;
    refuseOperatorRoute(tenant, route);
    const address = withSecrets({ url: body.url, headers: body.headers ?? {} }, findStored(tenant, route));
    if (!isAllowedHost(settings.allowedHosts, new URL(address.url))) {
      throw invalidField(["body", "url"], `its host ${whyNotAllowed(new URL(address.url))}`);
    }
    const upstream = {
      route,
      transport: body.transport ?? "http",
      address: sealer.seal(tenant, Buffer.from(JSON.stringify(address))),
      timeoutSeconds: body.timeout_seconds ?? gatewayLimits.timeoutSecondsDefault,
    };
    const reply = await stream.submit(sender, { kind: "UpstreamSet", route, upstream });
    const { entry } = outcomeOf(reply, "ActionAudited");
    return {
      status: entry.action === "upstream.create" ? "created" : "updated",
      route,
      upstream: show(openUpstream(front, tenant, upstream)),
    } as const;
  });

  const removed = responses(z.object({ status: z.literal("deleted"), route: z.string() }));
  const removeSpec = spec("Remove a gateway route.", "admin", { params, response: removed });
  api.delete(`${UPSTREAMS}/:route`, removeSpec, async ({ sender, params: { route } }) => {
    refuseOperatorRoute(sender.tenant, route);
    accepted(await stream.submit(sender, { kind: "UpstreamSet", route, upstream: null }));
    return { status: "deleted", route } as const;
  });
}
