/** Parses request bodies as JSON. Large ones are parsed on a worker thread. */

import { NO_TENANT } from "@headgate/event-store";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Front } from "../front.ts";
import { Refusal } from "../refusal.ts";
import { type ArgumentTexts, readBody } from "./body-reading.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** A member of the body that the route reads as text from `request.verbatim`. It may be any valid JSON. */
    verbatim?: string;
    /** The members of the body that the route reads through `argumentsIn`, so long ones are not parsed on this thread. */
    argumentFields?: readonly string[];
  }
  interface FastifyRequest {
    verbatim: string | null;
    argumentTexts: ArgumentTexts | null;
  }
}

const JSON_TYPE = "application/json";
/** Parsing more than this would block other requests for milliseconds. */
const LARGE_BYTES = 256 * 1024;

/**
 * Reads every body as JSON, whatever its Content-Type says. `curl -d` names another type, and some clients name a type
 * when they send no body.
 */
export function readBodiesAsJson(app: FastifyInstance, { threads }: Pick<Front, "threads">): void {
  app.decorateRequest("verbatim", null).decorateRequest("argumentTexts", null);
  app.addHook("preParsing", (request, _reply, payload, done) => {
    request.raw.headers["content-type"] = JSON_TYPE;
    done(null, payload);
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<Buffer>(JSON_TYPE, { parseAs: "buffer" }, async (request: FastifyRequest, bytes: Buffer) => {
    if (bytes.length === 0) return undefined;
    if (!/^(identity)?$/i.test(request.headers["content-encoding"] ?? "")) {
      throw new Refusal(415, "Content-Encoding is not supported: send the body uncompressed");
    }
    const { verbatim, argumentFields = [] } = request.routeOptions.config;
    const task = { bytes, verbatim, argumentFields };
    // A route that needs no key has no sender.
    const load = { tenant: request.sender?.tenant ?? NO_TENANT, bytes: bytes.length };
    const reading = bytes.length > LARGE_BYTES ? await threads.run("readLargeBody", task, load) : readBody(task);
    if (reading.kind === "refused") throw new Refusal(reading.status, reading.detail);
    request.verbatim = reading.verbatim;
    request.argumentTexts = reading.argumentTexts;
    return reading.body ?? JSON.parse(reading.json);
  });
}
