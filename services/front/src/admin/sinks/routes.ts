/** The routes that configure and test sinks, which send audit events to other systems. */

import { DEFAULT_SLACK_FILTER, findDisallowedTarget, newSinkFilter } from "@headgate/audit";
import type { Sink } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, responses, spec } from "../../http/schemas.ts";
import { accepted, invalidField, outcomeOf, Refusal } from "../../refusal.ts";
import { ask } from "../queries.ts";
import {
  newSink,
  sinkParams as params,
  SINKS,
  showDelivery,
  showSink,
  sinkSchema,
  sinkWithDelivery,
} from "./schemas.ts";

/** Returns a tenant's sink, or refuses the request with 404. */
export function findSink({ stream }: Front, tenant: string, id: string): Sink {
  const sink = stream.control.of(tenant).read("Sink", id);
  if (!sink) throw new Refusal(404, `Sink '${id}' not found`);
  return sink;
}

export function sinkRoutes(api: Api, front: Front): void {
  const { stream, sealer, settings: server } = front;

  /**
   * Returns a function that converts a sink with its delivery status. The status is null while the sinks service is
   * down, so that sinks can still be seen and fixed.
   */
  async function loadDeliveryStatus(tenant: string) {
    const reply = await stream.queries.ask(tenant, { kind: "ShowSinks" }, server.decisionTimeoutMs);
    return (sink: Sink) => {
      const status = reply?.kind === "SinksFound" && reply.statuses.find(({ id }) => id === sink.id);
      return { ...showSink(front, tenant, sink), delivery: status ? showDelivery(sink, status) : null };
    };
  }

  const listing = responses(z.object({ tenant_id: z.string(), sinks: z.array(sinkWithDelivery) }));
  const listSpec = spec("List the audit sinks with their delivery status.", "admin", { response: listing });
  api.get(SINKS, listSpec, async ({ sender: { tenant } }) => {
    const sinks = stream.control.list(tenant, "Sink").sort((a, b) => (a.id < b.id ? -1 : 1));
    return { tenant_id: tenant, sinks: sinks.map(await loadDeliveryStatus(tenant)) };
  });

  const getSpec = spec("Get a sink.", "admin", { params, response: responses(z.object({ sink: sinkWithDelivery })) });
  api.get(`${SINKS}/:id`, getSpec, async ({ sender: { tenant }, params: { id } }) => {
    const sink = findSink(front, tenant, id);
    return { sink: (await loadDeliveryStatus(tenant))(sink) };
  });

  const saved = responses(z.object({ status: z.enum(["created", "updated"]), sink: sinkSchema }));
  const saveSpec = spec("Add a sink, or replace its settings.", "admin", { params, body: newSink, response: saved });
  api.put(`${SINKS}/:id`, saveSpec, async ({ sender, params: { id }, body: { settings, filter, enabled, since } }) => {
    const { tenant } = sender;
    const fault = findDisallowedTarget(settings, server);
    if (fault) throw invalidField(["body", "settings", fault.field], fault.reason);
    const terms = {
      type: settings.type,
      place: settings.type === "file" ? settings.file : new URL(settings.url).host,
      settings: sealer.seal(tenant, Buffer.from(JSON.stringify(settings))),
      filterJson: JSON.stringify(filter ?? (settings.type === "slack" ? DEFAULT_SLACK_FILTER : {})),
      isEnabled: enabled,
    };
    const reply = await stream.submit(sender, { kind: "SinkSet", id, terms, sinceMs: since ?? null });
    const status = outcomeOf(reply, "ActionAudited").entry.action === "sink.create" ? "created" : "updated";
    return { status, sink: showSink(front, tenant, findSink(front, tenant, id)) } as const;
  });

  const adjustment = z.strictObject({ filter: newSinkFilter.optional(), enabled: z.boolean().optional() });
  const changeSpec = spec("Change a sink's filter, or turn it on or off, without resending its secrets.", "admin", {
    params,
    body: adjustment,
    response: saved,
  });
  api.patch(`${SINKS}/:id`, changeSpec, async ({ sender, params: { id }, body: { filter, enabled } }) => {
    const filterJson = filter ? JSON.stringify(filter) : null;
    accepted(await stream.submit(sender, { kind: "SinkAdjusted", id, filterJson, isEnabled: enabled ?? null }));
    return { status: "updated", sink: showSink(front, sender.tenant, findSink(front, sender.tenant, id)) } as const;
  });

  const removed = responses(z.object({ status: z.literal("deleted"), id: z.string() }));
  const removeSpec = spec("Remove a sink, with its backlog and its dead letters.", "admin", {
    params,
    response: removed,
  });
  api.delete(`${SINKS}/:id`, removeSpec, async ({ sender, params: { id } }) => {
    accepted(await stream.submit(sender, { kind: "SinkSet", id, terms: null, sinceMs: null }));
    return { status: "deleted", id } as const;
  });

  const tested = responses(z.object({ delivered: z.boolean(), event_id: z.string(), error: z.string().nullable() }));
  const testSpec = spec("Send a test event to a sink.", "admin", { params, response: tested });
  api.post(`${SINKS}/:id/test`, testSpec, async ({ sender, params: { id } }) => {
    findSink(front, sender.tenant, id);
    accepted(await stream.submit(sender, { kind: "ActionTaken", action: "sink.test", target: id, detail: "" }));
    const asked = { kind: "TestSink", id } as const;
    const { eventId, error } = await ask(front, sender.tenant, asked, "SinkTested", `Sink '${id}'`);
    return { delivered: error === null, event_id: eventId, error };
  });
}
