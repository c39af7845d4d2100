/**
 * The transport for Microsoft Sentinel. It sends ASIM records to the Logs Ingestion API, with one stream for each
 * schema.
 */

import type { SettingsOf } from "@headgate/audit";
import { z } from "zod";
import { asimOf } from "../formats/index.ts";
import { type BatchResult, sendInBatches, sendInParts } from "./batches.ts";
import { describeReply, type Http, joinUrl, openHttp, parseReply, succeeded } from "./http.ts";
import { redactSecrets } from "./redaction.ts";
import {
  DELIVERED,
  type Deferred,
  type DeliveryResult,
  deferred,
  type ServerInfo,
  type Transport,
} from "./transport.ts";

type AsimRecord = Record<string, unknown>;
type Token = { readonly kind: "token"; readonly text: string; readonly renewAtMs: number };

const grant = z.object({ access_token: z.string().regex(/^[\x21-\x7e]+$/), expires_in: z.coerce.number().positive() });
const refusal = z.object({ error_description: z.string() });

const EVENTS_MAX = 1000;
/**
 * This is below the 1,000,000 bytes at which Azure's client would split an upload itself, so each upload has one
 * outcome.
 */
const REQUEST_BYTES_MAX = 950_000;

const streamOf = (record: AsimRecord): string => `Custom-Headgate${record.EventSchema}`;
const bytesOf = (record: AsimRecord): number => Buffer.byteLength(JSON.stringify(record)) + 1;

export function openSentinel(settings: SettingsOf<"sentinel">, server: ServerInfo): Transport {
  const http = openHttp(server, settings.ca);
  let cachedToken: Token | undefined;

  async function post(stream: string, token: Token, records: AsimRecord[], signal: AbortSignal): Promise<BatchResult> {
    const { upload } = await import("./azure-upload.ts");
    const reply = await upload(http, { settings, token: token.text, stream, records }, signal);
    if (reply.status === 204) return { kind: "processed", results: records.map(() => DELIVERED) };
    if (reply.status === 401) cachedToken = undefined;
    const reason = redactSecrets(describeReply(reply), [token.text]);
    // The service never rejects a single record. Its 400s concern the rule or the stream.
    return reply.status === 413 ? { kind: "refused", reason } : deferred(reason, reply.afterMs);
  }

  async function send(records: readonly AsimRecord[], signal: AbortSignal): Promise<DeliveryResult[]> {
    const token =
      cachedToken && Date.now() < cachedToken.renewAtMs ? cachedToken : await signIn(http, settings, signal);
    if (token.kind === "deferred") return records.map(() => token);
    cachedToken = token;

    const resultOf = new Map<AsimRecord, DeliveryResult | undefined>();
    const sendStream = async (stream: string) => {
      const own = records.filter((record) => streamOf(record) === stream);
      const postOwn = (batch: readonly AsimRecord[]) => post(stream, token, [...batch], signal);
      const results = await sendInBatches({ bytesMax: REQUEST_BYTES_MAX, bytesOf, post: postOwn })(own, signal);
      for (const [index, record] of own.entries()) resultOf.set(record, results[index]);
    };
    await Promise.all([...new Set(records.map(streamOf))].map(sendStream));
    return records.flatMap((record) => resultOf.get(record) ?? []);
  }

  return {
    eventsMax: EVENTS_MAX,
    send: sendInParts((event) => asimOf(event, server), send),
    close: http.close,
  };
}

/**
 * Gets an access token from Microsoft Entra, which is due for renewal halfway through its lifetime. This implements the
 * client-credentials grant itself, because @azure/identity would also contact hosts that the operator has not allowed.
 */
async function signIn(http: Http, settings: SettingsOf<"sentinel">, signal: AbortSignal): Promise<Token | Deferred> {
  const { authority_url, entra_tenant_id, client_id, client_secret, audience } = settings;
  const form = { grant_type: "client_credentials", client_id, client_secret, scope: `${audience}/.default` };
  const url = joinUrl(authority_url, `${entra_tenant_id}/oauth2/v2.0/token`);
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const reply = await http.send({ url, headers, body: new URLSearchParams(form).toString() }, signal);
  if (!succeeded(reply)) {
    const text = parseReply(reply, refusal)?.error_description ?? reply.text;
    return deferred(`sign-in: ${describeReply({ ...reply, text })}`, reply.afterMs);
  }
  const granted = parseReply(reply, grant);
  // The reply is not quoted, because it may contain a token in an unknown form.
  if (!granted) return deferred(`sign-in: HTTP ${reply.status}, but with no token`);
  return { kind: "token", text: granted.access_token, renewAtMs: Date.now() + (granted.expires_in * 1000) / 2 };
}
