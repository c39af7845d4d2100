import { z } from "zod";
import { presentVariables } from "./environment.ts";
import { messageOf } from "./failure.ts";

export const FLOW_CONTROL = "/v1/tenant/me/flow-control";
const TIMEOUT_MS = 30_000;

const Refusal = z.object({
  detail: z.union([
    z.string().transform((text) => [text]),
    z.array(
      z.object({ loc: z.array(z.unknown()), msg: z.string() }).transform(({ loc, msg }) => `${loc.at(-1)}: ${msg}`),
    ),
    z
      .object({ message: z.string(), errors: z.array(z.string()) })
      .transform(({ message, errors }) => [message, ...errors]),
  ]),
});

/** Calls the server that HEADGATE_URL and HEADGATE_KEY name. `answer` needs to describe only what the caller reads. */
export async function request<Answer>(
  answer: z.ZodType<Answer>,
  method: string,
  path: string,
  body?: unknown,
): Promise<Answer> {
  const { HEADGATE_URL: url = "http://127.0.0.1:8787", HEADGATE_KEY: key } = presentVariables(process.env);
  if (!key) throw new Error("set HEADGATE_KEY to an API key, and HEADGATE_URL unless the server is the default one");
  if (!/^https?:\/\//i.test(url)) throw new Error(`HEADGATE_URL must start with http:// or https://, and is ${url}`);
  const response = await fetch(url.replace(/\/+$/, "") + path, {
    method,
    headers: { "x-api-key": key, "content-type": "application/json" },
    body: body === undefined ? undefined : JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
    redirect: "error",
  }).catch((error: Error) => {
    throw new Error(`no Headgate answers at ${url}: ${messageOf(error.cause ?? error)}`);
  });
  const json: unknown = await response.json().catch(() => undefined);
  const refusal = Refusal.safeParse(json);
  if (!response.ok && refusal.success) throw new Error(refusal.data.detail.join("\n  "));
  const parsed = answer.safeParse(json);
  if (response.ok && parsed.success) return parsed.data;
  throw new Error(`${url} answered ${method} ${path} with status ${response.status}, and not as Headgate would`);
}

/** For a request whose answer does not matter. */
export const anything = z.looseObject({});

export function segment(id: string): string {
  // URL parsing would resolve these away, encoded or not, and send the request to another route.
  if (/^\.{0,2}$/.test(id)) throw new Error(`'${id}' cannot be used as an id in a URL`);
  return encodeURIComponent(id);
}
