import { SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { z } from "zod";

/** What went wrong with an upstream, in our own words: its words are unrecorded data, and may quote its credentials. */
export class UpstreamFailure extends Error {
  readonly httpStatus: number | undefined;

  constructor(route: string, what: string, httpStatus?: number) {
    super(`The upstream of route '${route}' ${what}`);
    this.httpStatus = httpStatus;
  }
}

export function failureOf(route: string, error: unknown): UpstreamFailure {
  if (error instanceof UpstreamFailure) return error;
  const cause = causesOf(error);
  const known = cause.find((each) => each instanceof UpstreamFailure);
  if (known) return known;
  const http = cause.find((each) => each instanceof SdkHttpError);
  if (http) return new UpstreamFailure(route, `answered with HTTP status ${http.status}`, http.status);
  return new UpstreamFailure(route, describe(cause));
}

function causesOf(error: unknown): unknown[] {
  if (!(error instanceof Error)) return [];
  const inner =
    error instanceof SdkError ? z.object({ cause: z.unknown() }).safeParse(error.data).data?.cause : undefined;
  return [error, ...causesOf(error.cause ?? inner)];
}

function describe(causes: readonly unknown[]): string {
  const codes = causes.map((cause) => z.object({ code: z.string() }).safeParse(cause).data?.code);
  const system = codes.find(
    (code) => code && /^(E[A-Z_]+|UND_ERR_\w+|\w*CERT\w*)$/.test(code) && code !== SdkErrorCode.EraNegotiationFailed,
  );
  if (system) return `could not be reached (${system})`;
  if (codes.includes(SdkErrorCode.RequestTimeout)) return "did not answer in time";
  const isClosed = codes.includes(SdkErrorCode.ConnectionClosed) || codes.includes(SdkErrorCode.NotConnected);
  return isClosed ? "closed the connection" : "sent something that is not valid MCP";
}
