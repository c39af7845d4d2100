import type { SettingsOf } from "@headgate/audit";
import { asimOf } from "../formats/index.ts";
import { type Answer, inBatches } from "./batches.ts";
import { withoutSecrets } from "./discretion.ts";
import { signIn, type Token } from "./entra.ts";
import { DELIVERED, deferred } from "./fates.ts";
import { openHttp, reasonIn } from "./http.ts";
import { inParts } from "./parts.ts";
import type { Fate, Surroundings, Transport } from "./port.ts";

type AsimRecord = Record<string, unknown>;

const EVENTS_MAX = 1000;
/** Under the 1,000,000 at which the client would split a call itself, so that each call has one outcome. */
const REQUEST_BYTES_MAX = 950_000;

const streamOf = (record: AsimRecord): string => `Custom-Headgate${record.EventSchema}`;
const bytesOf = (record: AsimRecord): number => Buffer.byteLength(JSON.stringify(record)) + 1;

export function openSentinel(settings: SettingsOf<"sentinel">, surroundings: Surroundings): Transport {
  const http = openHttp(surroundings, settings.ca);
  let held: Token | undefined;

  async function post(stream: string, token: Token, records: AsimRecord[], signal: AbortSignal): Promise<Answer> {
    const { upload } = await import("./azure-upload.ts");
    const reply = await upload(http, { settings, token: token.text, stream, records }, signal);
    if (reply.status === 204) return { kind: "judged", fates: records.map(() => DELIVERED) };
    if (reply.status === 401) held = undefined;
    const reason = withoutSecrets(reasonIn(reply), [token.text]);
    // The service judges no single record: its 400s concern the rule or the stream.
    return reply.status === 413 ? { kind: "refused", reason } : deferred(reason, reply.afterMs);
  }

  async function send(records: readonly AsimRecord[], signal: AbortSignal): Promise<Fate[]> {
    const token = held && Date.now() < held.renewAtMs ? held : await signIn(http, settings, signal);
    if (token.kind === "deferred") return records.map(() => token);
    held = token;

    const fateOf = new Map<AsimRecord, Fate | undefined>();
    const sendStream = async (stream: string) => {
      const own = records.filter((record) => streamOf(record) === stream);
      const postOwn = (batch: readonly AsimRecord[]) => post(stream, token, [...batch], signal);
      const fates = await inBatches({ bytesMax: REQUEST_BYTES_MAX, bytesOf, post: postOwn })(own, signal);
      for (const [place, record] of own.entries()) fateOf.set(record, fates[place]);
    };
    await Promise.all([...new Set(records.map(streamOf))].map(sendStream));
    return records.flatMap((record) => fateOf.get(record) ?? []);
  }

  return {
    eventsMax: EVENTS_MAX,
    send: inParts((event) => asimOf(event, surroundings), send),
    close: http.close,
  };
}
