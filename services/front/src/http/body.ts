import type { FastifyInstance, FastifyRequest } from "fastify";
import { limits } from "../limits.ts";
import { Refusal } from "../refusal.ts";
import { nestsDeeperThan } from "./json-outline.ts";

declare module "fastify" {
  interface FastifyRequest {
    bodyText: string;
  }
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Every body is JSON, whatever its Content-Type says: `curl -d` names another type, and some clients name one for none. */
export function readBodiesAsJson(app: FastifyInstance): void {
  app.decorateRequest("bodyText", "");
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<Buffer>(
    ["application/json", "*"],
    { parseAs: "buffer" },
    async (request: FastifyRequest, bytes: Buffer) => {
      if (bytes.length === 0) return undefined;
      try {
        request.bodyText = utf8.decode(bytes);
      } catch {
        throw new Refusal(400, "The body is not UTF-8");
      }
      if (nestsDeeperThan(request.bodyText, limits.nestingMax)) {
        throw new Refusal(422, [
          { loc: ["body"], msg: `nests deeper than ${limits.nestingMax} levels`, type: "too_deep" },
        ]);
      }
      try {
        return JSON.parse(request.bodyText);
      } catch (error) {
        throw new Refusal(400, `The body is not JSON: ${error instanceof Error ? error.message : error}`);
      }
    },
  );
}
