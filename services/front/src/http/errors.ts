/** Turns validation problems, refusals and unexpected errors into responses. */

import type { FastifyError, FastifyReply, FastifyRequest, FastifySchemaCompiler } from "fastify";
import type { z } from "zod";
import type { Front } from "../front.ts";
import { BadAgentToken, BadRunToken, type Problem, Refusal } from "../refusal.ts";

const PROBLEMS_SHOWN_MAX = 50;
const PLACES: Readonly<Record<string, string>> = { querystring: "query", params: "path" };

/** Parses a part of a request with its route's schema, and reports problems as `{loc, msg, type}`, as FastAPI does. */
export const validatorCompiler: FastifySchemaCompiler<z.ZodType> = ({ schema, httpPart = "body" }) => {
  return (input) => {
    // Fastify gives null for no body.
    const result = schema.safeParse(input ?? undefined, {
      error: (issue) => (issue.input === undefined ? "required" : undefined),
    });
    if (result.success) return { value: result.data };
    const problems = result.error.issues.slice(0, PROBLEMS_SHOWN_MAX).map(
      ({ path, message, code }): Problem => ({
        loc: [PLACES[httpPart] ?? httpPart, ...path],
        msg: message,
        type: code,
      }),
    );
    return { error: new Refusal(httpPart === "params" ? 400 : 422, problems) };
  };
};

/** Gives the error handler for routes that have none of their own. */
export function errorHandler(front: Front) {
  return (error: FastifyError | Refusal, request: FastifyRequest, reply: FastifyReply): void => {
    const status = error.statusCode ?? 500;
    const detail = logAndDescribe(front, error, request, reply);
    if (status === 429 || status === 503) reply.header("retry-after", "1");
    if (error instanceof BadRunToken)
      reply.headers({ "www-authenticate": 'Bearer error="invalid_token"', "cache-control": "no-store" });
    void reply.code(status).send({ error: errorFieldOf(error, detail, request), detail });
  };
}

/**
 * Logs and counts an error as the default handler does, and gives its detail as one line. It is for a route that
 * renders its own errors.
 */
export function reportError(
  front: Front,
  error: FastifyError | Refusal,
  request: FastifyRequest,
  reply: FastifyReply,
): string {
  const detail = logAndDescribe(front, error, request, reply);
  if (!Array.isArray(detail)) return typeof detail === "string" ? detail : JSON.stringify(detail);
  return detail.map(({ loc, msg }: Problem) => `${loc.join(".")}: ${msg}`).join("; ");
}

function logAndDescribe(
  { logger, metrics }: Front,
  error: FastifyError | Refusal,
  request: FastifyRequest,
  reply: FastifyReply,
): string | object {
  const status = error.statusCode ?? 500;
  // Fastify would close the connection on a body that it has not read, and a client that is still sending would
  // see a broken pipe in place of the answer. Node discards the rest, for no longer than the request timeout.
  if (!request.raw.complete && reply.raw.shouldKeepAlive) reply.removeHeader("connection");
  if (status === 500) {
    logger.error({ err: error, method: request.method, route: request.routeOptions.url }, "a request failed");
    metrics.internalErrors.inc();
  }
  return detailOf(error, status, request);
}

/** The short `error` field of a response. Clients of the mandate routes, which are under /api/, look for it. */
function errorFieldOf(error: Error, detail: string | object, request: FastifyRequest): string | undefined {
  if (error instanceof BadAgentToken) return "invalid_agent_token";
  if (error instanceof BadRunToken) return "invalid_token";
  if (!request.url.startsWith("/api/")) return undefined;
  return typeof detail === "string" ? detail : "The request is not valid";
}

function detailOf(error: FastifyError | Refusal, status: number, request: FastifyRequest): string | object {
  if (error instanceof Refusal) return error.detail;
  if (status === 413) return `The body is larger than ${request.routeOptions.bodyLimit} bytes`;
  return status === 500 ? "An internal error occurred, and the server has logged it" : error.message;
}
