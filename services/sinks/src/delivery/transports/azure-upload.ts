/**
 * Uploads records with Azure's Logs Ingestion client. This is the only file that imports Azure's packages, so that they
 * load only when a Sentinel sink first sends.
 */

import { createHttpHeaders, type HttpClient } from "@azure/core-rest-pipeline";
import { LogsIngestionClient } from "@azure/monitor-ingestion";
import type { SettingsOf } from "@headgate/audit";
import type { Http, Reply } from "./http.ts";

export type Upload = {
  readonly settings: SettingsOf<"sentinel">;
  readonly token: string;
  readonly stream: string;
  /** The records must fit in one request. */
  readonly records: Record<string, unknown>[];
};

/** Azure's client builds the request and our HTTP client sends it, so that the limits of every sink apply. */
export async function upload(
  http: Http,
  { settings, token, stream, records }: Upload,
  signal: AbortSignal,
): Promise<Reply> {
  const replies: Promise<Reply>[] = [];
  const httpClient: HttpClient = {
    async sendRequest(request) {
      const { url, headers, body } = request;
      if (!(body instanceof Uint8Array)) throw new Error("the ingestion client gave no compressed body");
      // Azure's client sets the length before it compresses, and accepts encodings that only its own HTTP client
      // decodes.
      for (const name of ["content-length", "accept-encoding"]) headers.delete(name);
      const reply = http.send({ url: new URL(url), headers: headers.toJSON(), body }, signal);
      replies.push(reply);
      // Return no headers, so that Azure's client has no redirect or challenge to follow.
      return { request, status: (await reply).status, headers: createHttpHeaders() };
    },
  };
  const credential = { getToken: async () => ({ token, expiresOnTimestamp: Number.MAX_SAFE_INTEGER }) };
  const options = { httpClient, audience: settings.audience, retryOptions: { maxRetries: 0 } };
  const client = new LogsIngestionClient(settings.url.replace(/\/$/, ""), credential, options);

  let fault: unknown;
  await client.upload(settings.rule_id, stream, records, { onError: ({ cause }) => (fault = cause) }).catch(() => {});
  const [reply, ...others] = replies;
  if (!reply || others.length > 0)
    throw fault ?? new Error(`the ingestion client made ${replies.length} calls for one`);
  return reply;
}
