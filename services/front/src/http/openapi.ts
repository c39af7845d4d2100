import swagger from "@fastify/swagger";
import type { FastifyInstance } from "fastify";
import { jsonSchemaTransform, jsonSchemaTransformObject } from "fastify-type-provider-zod";
import type { Access } from "./access.ts";

const CALLERS: Readonly<Record<Access, string>> = {
  public: "Needs no key.",
  "any key": "Needs a key of any scope.",
  agent: "Needs a runtime, harness or admin key.",
  write: "Needs an admin key, unless SHIELD_REGISTRY_WRITE_SCOPE is off or warn.",
  admin: "Needs an admin key.",
  operator: "Needs the operator's key.",
};

/** Builds the OpenAPI document from the routes added after this. Who may call each comes from what guards it. */
export async function describeRoutes(app: FastifyInstance, version: string): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Headgate", description: "A data-flow firewall for AI agents", version },
      components: { securitySchemes: { apiKey: { type: "apiKey", in: "header", name: "X-API-Key" } } },
      security: [{ apiKey: [] }],
    },
    transform(input) {
      const { schema, url } = jsonSchemaTransform(input);
      const access = input.route.config?.access ?? "admin";
      return { url, schema: { ...schema, description: CALLERS[access], ...(access === "public" && { security: [] }) } };
    },
    transformObject: jsonSchemaTransformObject,
  });
}
