import type { CompiledPolicy, Fingerprint, JsonObject, Placement, Policy, Rule } from "@headgate/policy";
import { isGuarded, Subject, TOO_MANY_ITEMS } from "@headgate/policy";
import type { ArgumentFindings, Assessment, Call, Destination, ToolUse } from "@headgate/schemas";
import { inspect } from "./inspection.ts";

/** What conditions read. It is opened only when they must be tested. Null arguments cannot be read. */
export type Contents = {
  readonly arguments: (() => JsonObject) | null;
  readonly resource: () => string | undefined;
  /** The scope is a session's id, or that of the stores. */
  readonly fingerprint: (scope: string) => Fingerprint;
};

export type Aim = {
  readonly destination: Destination;
  readonly placement: Placement;
  /** Those whose destination matches, and whose conditions hold as far as the call alone shows. */
  readonly rules: readonly Rule[];
  readonly findings: ArgumentFindings | null;
};

type Aimed = Pick<ToolUse, "tool" | "route" | "agent" | "session">;

/** The contents of a call as the decider has them. A condition on them takes its riskier result. */
export const UNREAD: Contents = { arguments: null, resource: () => undefined, fingerprint: () => () => 0 };

/** What a front found counts only under the policy version that it used. */
export function isMadeUnder(assessment: Assessment | null, policyVersion: number): assessment is Assessment {
  return assessment?.policyVersion === policyVersion;
}

export function assessUnder(
  { use, assessment }: { readonly use: Aimed; readonly assessment: Call["assessment"] },
  contents: Contents,
  policy: CompiledPolicy,
  policyVersion: number,
): Assessment {
  if (isMadeUnder(assessment, policyVersion)) return assessment;
  const placement = policy.place(use.tool, use.route);
  const subject = new Subject(contents);
  const exposure = placement.exposureIn(subject);
  const findings = placement.needsInspection(exposure)
    ? inspect({ use, subject, exposure, fingerprint: contents.fingerprint }, placement, policy)
    : null;
  return { policyVersion, exposure, findings };
}

/** All of a policy that an assessment hangs on. Two policies that agree in this give every call the same one. */
export function assessmentTermsOf(policy: Policy): string {
  const { apps, default_exposure, exposure_rules, unmatched_tools, resources, stores, trusted_domains } = policy;
  const guarded = policy.rules.filter(isGuarded);
  return JSON.stringify([
    apps,
    default_exposure,
    exposure_rules,
    unmatched_tools,
    resources,
    stores,
    trusted_domains,
    guarded,
  ]);
}

export function aim({ tool, route }: Aimed, { exposure, findings }: Assessment, policy: CompiledPolicy): Aim {
  const placement = policy.place(tool, route);
  const destination = { tool, apps: placement.apps, exposure };
  const rules = placement.rulesFor(exposure);
  if (!findings) return { destination, placement, rules, findings };
  const stands = (rule: Rule) =>
    !placement.guardOf(rule) || findings.candidateRules.some(({ ruleId }) => ruleId === rule.id);
  const isOverfull = placement.watch.items.some(
    ({ use, question }) =>
      use === "writes" &&
      findings.names.some(({ entryDigest, gap }) => entryDigest === question.entryDigest && gap === "too_many"),
  );
  return {
    destination,
    placement,
    rules: [...rules.filter(stands), ...(isOverfull ? [TOO_MANY_ITEMS] : [])],
    findings,
  };
}
