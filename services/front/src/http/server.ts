import Fastify, { type FastifyInstance } from "fastify";
import { agentRoutes } from "../admin/agents/routes.ts";
import { approvalRoutes } from "../admin/approvals/routes.ts";
import { auditRoutes } from "../admin/audit/admin-actions.ts";
import { auditChainRoutes } from "../admin/audit/chain.ts";
import { auditViewRoutes } from "../admin/audit/search.ts";
import { auditSummaryRoutes } from "../admin/audit/summary.ts";
import { keyRoutes } from "../admin/keys/routes.ts";
import { evidenceRoutes } from "../admin/mandates/evidence.ts";
import { receiptRoutes } from "../admin/mandates/receipts.ts";
import { mandateRoutes } from "../admin/mandates/routes.ts";
import { runRoutes } from "../admin/mandates/runs.ts";
import { policyRoutes } from "../admin/policy/routes.ts";
import { simulateRoutes } from "../admin/policy/simulate.ts";
import { policyVersionRoutes } from "../admin/policy/versions.ts";
import { historyRoutes } from "../admin/replays/export.ts";
import { replayRoutes } from "../admin/replays/routes.ts";
import { shadowRoutes } from "../admin/replays/shadow.ts";
import { sessionRoutes } from "../admin/sessions/routes.ts";
import { storeRoutes } from "../admin/sessions/stores.ts";
import { openIdRoutes } from "../admin/sign-in/openid-routes.ts";
import { signInProviderRoutes } from "../admin/sign-in/provider-routes.ts";
import { signInRoutes } from "../admin/sign-in/routes.ts";
import { deadLetterRoutes } from "../admin/sinks/dead-letters.ts";
import { sinkRoutes } from "../admin/sinks/routes.ts";
import { identityProviderRoutes } from "../admin/tenants/identity-provider.ts";
import { tenantRoutes } from "../admin/tenants/routes.ts";
import { statusRoutes } from "../admin/tenants/status.ts";
import { upstreamRoutes } from "../admin/upstreams/routes.ts";
import { hookRoutes } from "../entry/hooks/routes.ts";
import { gatewayRoutes } from "../entry/mcp/routes.ts";
import { agentTokenRoutes } from "../entry/shield/agent-tokens.ts";
import { capabilityRoutes } from "../entry/shield/capabilities.ts";
import { promptRoutes } from "../entry/shield/prompts.ts";
import { toolRoutes } from "../entry/shield/tool.ts";
import { limits } from "../limits.ts";
import type { Front } from "../parts.ts";
import { guardRoutes } from "./access.ts";
import { readBodiesAsJson } from "./body.ts";
import { consoleRoutes } from "./console.ts";
import { errorHandler, validatorCompiler } from "./errors.ts";
import { healthRoutes } from "./health.ts";
import { refuseMisspellings } from "./misspellings.ts";
import { describeRoutes } from "./openapi.ts";
import { meterUploads } from "./uploads.ts";

const ROUTES = [
  toolRoutes,
  promptRoutes,
  hookRoutes,
  policyRoutes,
  policyVersionRoutes,
  simulateRoutes,
  replayRoutes,
  shadowRoutes,
  historyRoutes,
  sessionRoutes,
  storeRoutes,
  approvalRoutes,
  agentTokenRoutes,
  capabilityRoutes,
  identityProviderRoutes,
  gatewayRoutes,
  upstreamRoutes,
  mandateRoutes,
  runRoutes,
  evidenceRoutes,
  receiptRoutes,
  agentRoutes,
  keyRoutes,
  signInRoutes,
  openIdRoutes,
  signInProviderRoutes,
  tenantRoutes,
  auditRoutes,
  auditViewRoutes,
  auditSummaryRoutes,
  auditChainRoutes,
  sinkRoutes,
  deadLetterRoutes,
  statusRoutes,
];

/** `started` resolves once the first tenant's keys are in the log. */
export async function buildServer(front: Front, started: Promise<unknown>): Promise<FastifyInstance> {
  const onError = errorHandler(front);
  const app = Fastify({
    bodyLimit: limits.bodyBytesMax,
    requestTimeout: limits.requestTimeoutMs,
    // Node looks for requests that are past that time only so often, and by default every 30 seconds.
    http: { connectionsCheckingInterval: limits.uploadStepMs },
    // As long as Node lets a request line be, so that an id that is too long meets its route's own error.
    routerOptions: { maxParamLength: 16 * 1024, ignoreTrailingSlash: true },
    frameworkErrors: onError,
  });
  app.setErrorHandler(onError);
  app.setValidatorCompiler(validatorCompiler);
  // Response schemas type the handlers and document the API. Checking each answer against one would only cost time.
  app.setSerializerCompiler(() => JSON.stringify);
  meterUploads(app, front);
  readBodiesAsJson(app, front);
  guardRoutes(app, front, started);
  refuseMisspellings(app);

  await describeRoutes(app, front.settings.version);
  for (const addRoutes of ROUTES) addRoutes(app, front);
  healthRoutes(app, front, started);
  await consoleRoutes(app, front);
  return app;
}
