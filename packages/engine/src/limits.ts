/** The limits and default lifetimes that keep a tenant's state, and the cost of a call, bounded. */

import { REFERENCES_PER_CALL_MAX } from "@headgate/policy";

const DAY_MS = 86_400_000;

/** The bounds on a tenant's state. The policy language has its own limits, beside its schema. */
export const stateLimits = {
  factsMax: 256,
  /** The most calls whose masked outputs one fact can wait for. With more, the fact keeps its labels. */
  awaitedCallsMax: 64,
  sourcesShownMax: 10,
  /** This keeps the largest decision within one append. Later violations still give their count of sources. */
  violationsWithSourcesMax: 32,
  violationsWithAdviceMax: 3,
  lineageSourcesMax: 3,
  policyVersionsKept: 1000,
  auditEntriesKept: 10_000,
  sinksMax: 20,
  /** One more sign-in than this ends the oldest. */
  signInsPerKeyMax: 32,
  senderGapsMax: 1024,
  /** This is as long as `tool-events` keeps an event that might be delivered again. */
  senderKeptMs: 90 * DAY_MS,
  pendingRequestsPerAgentMax: 5000,
  /** How long a request is kept after it expires. */
  requestKeptMs: 7 * DAY_MS,
  /** How long an instance is kept after its latest token, or its revocation. */
  instanceKeptMs: 30 * DAY_MS,
  /** Larger arguments are not kept with a capability, which then stops working if the policy changes. */
  capabilityArgumentsBytesMax: 16 * 1024,
  /** How long a mandate is kept after it expires. Its runs and receipts go with it. */
  mandateKeptMs: 7 * DAY_MS,
  runsMax: 100_000,
  openRunsMax: 1000,
  delegationDepthMax: 8,
  permissionsMax: 200,
  receiptsMax: 100_000,
  /** Receipts of inactive runs are counted separately, or a revoked run could use up the others' by calling again. */
  inactiveReceiptsMax: 10_000,
  referencesPerCallMax: REFERENCES_PER_CALL_MAX,
  /** The most receipts kept behind a reference: the first and the latest. Labels are never dropped. */
  causesMax: 32,
  aliasesShownMax: 32,
  defaultLifetimeSeconds: 3600,
  /** People resume a conversation days later, and the model then still knows all that it read. */
  defaultSessionSeconds: 30 * 86_400,
  /**
   * The lifetime of a session's fingerprints and references. They can be large, and losing them lets no call through.
   */
  defaultDetailsSeconds: 86_400,
  /** The most agents that one fact names as its callers. The latest are kept. */
  callersPerFactMax: 64,
} as const;
