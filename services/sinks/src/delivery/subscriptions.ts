/** Builds the subscription of a tenant's sink or of a SIEM topic: its filter, its transport and its reader's name. */

import {
  type AuditEvent,
  compileFilter,
  compileSlackFilter,
  findDisallowedTarget,
  sinkFilter,
  sinkSettings,
} from "@headgate/audit";
import type { SiemTopic, Sink } from "@headgate/schemas";
import type { FeedEntry } from "../feed/feed.ts";
import type { PartitionContext } from "../partition-context.ts";
import { documentsOf } from "./formats/index.ts";
import { openTransport } from "./transports/index.ts";
import type { Transport } from "./transports/transport.ts";

const TOPIC_EVENTS_MAX = 250;
const UNREADABLE_SETTINGS = "this release of the sinks service cannot read its settings or its filter";

/** Says which events go to which receiver. */
export type Subscription = {
  /** The name under which its progress is stored. */
  readonly reader: string;
  /** The `reader` label in the metrics. */
  readonly label: string;
  /** If this is absent, the subscription covers every tenant. */
  readonly tenant?: string;
  readonly startsAtMs: number;
  readonly wants: (event: AuditEvent) => boolean;
  /** Whether this decision ends the subscription. Its events are the last to be sent. */
  readonly endsWith?: (entry: FeedEntry) => boolean;
  readonly open: () => Transport;
};

/** A sink as one decision left it. `version` is that decision's sequence. */
export type SinkVersion = { readonly tenant: string; readonly sink: Sink; readonly version: number };

/** The name includes the sink's sequence, so a new sink that reuses an id starts with no cursor and no dead letters. */
function readerOf(tenant: string, { id, sequence }: Sink): string {
  return `sink/${tenant}/${id}/${sequence}`;
}

/** Whether a reader's name is that of a tenant's sink. */
export function isSinkReader(reader: string): boolean {
  return reader.startsWith("sink/");
}

/** Returns the subscription of one version of a sink. It ends at the decision that changes or removes the sink. */
export function sinkSubscription(context: PartitionContext, { tenant, sink, version }: SinkVersion): Subscription {
  const { id, terms, startsAtMs } = sink;
  const filter = sinkFilter.safeParse(JSON.parse(terms.filterJson)).data;
  const passes = (terms.type === "slack" ? compileSlackFilter : compileFilter)(filter ?? {});
  const isChange = ({ kind, action, target, refused }: AuditEvent): boolean =>
    kind === "admin" && target === id && !refused && (action === "sink.update" || action === "sink.remove");
  return {
    reader: readerOf(tenant, sink),
    label: terms.type,
    tenant,
    startsAtMs,
    wants: (event) => event.at >= startsAtMs / 1000 && passes(event),
    // The change is detected in the feed itself, so that no later event is sent with the old settings.
    endsWith: ({ sequence, events }) => sequence > version && events.some(isChange),
    open: () => (filter ? openSink(context, tenant, sink) : deferringTransport(UNREADABLE_SETTINGS)),
  };
}

function openSink({ sealer, settings: server }: PartitionContext, tenant: string, { terms }: Sink): Transport {
  let opened: Buffer;
  try {
    opened = sealer.open(tenant, terms.settings);
  } catch {
    return deferringTransport("its settings are sealed under a key that the server no longer has: save them again");
  }
  const settings = sinkSettings.safeParse(JSON.parse(opened.toString())).data;
  if (!settings) return deferringTransport(UNREADABLE_SETTINGS);
  const fault = findDisallowedTarget(settings, server);
  if (fault) return deferringTransport(`${fault.field}: ${fault.reason}`);
  // A tenant's id is safe in a path, because it contains no slash and does not start with a dot.
  const sinkFiles = new Map([...server.sinkFiles].map(([name, path]) => [name, path.replaceAll("{tenant}", tenant)]));
  return openTransport(settings, { ...server, sinkFiles });
}

/** A transport that defers every event, so that they wait as they would for a receiver that is down. */
function deferringTransport(reason: string): Transport {
  return {
    eventsMax: 1,
    send: async (events) => events.map(() => ({ kind: "deferred", reason })),
    close: async () => {},
  };
}

/**
 * Returns the subscription that copies every event to a SIEM topic. Each record's key is its id, so a consumer can drop
 * duplicates.
 */
export function topicSubscription({ appender, partition, settings }: PartitionContext, topic: SiemTopic): Subscription {
  const transport: Transport = {
    eventsMax: TOPIC_EVENTS_MAX,
    async send(events, signal) {
      const documents = events.flatMap((event) => documentsOf(topic, event, settings));
      const records = documents.map(({ id, body }) => ({ key: id, value: Buffer.from(JSON.stringify(body)) }));
      await Promise.all(records.map((record) => appender.append({ topic, partition }, record, signal)));
      return events.map(() => ({ kind: "delivered" }));
    },
    close: async () => {},
  };
  return { reader: `topic/${topic}`, label: `${topic}-topic`, startsAtMs: 0, wants: () => true, open: () => transport };
}
