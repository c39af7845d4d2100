/** The route that reports the health and the backlog of each part of Headgate for one tenant. */

import { once } from "node:events";
import { OUTPUT_USES, outputUsesOf, policyInForce, reportsNoOutputs } from "@headgate/engine/state";
import { readDecisions, tenantPartition } from "@headgate/event-store";
import { INDEX_STATES, type QueryBody, type ReplyBody } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { type Api, epochSeconds, optionalSeconds, responses, spec } from "../../http/schemas.ts";

const roundTrip = z.number().nullable().describe("This is null if no answer came in time.");
const service = z.object({ answering: z.boolean(), round_trip_ms: roundTrip });

const status = z
  .object({
    tenant_id: z.string(),
    log: z.object({ reachable: z.boolean().describe("If this is false, no service was checked.") }),
    decider: z.object({
      status: z.enum(["deciding", "overloaded", "down"]),
      round_trip_ms: roundTrip,
      backlog_events: z.int().nullable().describe("The undecided events in the tenant's partition, if known."),
    }),
    services: z.object({ approvals: service, replay: service, sinks: service }),
    audit_view: z
      .object({
        status: z.enum(INDEX_STATES),
        backlog_decisions: z.int().describe("The partition's decisions not yet indexed."),
      })
      .nullable()
      .describe("This is null if the sinks service did not answer."),
    sinks: z
      .object({
        enabled: z.int(),
        failing: z.int(),
        pending_since: epochSeconds.nullable().describe("The time of the oldest undelivered event of any sink."),
        dead_letters: z.int(),
      })
      .nullable()
      .describe("This is null if the sinks service did not answer."),
    spool: z.object({
      degraded_answers: z
        .int()
        .describe("The tenant's degraded verdicts that this server has yet to write to the log."),
    }),
    outputs: z.object({
      needed_for: z.array(z.enum(OUTPUT_USES)).describe("The parts of the policy in force that depend on outputs."),
      never_reported_by: z
        .array(z.string())
        .describe("The active agents that have made calls and have never reported an output, if the policy needs any."),
    }),
  })
  .meta({ id: "Status" });

type Status = z.infer<typeof status>;
type ProbeResult = { readonly reply: ReplyBody | null; readonly service: z.infer<typeof service> };

const NO_ANSWER: ProbeResult = { reply: null, service: { answering: false, round_trip_ms: null } };
const DECIDER_DOWN: Status["decider"] = { status: "down", round_trip_ms: null, backlog_events: null };
const DECIDER_STATES = { decided: "deciding", overloaded: "overloaded", outage: "down" } as const;

function msSince(startMs: number): number {
  return Math.round(10 * (performance.now() - startMs)) / 10;
}

export function statusRoutes(api: Api, { stream, settings }: Front): void {
  const { topics } = stream;
  const { log } = topics;

  async function probeService(tenant: string, query: QueryBody): Promise<ProbeResult> {
    const startMs = performance.now();
    const reply = await stream.queries.ask(tenant, query, settings.decisionTimeoutMs);
    if (reply === null || reply.kind === "QueryFailed") return NO_ANSWER;
    return { reply, service: { answering: true, round_trip_ms: msSince(startMs) } };
  }

  /** Counts the undecided events from the log alone, so that the number is known even while no decider runs. */
  async function measureBacklog(partition: number, signal: AbortSignal): Promise<number | null> {
    // The events are read first, so that what is decided in between is not counted as a backlog.
    const events = await log.bounds({ topic: "tool-events", partition });
    const { start, end } = await log.bounds({ topic: "decisions", partition });
    if (start === end) return events.end - events.start;
    for await (const { committed } of readDecisions(topics, partition, { from: end - 1, until: end, signal }))
      for (const { decision } of committed) return Math.max(0, events.end - decision.inputOffset - 1);
    return null;
  }

  async function probeDecider(tenant: string): Promise<Status["decider"]> {
    const partition = tenantPartition(log, tenant);
    const late = AbortSignal.timeout(settings.decisionTimeoutMs);
    const backlog = Promise.race([measureBacklog(partition, late), once(late, "abort").then(() => null)]).catch(
      () => null,
    );
    const startMs = performance.now();
    const kind = await stream.probe(partition);
    const round_trip_ms = kind === "decided" ? msSince(startMs) : null;
    return { status: DECIDER_STATES[kind], round_trip_ms, backlog_events: await backlog };
  }

  function summariseSinks(tenant: string, { reply }: ProbeResult): Status["sinks"] {
    if (reply?.kind !== "SinksFound") return null;
    const state = stream.control.of(tenant);
    const enabled = reply.statuses.filter(({ id }) => state.read("Sink", id)?.terms.isEnabled);
    const waitsMs = enabled.flatMap(({ pendingSinceMs }) => pendingSinceMs ?? []);
    return {
      enabled: enabled.length,
      failing: enabled.filter(({ error }) => error !== null).length,
      pending_since: optionalSeconds(waitsMs.length > 0 ? Math.min(...waitsMs) : null),
      dead_letters: reply.statuses.reduce((sum, { deadLetters }) => sum + deadLetters, 0),
    };
  }

  function showAuditIndex({ reply }: ProbeResult): Status["audit_view"] {
    if (reply?.kind !== "AuditAnswered" || reply.answer.kind !== "IndexFound") return null;
    return { status: reply.answer.state, backlog_decisions: reply.answer.backlog };
  }

  function summariseOutputs(tenant: string): Status["outputs"] {
    const { active } = policyInForce(stream.control.of(tenant));
    const needed_for = active ? outputUsesOf(active) : [];
    const agents = needed_for.length > 0 ? stream.control.list(tenant, "Agent").filter(reportsNoOutputs) : [];
    return { needed_for, never_reported_by: agents.map(({ id }) => id).sort() };
  }

  const config = { access: "admin", freshness: "try" } as const;
  const statusSpec = spec("Get the health and backlog of each service for this tenant.", config, {
    response: responses(status),
  });
  api.get("/v1/tenant/me/status", statusSpec, async ({ sender: { tenant }, isCaughtUp }) => {
    // Every query goes through the log, so asking while the log is unreachable would only double the wait.
    const ask = (query: QueryBody) => (isCaughtUp ? probeService(tenant, query) : NO_ANSWER);
    const [decider, approvals, replay, sinks, auditIndex] = await Promise.all([
      isCaughtUp ? probeDecider(tenant) : DECIDER_DOWN,
      // A query for something that does not exist is the cheapest that these two services answer.
      ask({ kind: "ShowRequest", id: "", withArguments: false, withGrant: false }),
      ask({ kind: "ShowReplays", id: "" }),
      ask({ kind: "ShowSinks" }),
      ask({ kind: "ShowIndex" }),
    ]);
    return {
      tenant_id: tenant,
      log: { reachable: isCaughtUp },
      decider,
      services: { approvals: approvals.service, replay: replay.service, sinks: sinks.service },
      audit_view: showAuditIndex(auditIndex),
      sinks: summariseSinks(tenant, sinks),
      spool: { degraded_answers: stream.spool.eventsOf(tenant) },
      outputs: summariseOutputs(tenant),
    };
  });
}
