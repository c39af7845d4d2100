import { type Readable, Transform } from "node:stream";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { Refusal, unprocessable } from "../refusal.ts";
import type { Room } from "./admission.ts";
import { findAmbiguity, findExcess } from "./json-outline.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** A member of the body that the route reads from `bodyText`, and so may hold any valid JSON. */
    verbatim?: string;
  }
  interface FastifyRequest {
    bodyText: string;
  }
}

const JSON_TYPE = "application/json";
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Every body is JSON, whatever its Content-Type says: `curl -d` names another type, and some clients name one for none. */
export function readBodiesAsJson(app: FastifyInstance): void {
  app.decorateRequest("bodyText", "");
  app.addHook("preParsing", (request, _reply, payload, done) => {
    // Its client left while the key was being checked. Fastify would wait for ever on it, and its room stay taken.
    if (payload.destroyed) return done(new Refusal(400, "The connection closed before the body was read"));
    const { headers } = request.raw;
    headers["content-type"] = JSON_TYPE;
    done(null, headers["transfer-encoding"] && request.room ? metered(payload, request.room) : payload);
  });
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<Buffer>(JSON_TYPE, { parseAs: "buffer" }, async (request: FastifyRequest, bytes: Buffer) =>
    bytes.length === 0 ? undefined : parse(request, bytes),
  );
}

/** A body of unknown length takes its room as it arrives. */
function metered(payload: Readable, room: Room): Readable {
  const meter = new Transform({
    transform(chunk: Buffer, _encoding, next) {
      next(room.grow(chunk.length), chunk);
    },
  });
  // Not `pipeline`, which would answer a refusal by closing the connection.
  payload.on("error", (error) => meter.destroy(error));
  meter.on("error", () => payload.unpipe(meter).resume());
  return payload.pipe(meter);
}

function parse(request: FastifyRequest, bytes: Buffer): unknown {
  if (!/^(identity)?$/i.test(request.headers["content-encoding"] ?? "")) {
    throw new Refusal(415, "Content-Encoding is not supported: send the body uncompressed");
  }
  const text = decode(bytes);
  const excess = findExcess(text);
  if (excess) throw unprocessable(excess);
  const body = parseJson(text);
  const ambiguity = findAmbiguity(text, request.routeOptions.config.verbatim);
  if (ambiguity) throw unprocessable(ambiguity);
  request.bodyText = text;
  return body;
}

function decode(bytes: Buffer): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new Refusal(400, "The body is not UTF-8");
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Refusal(400, `The body is not JSON: ${error instanceof Error ? error.message : error}`);
  }
}
