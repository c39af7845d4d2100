import { type Readable, Transform } from "node:stream";
import type { FastifyInstance } from "fastify";
import { Refusal } from "../refusal.ts";
import type { Room } from "./admission.ts";

/** Counts the bodies that are arriving against their tenants' limits. */
export function meterUploads(app: FastifyInstance): void {
  app.addHook("preParsing", (request, _reply, payload, done) => {
    // Its client left while the key was being checked. Fastify would wait for ever on it, and its room stay taken.
    if (payload.destroyed) return done(new Refusal(400, "The connection closed before the body was read"));
    const { headers } = request.raw;
    done(null, headers["transfer-encoding"] && request.room ? metered(payload, request.room) : payload);
  });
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
