/** The commands' HTTP client. It finds the server and the key, sends requests and turns refusals into clear errors. */

import { presentVariables } from "@headgate/common/environment";
import { Failure, messageOf } from "@headgate/common/errors";
import { parseOrNothing } from "@headgate/common/json";
import { z } from "zod";

export const FLOW_CONTROL = "/v1/tenant/me/flow-control";
const TIMEOUT_MS = 30_000;

/** A request that failed. `status` is null if no response came, or only a part of one. */
export class RequestFailure extends Failure {
  readonly status: number | null;

  constructor(status: number | null, message: string, details: readonly string[] = []) {
    super(message, details);
    this.status = status;
  }
}

const Problem = z
  .object({ loc: z.array(z.unknown()), msg: z.string() })
  .transform(({ loc, msg }) => `${loc.slice(1).join(".") || loc[0]}: ${msg}`);

const Refusal = z.object({
  detail: z.union([
    z.string().transform((text) => new Failure(text)),
    z.array(Problem).transform((problems) => new Failure("the server refused the request", problems)),
    z
      .object({ message: z.string(), errors: z.array(z.string()) })
      .transform(({ message, errors }) => new Failure(message, errors)),
  ]),
});

/** A server and a key. `keyName` says where the key came from, for messages. */
export type Target = { readonly url: string; readonly key: string; readonly keyName: string };

/**
 * Calls the server that HEADGATE_URL and HEADGATE_KEY name, and parses its response. The schema needs to describe only
 * what the caller reads.
 */
export async function request<T>(answer: z.ZodType<T>, method: string, path: string, body?: unknown): Promise<T> {
  return (await exchange(readTarget(), answer, method, path, body)).answer;
}

/** Calls a given server. It also returns the response's text, in which long integers are not rounded. */
export async function exchange<Answer>(
  target: Target,
  answer: z.ZodType<Answer>,
  method: string,
  path: string,
  body?: unknown,
): Promise<{ answer: Answer; text: string }> {
  const json = body === undefined ? undefined : JSON.stringify(body);
  const response = await send(target, path, { method, body: json, signal: AbortSignal.timeout(TIMEOUT_MS) });
  const text = await response.text().catch(() => {
    throw brokenOff(target);
  });
  const parsed = answer.safeParse(parseOrNothing(text));
  if (response.ok && parsed.success) return { answer: parsed.data, text };
  throw refusalIn(target, `${method} ${path}`, response, text);
}

/** Streams a response that may take any time to arrive. It throws if the server breaks off. */
export async function download(
  path: string,
  contentType: string,
  signal?: AbortSignal,
): Promise<AsyncIterable<Uint8Array>> {
  const target = readTarget();
  const response = await send(target, path, { method: "GET", signal });
  const { ok, body, headers } = response;
  if (!ok || !body || !headers.get("content-type")?.startsWith(contentType)) {
    throw refusalIn(target, `GET ${path}`, response, await response.text().catch(() => ""));
  }
  return (async function* () {
    try {
      yield* body;
    } catch {
      throw brokenOff(target);
    }
  })();
}

function brokenOff({ url }: Target): Error {
  return new RequestFailure(null, `${url} broke off before the end. Try again.`);
}

function send({ url, key }: Target, path: string, init: RequestInit): Promise<Response> {
  const headers = { "x-api-key": key, "content-type": "application/json" };
  // Redirects are not followed, so that the key goes only to that URL.
  return fetch(url + path, { ...init, headers, redirect: "manual" }).catch((error: Error) => {
    throw new RequestFailure(null, `no Headgate answers at ${url}: ${messageOf(error.cause ?? error)}`, [
      "Start one with `headgate serve`, or set HEADGATE_URL.",
    ]);
  });
}

function refusalIn({ url, keyName }: Target, asked: string, { ok, status }: Response, text: string): Error {
  const refusal = Refusal.safeParse(parseOrNothing(text)).data?.detail;
  if (refusal && status === 401)
    return new RequestFailure(status, refusal.message, [`Set ${keyName} to a key of ${url}.`]);
  if (refusal && !ok) return new RequestFailure(status, refusal.message, refusal.details);
  return new RequestFailure(status, `${url} answered ${asked} with status ${status}, and not as Headgate would`);
}

/**
 * Reads the server and the key from flags or the environment. Bad ones are refused here, because fetch's own errors
 * quote the secret.
 */
export function readTarget(flags: { readonly baseUrl?: string; readonly apiKey?: string } = {}): Target {
  const { HEADGATE_KEY } = presentVariables(process.env);
  const [keyName, key] = flags.apiKey === undefined ? ["HEADGATE_KEY", HEADGATE_KEY] : ["--api-key", flags.apiKey];
  if (!key) throw new Error(`set ${keyName} to an API key: \`headgate serve\` prints the first ones`);
  if (!/^[\x21-\x7e]+$/.test(key)) throw new Error(`${keyName} is not an API key: it has a space, or is not ASCII`);
  return { url: readServerUrl(flags.baseUrl), key, keyName };
}

export function readServerUrl(baseUrl?: string): string {
  const { HEADGATE_URL = "http://127.0.0.1:8787" } = presentVariables(process.env);
  const [urlName, url] = baseUrl === undefined ? ["HEADGATE_URL", HEADGATE_URL] : ["--base-url", baseUrl];
  if (!/^https?:\/\/[^@?#]+$/i.test(url) || !URL.canParse(url)) {
    throw new Error(`${urlName} must be like http://127.0.0.1:8787, with no user name and no query`);
  }
  return url.replace(/\/+$/, "");
}

/** The schema for a request whose response does not matter. */
export const anything = z.looseObject({});

/** Encodes an id as one segment of a URL's path. */
export function segment(id: string): string {
  // URL parsing would resolve these away, encoded or not, and send the request to another route.
  if (/^\.{0,2}$/.test(id)) throw new Error(`'${id}' cannot be used as an id in a URL`);
  return encodeURIComponent(id);
}

/** Like `readTarget`, but inside `headgate run` the run token is used in place of a key. */
export function readOwnTarget(): Target {
  const { HEADGATE_CAPABILITY } = presentVariables(process.env);
  return HEADGATE_CAPABILITY
    ? { ...readTarget({ apiKey: HEADGATE_CAPABILITY }), keyName: "HEADGATE_CAPABILITY" }
    : readTarget();
}

export function commaList(text: string): string[] {
  return text.split(",").map((item) => item.trim());
}
