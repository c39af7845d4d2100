import {
  type AuditEvent,
  compileFilter,
  compileSlackFilter,
  overreach,
  sinkFilter,
  sinkSettings,
} from "@headgate/audit";
import type { SiemTopic, Sink } from "@headgate/schemas";
import type { Desk } from "../parts.ts";
import { documentsOf } from "./formats/index.ts";
import type { SinkVersion } from "./outlet.ts";
import type { Subscription } from "./round.ts";
import { openTransport } from "./transports/index.ts";
import type { Transport } from "./transports/port.ts";

const TOPIC_EVENTS_MAX = 250;
const OF_ANOTHER_RELEASE = "this release of the sinks service cannot read its settings or its filter";

/** A sink that is made anew under an old id starts with no cursor and no dead letters. */
export function readerOf(tenant: string, { id, sequence }: Sink): string {
  return `sink/${tenant}/${id}/${sequence}`;
}

export function isSinkReader(reader: string): boolean {
  return reader.startsWith("sink/");
}

export function sinkSubscription(desk: Desk, { tenant, sink, version }: SinkVersion): Subscription {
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
    // Read from the feed itself, so that nothing after a change goes out under the settings before it.
    endsWith: ({ sequence, events }) => sequence > version && events.some(isChange),
    open: () => (filter ? openSink(desk, tenant, sink) : refusing(OF_ANOTHER_RELEASE)),
  };
}

function openSink({ sealer, settings: server }: Desk, tenant: string, { terms }: Sink): Transport {
  let opened: Buffer;
  try {
    opened = sealer.open(tenant, terms.settings);
  } catch {
    return refusing("its settings are sealed under a key that the server no longer has: save them again");
  }
  const settings = sinkSettings.safeParse(JSON.parse(opened.toString())).data;
  if (!settings) return refusing(OF_ANOTHER_RELEASE);
  const fault = overreach(settings, server);
  if (fault) return refusing(`${fault.field}: ${fault.reason}`);
  // A tenant's id holds no slash, and does not start with a dot.
  const sinkFiles = new Map([...server.sinkFiles].map(([name, path]) => [name, path.replaceAll("{tenant}", tenant)]));
  return openTransport(settings, { ...server, sinkFiles });
}

/** The events wait, as they would for a receiver that is down. */
function refusing(reason: string): Transport {
  return {
    eventsMax: 1,
    send: async (events) => events.map(() => ({ kind: "deferred", reason })),
    close: async () => {},
  };
}

/** Each record's key is its id, by which a consumer can drop a repeat. */
export function topicSubscription({ appender, partition, settings }: Desk, topic: SiemTopic): Subscription {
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
