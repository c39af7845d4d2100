/** Every route of the API, in the order of the OpenAPI document. A new entry point or admin feature is added here. */
import { agentRoutes } from "./admin/agents/routes.ts";
import { approvalRoutes } from "./admin/approvals/routes.ts";
import { adminActionRoutes } from "./admin/audit/admin-actions.ts";
import { auditChainRoutes } from "./admin/audit/chain.ts";
import { auditSearchRoutes } from "./admin/audit/search.ts";
import { auditSummaryRoutes } from "./admin/audit/summary.ts";
import { keyRoutes } from "./admin/keys/routes.ts";
import { receiptRoutes } from "./admin/mandates/receipts.ts";
import { mandateRoutes } from "./admin/mandates/routes.ts";
import { runRoutes } from "./admin/mandates/runs.ts";
import { policyRoutes } from "./admin/policy/routes.ts";
import { simulateRoutes } from "./admin/policy/simulate.ts";
import { policyVersionRoutes } from "./admin/policy/versions.ts";
import { historyRoutes } from "./admin/replays/export.ts";
import { replayRoutes } from "./admin/replays/routes.ts";
import { shadowRoutes } from "./admin/replays/shadow.ts";
import { sessionRoutes } from "./admin/sessions/routes.ts";
import { openIdRoutes } from "./admin/sign-in/openid-routes.ts";
import { signInProviderRoutes } from "./admin/sign-in/provider-routes.ts";
import { signInRoutes } from "./admin/sign-in/routes.ts";
import { deadLetterRoutes } from "./admin/sinks/dead-letters.ts";
import { sinkRoutes } from "./admin/sinks/routes.ts";
import { identityProviderRoutes } from "./admin/tenants/identity-provider.ts";
import { tenantRoutes } from "./admin/tenants/routes.ts";
import { statusRoutes } from "./admin/tenants/status.ts";
import { upstreamRoutes } from "./admin/upstreams/routes.ts";
import { hookRoutes } from "./entry/hooks/routes.ts";
import { gatewayRoutes } from "./entry/mcp/routes.ts";
import { agentTokenRoutes } from "./entry/shield/agent-tokens.ts";
import { capabilityRoutes } from "./entry/shield/capabilities.ts";
import { promptRoutes } from "./entry/shield/prompts.ts";
import { toolRoutes } from "./entry/shield/tool.ts";
import type { Routes } from "./http/server.ts";

export const ROUTES: readonly Routes[] = [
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
  approvalRoutes,
  agentTokenRoutes,
  capabilityRoutes,
  identityProviderRoutes,
  gatewayRoutes,
  upstreamRoutes,
  mandateRoutes,
  runRoutes,
  receiptRoutes,
  agentRoutes,
  keyRoutes,
  signInRoutes,
  openIdRoutes,
  signInProviderRoutes,
  tenantRoutes,
  adminActionRoutes,
  auditSearchRoutes,
  auditSummaryRoutes,
  auditChainRoutes,
  sinkRoutes,
  deadLetterRoutes,
  statusRoutes,
];
