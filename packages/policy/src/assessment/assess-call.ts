/**
 * Makes a call's assessment: what a policy's conditions find in its arguments. Arguments can be megabytes, so a front
 * does this and sends the result with the call. The decider cannot open arguments, so it asks the front again if the
 * assessment was made under another version of the policy.
 */

import { isDeepStrictEqual } from "node:util";
import { type ArgumentFindings, type Assessment, type Call, ENTRY_POINTS, type ToolUse } from "@headgate/schemas";
import { CallReader, type ValuePath } from "../arguments/call-reader.ts";
import type { JsonObject } from "../arguments/json.ts";
import { type LocatedValue, withValuesAt } from "../arguments/locate.ts";
import type { CompiledPolicy, ToolPolicy } from "../language/compile.ts";
import { conjunctionOf, type Guard, type GuardException, isGuarded, matchResource } from "../language/guard.ts";
import type { Exposure } from "../language/levels.ts";
import { toolReferencesOf } from "../language/references.ts";
import type { Policy } from "../language/schema.ts";
import type { StoreSelector } from "../language/selectors.ts";
import { memoize } from "../memoize.ts";
import { STORE_SCOPE, termScope } from "../provenance/fingerprints.ts";
import { namesIn } from "../provenance/item-names.ts";
import type { Fingerprint } from "../provenance/terms.ts";
import type { CallPolicies, PolicyInForce } from "./in-force.ts";
import { findReferences } from "./references.ts";
import { fingerprintArgument } from "./traced-arguments.ts";

/** The parts of a call that conditions read. Each is opened only if a condition needs it. */
export type CallContents = {
  /** Null if the arguments cannot be read. */
  readonly arguments: (() => JsonObject) | null;
  readonly resource: () => string | undefined;
  /** Gives the fingerprint function for a scope, which is a session's id or `STORE_SCOPE`. */
  readonly fingerprint: (scope: string) => Fingerprint;
};

/** The contents of a call that cannot be opened, as in the decider. A condition on them takes its riskier result. */
export const UNREAD: CallContents = { arguments: null, resource: () => undefined, fingerprint: () => () => 0 };

/** The fields of a `Call` that its front fills in by reading the arguments. */
export type CallAssessments = Pick<Call, "assessment" | "pinnedAssessment" | "references">;

/** The fields of a `ToolUse` that an assessment depends on. The others may not be known yet. */
type AssessedUse = Pick<ToolUse, "tool" | "route" | "agent" | "session" | "path">;

/**
 * Assesses a call under each policy that judges it, and finds its references. `revealed` has the values behind those
 * references, once the decider has given them.
 */
export function assessCall(
  use: AssessedUse,
  contents: CallContents & { readonly arguments: () => JsonObject; readonly isToken: (text: string) => boolean },
  { policy, pinned }: CallPolicies,
  revealed: readonly LocatedValue[],
): CallAssessments {
  const { relaysCall } = ENTRY_POINTS[use.path];
  const takes = relaysCall ? toolReferencesOf([pinned?.saved ?? null, policy.saved], use.tool, use.route).takes : [];
  const found = takes.length > 0 ? findReferences(contents.arguments(), takes, contents.isToken) : null;
  const tokens = found?.tokens ?? [];
  // A policy that was saved since the values were given may look for references in other places.
  const isRevealed =
    tokens.length === revealed.length &&
    tokens.every(({ path }, index) => isDeepStrictEqual(path, revealed[index]?.path));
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

/** The call's assessment under one policy: the one that it already has if that fits, or else a new one. */
export function assessUnder(
  { use, assessment }: { readonly use: AssessedUse; readonly assessment: Assessment | null },
  contents: CallContents,
  policy: CompiledPolicy,
  policyVersion: number,
): Assessment {
  if (isMadeUnder(assessment, policyVersion)) return assessment;
  const toolPolicy = policy.forTool(use.tool, use.route);
  const reader = new CallReader(contents);
  const exposure = toolPolicy.exposureIn(reader);
  const findings = toolPolicy.needsAssessment(exposure)
    ? testConditions(use, { reader, exposure, fingerprint: contents.fingerprint }, toolPolicy, policy)
    : null;
  return { policyVersion, exposure, findings };
}

/** Whether an assessment counts under this version of the policy. It counts only under the one that its front used. */
export function isMadeUnder(assessment: Assessment | null, policyVersion: number): assessment is Assessment {
  return assessment?.policyVersion === policyVersion;
}

/** Tests every condition that needs no state, and fingerprints the values whose origins the other conditions need. */
function testConditions(
  use: AssessedUse,
  { reader, exposure, fingerprint }: { reader: CallReader; exposure: Exposure } & Pick<CallContents, "fingerprint">,
  toolPolicy: ToolPolicy,
  policy: CompiledPolicy,
): ArgumentFindings {
  const { resources, items } = toolPolicy.selectors;
  const candidateRules: ArgumentFindings["candidateRules"][number][] = [];
  const toTrace = new Map<string, ValuePath>();
  const trace = (entry: Guard | GuardException | undefined) => {
    for (const selector of entry ? conjunctionOf(entry.when).traced : []) toTrace.set(selector.id, selector);
  };
  for (const rule of toolPolicy.rulesFor(exposure)) {
    const guard = toolPolicy.guardOf(rule);
    const exposures = () => toolPolicy.exposuresUnder(rule, exposure, reader);
    const exceptions = guard && undecidedExceptions(guard, use.agent, reader, exposures);
    if (!guard || !exceptions) continue;
    candidateRules.push({ ruleId: rule.id, exceptions });
    trace(guard);
    for (const position of exceptions) trace(guard.unless[position]);
  }
  const ofTerm = toTrace.size > 0 ? fingerprint(termScope(use.session)) : null;
  const matches = resources.map(({ guard }) => matchResource(guard, reader));
  return {
    resources: resources
      .filter(({ isOnResult }, at) => !isOnResult && matches[at] === "hit")
      .map(({ entryDigest }) => entryDigest),
    names: argumentNameSelectors(items).map((selector) => namesIn(selector, reader, fingerprint(STORE_SCOPE))),
    candidateRules,
    traced: ofTerm
      ? [...toTrace.values()].map((each) => fingerprintArgument(each, reader.read(each), policy, ofTerm))
      : [],
    uncertainResources: resources.filter((_, at) => matches[at] === "uncertain").map(({ entryDigest }) => entryDigest),
  };
}

/** The distinct `stores` selectors that find their items' names in the arguments, and not in the result. */
const argumentNameSelectors = memoize((items: readonly StoreSelector[]) => {
  const selectors = new Map(items.map(({ itemNames }) => [itemNames.entryDigest, itemNames]));
  return [...selectors.values()].filter(({ result }) => !result);
});

/** The positions of a rule's exceptions that depend only on origins. Null if the arguments show that it cannot fire. */
function undecidedExceptions(
  { when, unless }: Guard,
  agent: string,
  reader: CallReader,
  exposures: () => readonly Exposure[],
): number[] | null {
  if (!conjunctionOf(when).mayHold(reader)) return null;
  const undecided: number[] = [];
  for (const [position, exception] of unless.entries()) {
    if (exception.agents?.length && !exception.agents.includes(agent)) continue;
    if (exception.exposure?.length && !exposures().every((each) => exception.exposure?.includes(each))) continue;
    const conditions = conjunctionOf(exception.when);
    if (!conditions.mustHold(reader)) continue;
    if (conditions.onOrigins.length === 0) return null;
    undecided.push(position);
  }
  return undecided;
}

/**
 * The assessment of a call that its front has already answered, so that nobody can be asked to read it again. Under a
 * policy other than the one that the front used, every condition takes its riskier result. The names of the items that
 * the call reads or writes are kept where both policies select the same ones.
 */
export function reassessAnsweredCall(
  call: Parameters<typeof assessUnder>[0],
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

/** The parts of a policy that assessments depend on, as text. Policies with the same key assess every call alike. */
export function assessmentKeyOf(policy: Policy): string {
  const { apps, default_exposure, exposure_rules, unmatched_tools, resources, stores, trusted_domains } = policy;
  const sections = [apps, default_exposure, exposure_rules, unmatched_tools, resources, stores, trusted_domains];
  return JSON.stringify([...sections, policy.rules.filter(isGuarded)]);
}
