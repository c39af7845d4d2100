/**
 * Reading a call's arguments. They can be megabytes, so a front does this, and sends what it found with the call. The
 * decider has no means to open arguments: if what was found does not fit the policies in force, it asks again.
 */

import { type JsonObject, type Place, signatureOf, withValuesAt } from "@headgate/policy";
import type { Assessment, Call, OutcomeOf, ToolUse } from "@headgate/schemas";
import { isSameList } from "../lineage/facts.ts";
import { findReferences } from "../references/resolution.ts";
import type { PolicyInForce } from "../state/in-force.ts";
import { assessUnder, type Contents, isMadeUnder, UNREAD } from "./aim.ts";

export type Assessed = Pick<Call, "assessment" | "pinnedAssessment" | "references">;

/** `pinned` is the policy of the call's mandate, where that is not today's. */
export type Policies = { readonly policy: PolicyInForce; readonly pinned: PolicyInForce | null };

type OpenContents = Contents & { readonly arguments: () => JsonObject; readonly isToken: (text: string) => boolean };

type Use = Pick<ToolUse, "tool" | "route" | "agent" | "session" | "path">;

export function isOverMcp({ use: { path } }: { readonly use: Pick<ToolUse, "path"> }): boolean {
  return path === "mcp_tools_call" || path === "mcp_request";
}

/** `revealed` holds the values behind the call's references, as far as the decider has given them. */
export function assessCall(
  use: Use,
  contents: OpenContents,
  { policy, pinned }: Policies,
  revealed: readonly Place[],
): Assessed {
  const takes = isOverMcp({ use }) ? signatureOf([pinned?.saved ?? null, policy.saved], use.tool, use.route).takes : [];
  const found = takes.length > 0 ? findReferences(contents.arguments(), takes, contents.isToken) : null;
  const tokens = found?.tokens ?? [];
  // A policy that was saved since the values were given may look for references in other places.
  const isRevealed =
    tokens.length === revealed.length &&
    tokens.every(({ path }, index) => isSameList(path, revealed[index]?.path ?? []));
  let hasReadTokens = false;
  const readArguments = () => {
    hasReadTokens = !isRevealed;
    return isRevealed ? withValuesAt(contents.arguments(), revealed) : contents.arguments();
  };
  const under = (each: PolicyInForce | null) =>
    each?.active
      ? assessUnder({ use, assessment: null }, { ...contents, arguments: readArguments }, each.active, each.version)
      : null;
  const [assessment, pinnedAssessment] = [under(policy), under(pinned)];
  return { assessment, pinnedAssessment, references: found && { ...found, hasReadTokens } };
}

type Needed = OutcomeOf<"AssessmentNeeded">;

export function assessmentNeeded(swaps: Needed["swaps"] = [], capability: Needed["capability"] = null): Needed {
  return { kind: "AssessmentNeeded", swaps, capability };
}

/** Whether the call was assessed under each policy that judges it. */
export function isAssessedUnder(
  { assessment, pinnedAssessment }: Omit<Assessed, "references">,
  { policy, pinned }: Policies,
): boolean {
  const fits = (given: Assessment | null, each: PolicyInForce | null) =>
    !each?.active || isMadeUnder(given, each.version);
  return fits(assessment, policy) && fits(pinnedAssessment, pinned);
}

/**
 * For a call that a front has already answered, so that nobody can be asked to read it again. Under a policy other
 * than the one that the front used, every condition takes its riskier result. The names of the items that the call
 * reads or writes are kept where both policies ask for the same ones.
 */
export function assessmentOfAnswered(
  call: Pick<Call, "use" | "assessment">,
  { active, version }: PolicyInForce,
): Assessment | null {
  if (!active) return null;
  const assessment = assessUnder(call, UNREAD, active, version);
  const { findings } = assessment;
  if (!findings || assessment === call.assessment) return assessment;
  const known = call.assessment?.findings?.names ?? [];
  const names = findings.names.map(
    (unread) => known.find(({ entryDigest }) => entryDigest === unread.entryDigest) ?? unread,
  );
  return { ...assessment, findings: { ...findings, names } };
}
