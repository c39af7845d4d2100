/** Describes what went wrong with an upstream, without quoting anything that the upstream sent. */

import { LINK_LOCAL_NOT_NAMED } from "@headgate/common/allowed-hosts";
import { LinkLocalError } from "@headgate/common/connections";
import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { z } from "zod";
import { gatewayLimits } from "../../limits.ts";

// Each of these completes a sentence that begins "The upstream of route X".
export const NOT_MCP = "sent something that is not valid MCP";
export const TOO_LARGE = `sent a message of more than ${gatewayLimits.resultBytesMax} bytes`;
export const CLOSED = "closed the connection";
export const DISCONNECTED = "was disconnected by the gateway";

/**
 * The code of the error that we make up when a response ends early. No server uses it: JSON-RPC reserves it, and MCP
 * has not given it a meaning.
 */
export const STREAM_BROKEN = -32_767;

/** True for an upstream's own JSON-RPC error. */
export function isUpstreamError(error: unknown): error is ProtocolError {
  return error instanceof ProtocolError && error.code !== STREAM_BROKEN;
}

/**
 * What went wrong with an upstream, in our own words. The upstream's words are unrecorded data, and may quote its
 * credentials.
 */
export class UpstreamFailure extends Error {
  readonly what: string;
  readonly httpStatus: number | undefined;

  constructor(route: string, what: string, httpStatus?: number) {
    super(`The upstream of route '${route}' ${what}`);
    this.what = what;
    this.httpStatus = httpStatus;
  }
}

/** Converts any error from the SDK or the network into an UpstreamFailure. */
export function toUpstreamFailure(route: string, error: unknown): UpstreamFailure {
  if (error instanceof UpstreamFailure) return error;
  if (error instanceof ProtocolError && error.code === STREAM_BROKEN) return new UpstreamFailure(route, CLOSED);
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
  if (causes.some((cause) => cause instanceof LinkLocalError)) return `leads to ${LINK_LOCAL_NOT_NAMED}`;
  const codes = causes.map((cause) => z.object({ code: z.string() }).safeParse(cause).data?.code);
  const system = codes.find(
    (code) => code && /^(E[A-Z_]+|UND_ERR_\w+|\w*CERT\w*)$/.test(code) && code !== SdkErrorCode.EraNegotiationFailed,
  );
  if (system === "UND_ERR_SOCKET" || system === "ECONNRESET") return CLOSED;
  if (system === "UND_ERR_HEADERS_TIMEOUT" || system === "UND_ERR_BODY_TIMEOUT") return "was silent for 300 s";
  if (system === "ENOENT" || system === "EACCES") return `could not be started (${system})`;
  if (system) return `could not be reached (${system})`;
  if (codes.includes(SdkErrorCode.RequestTimeout)) return "did not answer in time";
  const isClosed = codes.includes(SdkErrorCode.ConnectionClosed) || codes.includes(SdkErrorCode.NotConnected);
  return isClosed ? CLOSED : NOT_MCP;
}
