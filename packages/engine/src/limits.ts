import { REFERENCES_PER_CALL_MAX } from "@headgate/policy";

const DAY_MS = 86_400_000;

/** Bounds on a tenant's state. The policy language has its own, beside its schema. */
export const stateLimits = {
  factsMax: 256,
  /** Of like calls whose masked outputs are still to come. With more, their label stays. */
  awaitedCallsMax: 64,
  sourcesShownMax: 10,
  /** Keeps the largest decision within one append. Later violations still give their count of sources. */
  violationsWithSourcesMax: 32,
  violationsWithAdviceMax: 3,
  lineageSourcesMax: 3,
  policyVersionsKept: 1000,
  auditEntriesKept: 10_000,
  sinksMax: 20,
  /** A further one ends the oldest. */
  signInsPerKeyMax: 32,
  senderGapsMax: 1024,
  /** As long as `tool-events` keeps an event that might be delivered again. */
  senderKeptMs: 90 * DAY_MS,
  pendingRequestsPerAgentMax: 5000,
  /** From the time at which a request runs out. */
  requestKeptMs: 7 * DAY_MS,
  /** From an instance's latest token, or its revocation. */
  instanceKeptMs: 30 * DAY_MS,
  /** Larger arguments are not kept with a capability, which then cannot outlast a change of policy. */
  capabilityArgumentsBytesMax: 16 * 1024,
  /** From the time at which a mandate runs out. Its runs and receipts go with it. */
  mandateKeptMs: 7 * DAY_MS,
  runsMax: 100_000,
  openRunsMax: 1000,
  delegationDepthMax: 8,
  permissionsMax: 200,
  receiptsMax: 100_000,
  /** Counted apart, or a revoked run could shut out the others by calling on. */
  inactiveReceiptsMax: 10_000,
  referencesPerCallMax: REFERENCES_PER_CALL_MAX,
  /** Of the receipts behind a reference, the first and the latest are kept. Labels are never dropped. */
  causesMax: 32,
  aliasesShownMax: 32,
  defaultLifetimeSeconds: 3600,
  /** People resume a conversation days later, and the model then still holds all that it read. */
  defaultSessionSeconds: 30 * 86_400,
  /** For a session's fingerprints and references, which can be large, and whose loss lets no call through. */
  defaultDetailsSeconds: 86_400,
  /** The most agents that one fact names as its callers. The latest are kept. */
  callersPerFactMax: 64,
} as const;
