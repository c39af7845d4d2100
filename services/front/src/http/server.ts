import Fastify, { type FastifyInstance } from "fastify";
import { limits } from "../limits.ts";
import type { Front } from "../parts.ts";
import { agentTokenRoutes } from "../routes/agent-tokens.ts";
import { agentRoutes } from "../routes/agents.ts";
import { approvalRoutes } from "../routes/approvals.ts";
import { auditRoutes } from "../routes/audit.ts";
import { auditChainRoutes } from "../routes/audit-chain.ts";
import { auditSummaryRoutes } from "../routes/audit-summary.ts";
import { auditViewRoutes } from "../routes/audit-view.ts";
import { capabilityRoutes } from "../routes/capabilities.ts";
import { consoleRoutes } from "../routes/console.ts";
import { deadLetterRoutes } from "../routes/dead-letters.ts";
import { evidenceRoutes } from "../routes/evidence.ts";
import { gatewayRoutes } from "../routes/gateway.ts";
import { healthRoutes } from "../routes/health.ts";
import { historyRoutes } from "../routes/history.ts";
import { hookRoutes } from "../routes/hooks.ts";
import { identityProviderRoutes } from "../routes/identity-provider.ts";
import { keyRoutes } from "../routes/keys.ts";
import { mandateRoutes } from "../routes/mandates.ts";
import { openIdRoutes } from "../routes/openid.ts";
import { policyRoutes } from "../routes/policy.ts";
import { policyVersionRoutes } from "../routes/policy-versions.ts";
import { promptRoutes } from "../routes/prompts.ts";
import { receiptRoutes } from "../routes/receipts.ts";
import { replayRoutes } from "../routes/replays.ts";
import { runRoutes } from "../routes/runs.ts";
import { sessionRoutes } from "../routes/sessions.ts";
import { shadowRoutes } from "../routes/shadow.ts";
import { signInProviderRoutes } from "../routes/sign-in-provider.ts";
import { signInRoutes } from "../routes/sign-ins.ts";
import { simulateRoutes } from "../routes/simulate.ts";
import { sinkRoutes } from "../routes/sinks.ts";
import { statusRoutes } from "../routes/status.ts";
import { storeRoutes } from "../routes/stores.ts";
import { tenantRoutes } from "../routes/tenants.ts";
import { toolRoutes } from "../routes/tool.ts";
import { upstreamRoutes } from "../routes/upstreams.ts";
import { guardRoutes } from "./access.ts";
import { readBodiesAsJson } from "./body.ts";
import { errorHandler, validatorCompiler } from "./errors.ts";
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
