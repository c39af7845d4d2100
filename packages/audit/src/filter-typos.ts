/** Finds typos in a sink's filter that would make it match nothing while the sink still looked healthy. */

import { describeTypo, describeValue, didYouMean } from "@headgate/policy";
import { APPROVAL_ACTIONS, CALL_ACTIONS, type EventKind, SEVERITIES, type Severity } from "./event.ts";
import { type SinkFilter, sinkFilter } from "./filter.ts";

type FilterTypo = { readonly path: readonly (string | number)[]; readonly message: string };

/**
 * What events of one kind can have: their actions, their highest severity, and the other fields that a filter can test.
 */
type KindProfile = {
  readonly kind: EventKind;
  readonly actions: readonly string[];
  readonly severityMax: Severity;
  readonly has: readonly ("agents" | "tools" | "rules")[];
};

const ADMIN_ACTIONS = `agent.register agent.remove agent.update approval.use audit.export capability.revoke
  capability.use history.export identity-provider.remove identity-provider.set instance.revoke key.create key.revoke
  log.accept-loss mandate.issue mandate.revoke policy.delete policy.promote policy.rollback policy.save run.revoke
  selftest.run session.clear session.dismiss shadow.delete shadow.set sign-in-provider.remove sign-in-provider.set
  sign-in.end sign-in.start sink.create sink.discard sink.remove sink.resend sink.test sink.update store.clear
  tenant.create tenant.mode upstream.create upstream.remove upstream.update`.split(/\s+/);
const REJECTIONS = "key_revoked token_revoked bad_capability forbidden not_found conflict undecodable engine_error";
const AUTHORITY_ACTIONS = ["prompt.record", "token.issue", "run.start", "run.end"];

/** A request that its key may not make is an admin event, whose action is its method and route. */
const REFUSED_REQUEST = /^(GET|HEAD|POST|PUT|PATCH|DELETE) \/[^\s,;]*$/;

const PROFILES: readonly KindProfile[] = [
  { kind: "call", actions: CALL_ACTIONS, severityMax: "high", has: ["agents", "tools", "rules"] },
  { kind: "output", actions: ["recorded", "tagged", "masked"], severityMax: "low", has: ["agents", "tools"] },
  { kind: "approval", actions: APPROVAL_ACTIONS, severityMax: "medium", has: ["agents", "tools", "rules"] },
  { kind: "admin", actions: ADMIN_ACTIONS, severityMax: "medium", has: ["agents"] },
  { kind: "authority", actions: AUTHORITY_ACTIONS, severityMax: "informational", has: ["agents"] },
  { kind: "rejection", actions: REJECTIONS.split(" "), severityMax: "medium", has: [] },
];
const ACTIONS = PROFILES.flatMap(({ actions }) => actions);

function hasAction({ kind, actions }: KindProfile, action: string): boolean {
  return actions.includes(action) || (kind === "admin" && REFUSED_REQUEST.test(action));
}

function checkAction(action: string): string | undefined {
  if (PROFILES.some((profile) => hasAction(profile, action))) return undefined;
  const advice = didYouMean(action, ACTIONS) || `; a call's actions are ${CALL_ACTIONS.join(", ")}`;
  return checkId(action) ?? `no event has the action ${describeValue(action)}${advice}`;
}

/**
 * Checks an action, or the id of a rule or a registered agent. None of these contains a space, so a space must separate
 * two of them.
 */
function checkId(id: string): string | undefined {
  const typo = describeTypo(id, "name");
  if (typo || !id.includes(" ")) return typo;
  return `${describeValue(id)} is read as one name; did you mean the list ${JSON.stringify(id.split(/ +/))}?`;
}

const CHECKS = [
  ["actions", checkAction],
  ["agents", checkId],
  ["tools", (glob: string) => describeTypo(glob, "glob")],
  ["rules", checkId],
] as const;

/** Says why no event of this kind can match the filter, or returns undefined if one can. */
function whyNoMatch(profile: KindProfile, filter: SinkFilter): string | undefined {
  const { kind, severityMax, has } = profile;
  if (filter.actions?.every((action) => !hasAction(profile, action)))
    return `${kind} events have none of these actions`;
  if (SEVERITIES.indexOf(filter.min_severity ?? "informational") > SEVERITIES.indexOf(severityMax)) {
    return `the severity of ${kind} events is at most ${severityMax}`;
  }
  const lacking = (["agents", "tools", "rules"] as const).find((part) => filter[part] && !has.includes(part));
  return lacking && `${kind} events name no ${lacking}`;
}

function findFilterTypos(filter: SinkFilter): FilterTypo[] {
  const typos = CHECKS.flatMap(([part, check]) =>
    (filter[part] ?? []).flatMap((name, index) => {
      const message = check(name);
      return message ? [{ path: [part, index], message }] : [];
    }),
  );
  if (typos.length > 0) return typos;

  const { kinds, actions } = filter;
  const hasAnyAction = (profile: KindProfile) => actions?.some((action) => hasAction(profile, action)) ?? true;
  const wanted = PROFILES.filter((profile) => kinds?.some((kind) => kind === profile.kind) ?? hasAnyAction(profile));
  const reasons = wanted.map((profile) => whyNoMatch(profile, filter));
  if (reasons.length === 0 || reasons.includes(undefined)) return [];
  return [{ path: [], message: `no event can match every part of this filter: ${reasons.join(", and ")}` }];
}

/**
 * The schema of a filter that a user is saving, which also rejects typos. A stored filter is read with `sinkFilter`, so
 * that it keeps working.
 */
export const newSinkFilter = sinkFilter.superRefine((filter, context) => {
  for (const { path, message } of findFilterTypos(filter))
    context.addIssue({ code: "custom", path: [...path], message });
});
