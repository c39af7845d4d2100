/**
 * The HTTP client that transports share. It connects only to allowed hosts, and bounds the time and size of each reply.
 */

import { guardedAgent } from "@headgate/common/connections";
import { request } from "undici";
import type { z } from "zod";
import { withDeadline } from "./deadline.ts";
import { type Deferred, deferred, type ServerInfo } from "./transport.ts";

const REPLY_BYTES_MAX = 64 * 1024;
const RETRY_AFTER_MS_MAX = 60 * 60_000;

export type Request = {
  readonly method?: "POST" | "PUT";
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | Uint8Array;
  /** The most bytes of the reply that are read. */
  readonly replyBytesMax?: number;
};

/** A response. `afterMs` is the wait that its Retry-After header asks for. */
export type Reply = { readonly status: number; readonly text: string; readonly afterMs: number | undefined };

export type Http = {
  /**
   * Throws if no reply comes. A redirect is returned and not followed, because it could lead outside the allowed hosts.
   */
  send(request: Request, signal: AbortSignal): Promise<Reply>;
  close(): Promise<void>;
};

/** Opens a client. `ca` has PEM certificates to trust in place of the system's. */
export function openHttp({ version, allowedHosts }: ServerInfo, ca?: string): Http {
  const dispatcher = guardedAgent(allowedHosts, ca);
  return {
    send: ({ method = "POST", url, headers, body, replyBytesMax = REPLY_BYTES_MAX }, outer) =>
      withDeadline(outer, async (signal) => {
        const allHeaders = { "user-agent": `Headgate/${version}`, ...headers };
        const reply = await request(url, { dispatcher, method, headers: allHeaders, body, signal });
        const afterMs = retryAfterMs(reply.headers["retry-after"], Date.now());
        return { status: reply.statusCode, text: await readUpTo(reply.body, replyBytesMax), afterMs };
      }),
    close: () => dispatcher.destroy(),
  };
}

async function readUpTo(body: AsyncIterable<Buffer>, bytesMax: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes >= bytesMax) break;
  }
  return Buffer.concat(chunks).toString("utf8", 0, bytesMax);
}

/** Parses a Retry-After header into a wait of at most an hour. */
export function retryAfterMs(header: string | string[] | undefined, nowMs: number): number | undefined {
  const text = [header].flat()[0]?.trim() ?? "";
  const isSeconds = /^\d+(\.\d+)?$/.test(text);
  // Date.parse finds a date in almost anything, and reads HTTP's oldest form, which names no zone, as local time.
  if (!isSeconds && !/^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)/.test(text)) return undefined;
  const waitMs = isSeconds ? Number(text) * 1000 : Date.parse(`${text.replace(/ GMT$/, "")} GMT`) - nowMs;
  return Number.isNaN(waitMs) ? undefined : Math.min(Math.max(Math.ceil(waitMs), 0), RETRY_AFTER_MS_MAX);
}

export const succeeded = ({ status }: Reply): boolean => status >= 200 && status < 300;

/** Describes a failed reply for the tenant. */
export function describeReply({ status, text }: Reply): string {
  if (status >= 300 && status < 400) return `HTTP ${status}: redirects are not followed`;
  return text.trim() === "" ? `HTTP ${status}` : `HTTP ${status}: ${text}`;
}

export const deferredByReply = (reply: Reply): Deferred => deferred(describeReply(reply), reply.afterMs);

/** Parses a reply's JSON body, or returns undefined if it does not match the schema. */
export function parseReply<Shape>({ text }: Reply, schema: z.ZodType<Shape>): Shape | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Appends a path to a URL. The base's own path is kept, because the receiver may be behind a proxy. */
export function joinUrl(base: string, path: string): URL {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/${path}`;
  return url;
}
