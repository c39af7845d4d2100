/** Builds the HTTP server, with the steps that every request goes through before its route sees it. */
import { setImmediate as nextTurn } from "node:timers/promises";
import { NO_TENANT } from "@headgate/event-store";
import Fastify, { type FastifyInstance } from "fastify";
import type { Front } from "../front.ts";
import { limits } from "../limits.ts";
import { Refusal } from "../refusal.ts";
import { createAuthenticator } from "./authentication.ts";
import { authorize, confirmSignIn } from "./authorization.ts";
import { readBodiesAsJson } from "./body.ts";
import { consoleRoutes } from "./console.ts";
import { errorHandler, validatorCompiler } from "./errors.ts";
import { FailedAttempts } from "./failed-attempts.ts";
import { healthRoutes } from "./health.ts";
import { refuseMisspellings } from "./misspellings.ts";
import { describeRoutes } from "./openapi.ts";
import { createAdmission } from "./overload.ts";
import { RefusalThrottle } from "./response-delays.ts";
import type { Api } from "./schemas.ts";
import { meterUploads } from "./uploads.ts";

/** A function that adds one feature's routes to the server. */
export type Routes = (api: Api, front: Front) => void;

/** Builds the server with these routes. `started` resolves once the first tenant's keys are in the log. */
export async function buildServer(
  front: Front,
  routes: readonly Routes[],
  started: Promise<unknown>,
): Promise<FastifyInstance> {
  const onError = errorHandler(front);
  const app = Fastify({
    bodyLimit: limits.bodyBytesMax,
    requestTimeout: limits.requestTimeoutMs,
    // Node looks for requests that are past that time only so often, and by default every 30 seconds.
    http: { connectionsCheckingInterval: limits.uploadStepMs },
    // As long as Node lets a request line be, so that an id that is too long meets its route's own error.
    routerOptions: { maxParamLength: 16 * 1024, ignoreTrailingSlash: true },
    frameworkErrors: onError,
  });
  app.setErrorHandler(onError);
  app.setValidatorCompiler(validatorCompiler);
  // Response schemas type the handlers and document the API. Checking each response against one would only cost time.
  app.setSerializerCompiler(() => JSON.stringify);
  meterUploads(app, front);
  readBodiesAsJson(app, front);
  guardRoutes(app, front, started);
  refuseMisspellings(app);

  await describeRoutes(app, front.settings.version);
  for (const addRoutes of routes) addRoutes(app, front);
  healthRoutes(app, front, started);
  await consoleRoutes(app, front);
  return app;
}

function guardRoutes(app: FastifyInstance, front: Front, started: Promise<unknown>): void {
  const authenticate = createAuthenticator(app, front, started);
  const admit = createAdmission(app, front);

  // This runs before the body is read, so none is read for a caller who has shown no key.
  app.addHook("onRequest", async (request, reply) => {
    await joinBatch();
    if (request.is404) throw new Refusal(404, `No route for ${request.method} at this path. /openapi.json lists them.`);
    if (request.routeOptions.config.access === "public") return;
    await authenticate(request);
    if (request.ticket) reply.header("cache-control", "no-store");
    // Authorisation may wait for the log, and a request that waits must count towards the limits.
    admit(request);
    await authorize(front, request);
  });

  app.addHook("preHandler", (request, _reply, done) => {
    if (request.ticket && request.body !== undefined) confirmSignIn(front, request).then(() => done(), done);
    else done(request.permit?.countRequest() ?? undefined);
  });

  const refusals = new RefusalThrottle();
  const failures = new FailedAttempts(front);
  app.addHook("onSend", (request, reply, _payload, done) => {
    // The permit is not released when the connection closes, since a request whose client has gone is still work.
    request.permit?.release();
    // Claude Code's hooks answer a refusal with 200, and put its status in this header.
    const status = reply.getHeader("x-headgate-status") ?? reply.statusCode;
    const tenant = request.sender?.tenant ?? NO_TENANT;
    const isWrongOperatorKey = status === 403 && request.routeOptions.config.access === "operator";
    if (status === 429) refusals.respond(tenant, request.socket, done);
    else if (status === 401 || isWrongOperatorKey) failures.respond(request, tenant === NO_TENANT, done);
    else done();
  });
}

let batch: Promise<void> | null = null;

/**
 * Resolves at the same moment for all the requests that arrive in one turn of the event loop. They then take each step
 * together, while its code is in the processor's cache. One at a time, each would run through more code than fits
 * there, which costs half as much again. Their events would have waited for the end of this turn anyway.
 */
function joinBatch(): Promise<void> {
  batch ??= nextTurn().then(() => {
    batch = null;
  });
  return batch;
}
