/** Read-only access to a tenant's state: entities, their keys and limits, and the questions that services ask of them. */

export { openSignIns } from "../admin/sign-ins.ts";
export { consentOf, personOf, votesAsItself } from "../approvals/quorum.ts";
export { statusAt } from "../approvals/requests.ts";
export { registryRefusal } from "../calls/access.ts";
export { adviceOf } from "../calls/advice.ts";
export { degradedVerdict } from "../calls/decide-call.ts";
export { failsClosed, lacksSession } from "../calls/judge.ts";
export { findingMessage, lineageLines } from "../calls/messages.ts";
export { stateLimits } from "../limits.ts";
export { OWN_SESSION_PREFIX, ownersOf, sessionOfKey, sessionOfMandate } from "../lineage/owners.ts";
export { OUTPUT_USES, outputUsesOf, reportsNoOutputs } from "../lineage/reporting.ts";
export { intersection, permits } from "../mandates/permissions.ts";
export { entityKey, hasLapsed, isExpired, isKind, parseEntityKey, TenantState } from "./entities.ts";
export { CURRENT_POLICY, policyAt, policyInForce, policySlot, shadowPolicy, tenantMode } from "./in-force.ts";
