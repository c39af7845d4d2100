/** The one file that imports Azure's packages, so that they load only when a Sentinel sink first sends. */
import { createHttpHeaders, type HttpClient } from "@azure/core-rest-pipeline";
import { LogsIngestionClient } from "@azure/monitor-ingestion";
import type { SettingsOf } from "@headgate/audit";
import type { Http, Reply } from "./http.ts";

export type Upload = {
  readonly settings: SettingsOf<"sentinel">;
  readonly token: string;
  readonly stream: string;
  /** Few enough for one call. */
  readonly records: Record<string, unknown>[];
};

/** The official client makes the request, and ours carries it, with the limits that hold for every sink. */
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
      // The client counts the length before it compresses, and asks for encodings that only its own carrier reads.
      for (const name of ["content-length", "accept-encoding"]) headers.delete(name);
      const reply = http.send({ url: new URL(url), headers: headers.toJSON(), body }, signal);
      replies.push(reply);
      // With no headers it has no redirect and no challenge to follow.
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
