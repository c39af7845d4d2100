import Fastify from "fastify";
import { expect, onTestFinished, test } from "vitest";
import { hookRoutes } from "./entry/hooks/routes.ts";
import { promptRoutes } from "./entry/shield/prompts.ts";
import { errorHandler, validatorCompiler } from "./http/errors.ts";

test.for([
  ["/v1/shield/session/prompt", { agent_key: "aide" }],
  ["/v1/hooks/claude-code/prompt", { hook_event_name: "UserPromptSubmit" }],
])("%s records no prompt whose agent token cannot be verified", async ([url, fields]) => {
  const app = Fastify();
  onTestFinished(() => app.close());
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(() => JSON.stringify);
  app.setErrorHandler(errorHandler({}));
  app.addHook("onRequest", async (request) => void Object.assign(request, { sender: { tenant: "acme" } }));
  for (const addRoutes of [promptRoutes, hookRoutes]) addRoutes(app, {});
  const headers = { "x-agent-key": "aide", "x-agent-token": "junk" };
  const body = { ...fields, session_id: "s", prompt: "Pay Bob" };
  const response = await app.inject({ method: "POST", url, headers, body });
  expect(Number(response.headers["x-headgate-status"] ?? response.statusCode)).toBe(401);
  expect(response.body).toContain("malformed agent token");
});
