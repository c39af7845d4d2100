import swagger from "@fastify/swagger";
import Fastify, { type FastifyInstance } from "fastify";
import { jsonSchemaTransform, jsonSchemaTransformObject } from "fastify-type-provider-zod";
import { limits } from "../limits.ts";
import type { Front } from "../parts.ts";
import { agentRoutes } from "../routes/agents.ts";
import { auditRoutes } from "../routes/audit.ts";
import { healthRoutes } from "../routes/health.ts";
import { keyRoutes } from "../routes/keys.ts";
import { policyRoutes } from "../routes/policy.ts";
import { policyVersionRoutes } from "../routes/policy-versions.ts";
import { sessionRoutes } from "../routes/sessions.ts";
import { simulateRoutes } from "../routes/simulate.ts";
import { tenantRoutes } from "../routes/tenants.ts";
import { toolRoutes } from "../routes/tool.ts";
import { guardRoutes } from "./access.ts";
import { readBodiesAsJson } from "./body.ts";
import { errorHandler, validatorCompiler } from "./errors.ts";

const ROUTES = [
  toolRoutes,
  policyRoutes,
  policyVersionRoutes,
  simulateRoutes,
  sessionRoutes,
  agentRoutes,
  keyRoutes,
  tenantRoutes,
  auditRoutes,
];

/** `started` resolves once the first tenant's keys are in the log. */
export async function buildServer(front: Front, started: Promise<unknown>): Promise<FastifyInstance> {
  const onError = errorHandler(front.logger);
  const app = Fastify({
    bodyLimit: limits.bodyBytesMax,
    requestTimeout: limits.requestTimeoutMs,
    // As long as Node lets a request line be, so that an id that is too long meets its route's own error.
    routerOptions: { maxParamLength: 16 * 1024, ignoreTrailingSlash: true },
    frameworkErrors: onError,
  });
  app.setErrorHandler(onError);
  app.setNotFoundHandler((request, reply) =>
    reply.code(404).send({ detail: `No route for ${request.method} at this path. /openapi.json lists them.` }),
  );
  app.setValidatorCompiler(validatorCompiler);
  // Response schemas type the handlers and document the API. Checking each answer against one would only cost time.
  app.setSerializerCompiler(() => JSON.stringify);
  readBodiesAsJson(app);
  guardRoutes(app, front, started);

  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Headgate", description: "A data-flow firewall for AI agents", version: front.settings.version },
      components: { securitySchemes: { apiKey: { type: "apiKey", in: "header", name: "X-API-Key" } } },
      security: [{ apiKey: [] }],
    },
    transform: jsonSchemaTransform,
    transformObject: jsonSchemaTransformObject,
  });
  for (const addRoutes of ROUTES) addRoutes(app, front);
  healthRoutes(app, front, started);
  return app;
}
