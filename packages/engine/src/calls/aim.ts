import type { Call, Destination, Sealed } from "@headgate/schemas";
import type { CompiledPolicy, JsonObject, Policy, Rule } from "../policy/index.ts";
import type { Draft } from "../state/draft.ts";
import type { TenantState } from "../state/entities.ts";
import { policyInForce } from "../state/in-force.ts";

/** What exposure rules read. It is opened only when the exposure must be worked out. */
export type Contents = { readonly arguments: () => JsonObject; readonly resource: () => string | undefined };

export type Aim = {
  readonly destination: Destination;
  /** Those whose destination matches. */
  readonly rules: readonly Rule[];
  readonly isRead: boolean;
};

export function sealedContents(draft: Draft, args: Sealed, resource: Sealed | undefined): Contents {
  return { arguments: () => draft.open(args), resource: () => resource && String(draft.open(resource).resource) };
}

/** Arguments can be megabytes, so the front reads them, and the tenant's one decider does so only after a save. */
export function assess({ tool, route }: Call["use"], contents: Contents, state: TenantState): Call["assessment"] {
  const { active, version } = policyInForce(state);
  if (!active) return null;
  return {
    policyVersion: version,
    exposure: active.place(tool, route).exposureOf(contents.arguments, contents.resource()),
  };
}

/** All of a policy that an exposure hangs on. Two policies that agree in this give every call the same one. */
export function exposureTermsOf({ apps, default_exposure, exposure_rules }: Policy): string {
  return JSON.stringify([apps, default_exposure, exposure_rules]);
}

export function aim(
  { use, assessment }: Pick<Call, "use" | "assessment">,
  contents: Contents,
  policy: CompiledPolicy,
  version: number,
): Aim {
  const placement = policy.place(use.tool, use.route);
  const exposure =
    assessment?.policyVersion === version
      ? assessment.exposure
      : placement.exposureOf(contents.arguments, contents.resource());
  const destination = { tool: use.tool, apps: placement.apps, exposure };
  return { destination, rules: placement.rulesFor(exposure), isRead: placement.classification !== null };
}
