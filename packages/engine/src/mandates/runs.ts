/**
 * Starts, ends and shows runs. A run is one execution of an agent under a mandate, and may delegate to further runs.
 */

import type { BodyOf, Mandate, Outcome, Run, RunProof } from "@headgate/schemas";
import { audited } from "../admin/audit.ts";
import { registryRefusal } from "../calls/access.ts";
import { stateLimits } from "../limits.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { hasLapsed } from "../state/entities.ts";
import { rejectOtherAgent } from "../tokens/identities.ts";
import { type Authority, authorityOf, findRun, keptUntilMs, unknownRunToken, whyInactive } from "./authority.ts";
import { addToTally, tallyOf } from "./budgets.ts";
import { endRuns, saveMandate, stillOpen, unknownMandate } from "./mandates.ts";
import { intersection } from "./permissions.ts";

/** What a new run may not exceed. */
type RunBounds = Pick<Run, "ancestors" | "agents" | "permissions" | "expiresAtMs" | "keyId"> & {
  readonly mandate: Mandate;
};

export function startRun(body: BodyOf<"RunRequested">, draft: Draft): Outcome {
  const bounds = boundsFor(body, draft);
  if ("kind" in bounds) return bounds;
  const { mandate, ancestors, keyId } = bounds;
  const { id, agent, runtimeInstanceId, tokenDigest } = body;
  const agents = agent === null ? bounds.agents : [...bounds.agents.filter((each) => each !== agent), agent];
  const permissions = body.permissions ? intersection(bounds.permissions, body.permissions) : bounds.permissions;
  const openRuns = stillOpen(mandate, draft);
  const activeCount = openRuns.filter(({ expiresAtMs }) => expiresAtMs > draft.atMs).length;
  const conflict = whyCannotStart({ id, ancestors, permissions }, mandate, activeCount, draft);
  if (conflict !== null) return rejected("conflict", conflict);
  const refusal = agents.map((each) => registryRefusal(each, null, null, draft)).find((message) => message !== null);
  if (refusal) return rejected("forbidden", refusal);

  const expiresAtMs = Math.min(draft.atMs + body.ttlMs, bounds.expiresAtMs);
  const run: Run = {
    id,
    mandateId: mandate.terms.id,
    ancestors,
    agents,
    retryOf: body.start === "retry" ? body.from : null,
    runtimeInstanceId,
    permissions,
    tokenDigest,
    keyId,
    ending: null,
    sequence: draft.sequence,
    issuedAtMs: draft.atMs,
    expiresAtMs,
    endedAtMs: null,
  };
  draft.put(id, { ...run, kind: "Run" }, keptUntilMs(mandate));
  addToTally(mandate, ["runs"], draft);
  const saved = saveMandate({ ...mandate, openRuns: [...openRuns, { id, expiresAtMs }] }, draft);
  return showRun({ run, mandate: saved }, draft);
}

function whyCannotStart(
  run: Pick<Run, "id" | "ancestors" | "permissions">,
  mandate: Mandate,
  open: number,
  draft: Draft,
): string | null {
  const { runsMax, openRunsMax, delegationDepthMax, permissionsMax } = stateLimits;
  if (mandate.revocation) return "The mandate has been revoked";
  if (hasLapsed(mandate.issuedAtMs, mandate.expiresAtMs, draft.atMs)) return "The mandate has expired";
  if (draft.read("Run", run.id)) return `Run '${run.id}' already exists`;
  if (tallyOf(mandate, ["runs"], draft) >= runsMax) return `The mandate has had its ${runsMax} runs`;
  if (open >= openRunsMax) return `The mandate has ${openRunsMax} open runs`;
  if (run.ancestors.length > delegationDepthMax) return `Delegation goes at most ${delegationDepthMax} deep`;
  if (run.permissions.length === 0) return "None of the requested permissions is held";
  return run.permissions.length > permissionsMax ? `The run would hold more than ${permissionsMax} permissions` : null;
}

function boundsFor({ start, from, by }: BodyOf<"RunRequested">, draft: Draft): RunBounds | Outcome {
  const { keyId } = draft.metadata;
  if (start === "new") {
    const mandate = draft.read("Mandate", from);
    if (!mandate) return unknownMandate(from);
    const { terms, expiresAtMs } = mandate;
    return (
      rejectOtherAgent(terms.agent, draft) ?? {
        mandate,
        ancestors: [],
        agents: [terms.agent],
        permissions: terms.permissions,
        expiresAtMs,
        keyId,
      }
    );
  }
  const found = findRunFor(from, by, draft);
  if ("kind" in found) return found;
  const { run, mandate } = found;
  const { agents, permissions } = run;
  if (start === "retry" && run.ending === "REVOKED")
    return rejected("conflict", "A run that was revoked cannot be retried");
  if (start === "retry" && whyInactive(run, draft) === null)
    return rejected("conflict", "The run is still active: finish it first");

  const ancestors = start === "retry" ? run.ancestors : [...run.ancestors, run.id];
  const parentId = ancestors.at(-1);
  const parent = parentId === undefined ? undefined : draft.read("Run", parentId);
  const inactive = parent && whyInactive(parent, draft);
  if (inactive) return rejected("conflict", `The parent cannot delegate. ${inactive}`);
  return {
    mandate,
    ancestors,
    agents,
    permissions,
    expiresAtMs: (parent ?? mandate).expiresAtMs,
    keyId: keyId ?? parent?.keyId ?? null,
  };
}

export function endRun({ id, ending, by, reason }: BodyOf<"RunEnded">, draft: Draft): Outcome {
  const found = findRunFor(id, by, draft);
  if ("kind" in found) return found;
  const below = ending === "REVOKED" ? ending : "CANCELLED";
  const endingOf = (run: Run) => (run.id === id ? ending : run.ancestors.includes(id) ? below : null);
  const { openRuns, endedRuns } = endRuns(found.mandate, endingOf, draft);
  if (endedRuns.length === 0) return showRun(found, draft);
  if (ending === "REVOKED") audited(draft, { action: "run.revoke", target: id, detail: reason });
  const mandate = saveMandate({ ...found.mandate, openRuns }, draft);
  return showRun({ run: { ...found.run, ending, endedAtMs: draft.atMs }, mandate }, draft, endedRuns);
}

/** Shows a run. A run may look at itself even after it has ended. */
export function inspectRun({ id, by }: BodyOf<"RunInspected">, draft: Draft): Outcome {
  const found = by?.runId === id ? (authorityOf(by, draft) ?? unknownRunToken()) : findRunFor(id, by, draft);
  return "kind" in found ? found : showRun(found, draft);
}

/** Finds a run, if the caller may act on it. An active run may act on itself and on the runs below it. */
function findRunFor(id: string, by: RunProof | null, draft: Draft): Authority | Outcome {
  const caller = by && authorityOf(by, draft);
  if (caller === undefined) return unknownRunToken();
  const inactive = caller && whyInactive(caller.run, draft);
  if (inactive) return rejected("bad_capability", inactive);
  const found = findRun(id, draft);
  const isInReach = found && (!caller || caller.run.id === id || found.run.ancestors.includes(caller.run.id));
  if (!isInReach) return rejected("not_found", `Run '${id}' not found`);
  return rejectOtherAgent(found.mandate.terms.agent, draft) ?? found;
}

function showRun({ run, mandate }: Authority, draft: Draft, endedRuns: readonly string[] = []): Outcome {
  // The list of open runs is left out, or showing one run would cost more with every run that is open.
  return {
    kind: "RunShown",
    run,
    mandate: { ...mandate, openRuns: [] },
    inactiveBecause: whyInactive(run, draft),
    endedRuns,
  };
}
