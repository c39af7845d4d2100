/** Watches request bodies while they arrive, so that a slow or large upload cannot use up the front's permits. */

import { type Readable, Transform } from "node:stream";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Front } from "../front.ts";
import { limits } from "../limits.ts";
import { Refusal } from "../refusal.ts";
import { revocationOf } from "./authorization.ts";

const CHECK_INTERVAL_MS = 250;
/** Time is counted in checks, so that a pause of this process is not blamed on the client. */
const SLOW_CHECKS_MAX = limits.uploadStepMs / CHECK_INTERVAL_MS;
const CLIENT_LEFT = "The connection closed before the body was read";
const TOO_SLOW = `The body arrived too slowly: less than ${limits.uploadStepBytes} bytes in ${limits.uploadStepMs / 1000} seconds`;

/** Counts the bytes of each body as they arrive, and ends an upload that stalls or whose credential is revoked. */
export function meterUploads(app: FastifyInstance, front: Front): void {
  const checks = new Set<() => void>();
  const timer = setInterval(() => {
    for (const check of checks) check();
  }, CHECK_INTERVAL_MS).unref();
  app.addHook("onClose", async () => clearInterval(timer));

  function metered(request: FastifyRequest, reply: FastifyReply, payload: Readable): Readable {
    let [bytes, bytesAtLastStep, slowChecks] = [0, 0, 0];
    const meter = new Transform({
      transform(chunk: Buffer, _encoding, next) {
        const counted = countedOf(bytes + chunk.length) - countedOf(bytes);
        bytes += chunk.length;
        next(counted > 0 ? request.permit?.countBytes(counted) : null, chunk);
      },
    });
    const check = (): void => {
      slowChecks += 1;
      if (bytes - bytesAtLastStep >= limits.uploadStepBytes) [bytesAtLastStep, slowChecks] = [bytes, 0];
      const refusal = revocationOf(front, request) ?? (slowChecks > SLOW_CHECKS_MAX && new Refusal(408, TOO_SLOW));
      if (!refusal) return;
      reply.raw.shouldKeepAlive = false;
      meter.destroy(refusal);
    };
    checks.add(check);
    payload.on("end", () => checks.delete(check)).on("error", (error) => meter.destroy(error));
    // `pipeline` would close the connection, and the client would not get its answer. The rest is discarded instead.
    meter.on("error", () => {
      checks.delete(check);
      payload.unpipe(meter).resume();
    });
    reply.raw.once("close", () => payload.readableEnded || meter.destroy(new Refusal(400, CLIENT_LEFT)));
    return payload.pipe(meter);
  }

  app.addHook("preParsing", (request, reply, payload, done) => {
    // The client left while its key was being checked. Fastify would wait for ever, and the permit would stay taken.
    if (payload.destroyed) return done(new Refusal(400, CLIENT_LEFT));
    if (request.method === "GET" || request.method === "HEAD") return done(null, payload);
    if (!request.raw.complete) return done(null, metered(request, reply, payload));
    // Most bodies arrive with their headers, and need no watching.
    const counted = countedOf(payload.readableLength);
    done((counted > 0 && request.permit?.countBytes(counted)) || null, payload);
  });
}

/** The start of each body is free, so that a small request is never refused for the bytes of large ones. */
function countedOf(bytes: number): number {
  return Math.max(0, bytes - limits.uncountedBodyBytes);
}
