import type { FastifyInstance, FastifyRequest } from "fastify";
import { Piscina } from "piscina";
import type { Front } from "../parts.ts";
import { Refusal } from "../refusal.ts";
import readBody, { type ArgumentTexts, type BodyReading, type BodyTask } from "./body-reading.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** A member of the body that the route reads from `request.verbatim`, and so may hold any valid JSON. */
    verbatim?: string;
  }
  interface FastifyRequest {
    verbatim: string | null;
    argumentTexts: ArgumentTexts | null;
  }
}

const JSON_TYPE = "application/json";
/** Parsing more than this would hold up other requests for milliseconds. */
const LARGE_BYTES = 256 * 1024;
const WORKER_IDLE_MS = 30_000;

/** Every body is JSON, whatever its Content-Type says: `curl -d` names another type, and some clients name one for none. */
export function readBodiesAsJson(app: FastifyInstance, { settings, logger }: Front): void {
  const worker = new Piscina<BodyTask, BodyReading>({
    filename: settings.bodyWorkerFile,
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: WORKER_IDLE_MS,
  });
  // With no listener, a thread that fails between bodies would end the process.
  worker.on("error", (err) => logger.error({ err }, "the thread that reads large bodies failed"));
  app.addHook("onClose", () => worker.destroy());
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
    const task = { bytes, verbatim: request.routeOptions.config.verbatim };
    // A body that is needed as values would cost as much to bring back from the worker as to parse here.
    const reading = task.verbatim !== undefined && bytes.length > LARGE_BYTES ? await worker.run(task) : readBody(task);
    if (reading.kind === "refused") throw new Refusal(reading.status, reading.detail);
    request.verbatim = reading.verbatim;
    request.argumentTexts = reading.argumentTexts;
    return reading.body;
  });
}
