/** Builds the OpenAPI document from the routes' schemas. */

import swagger from "@fastify/swagger";
import type { FastifyInstance } from "fastify";
import { jsonSchemaTransform, jsonSchemaTransformObject } from "fastify-type-provider-zod";
import { type Access, KEY_ACCESS } from "./access.ts";

function describeAccess(access: Access): { readonly description: string; readonly security?: Record<string, []>[] } {
  if (access === "public" || access === "anonymous") return { description: "Needs no key.", security: [] };
  if (access === "token") return { description: "Needs an agent token.", security: [{ agentToken: [] }] };
  if (access === "operator") return { description: "Needs the operator's key." };
  const { needs, isGated } = KEY_ACCESS[access];
  return { description: `Needs ${needs}${isGated ? ", unless SHIELD_REGISTRY_WRITE_SCOPE is off or warn" : ""}.` };
}

/** Adds the routes that are registered after this to the document. Who may call each comes from its `access`. */
export async function describeRoutes(app: FastifyInstance, version: string): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Headgate", description: "A data-flow firewall for AI agents", version },
      components: {
        securitySchemes: {
          apiKey: { type: "apiKey", in: "header", name: "X-API-Key" },
          agentToken: { type: "apiKey", in: "header", name: "X-Agent-Token" },
        },
      },
      security: [{ apiKey: [] }],
    },
    transform(input) {
      const { schema, url } = jsonSchemaTransform(input);
      const access = input.route.config?.access ?? "admin";
      return { url, schema: { ...schema, ...describeAccess(access) } };
    },
    transformObject: jsonSchemaTransformObject,
  });
}
