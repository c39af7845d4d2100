/** Finds the slips in a sink's filter that would make it pass nothing, while the sink still looked healthy. */
import { describeValue, slipIn, suggestion } from "@headgate/policy";
import { APPROVAL_ACTIONS, CALL_ACTIONS, type EventKind, SEVERITIES, type Severity } from "./event.ts";
import type { SinkFilter } from "./filter.ts";

export type FilterSlip = { readonly path: readonly (string | number)[]; readonly message: string };

/** One sort of event: its kind, its actions, the highest severity that it can have, and what else a filter can test. */
type EventSort = {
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

const SORTS: readonly EventSort[] = [
  { kind: "call", actions: CALL_ACTIONS, severityMax: "high", has: ["agents", "tools", "rules"] },
  { kind: "output", actions: ["recorded", "tagged", "masked"], severityMax: "low", has: ["agents", "tools"] },
  { kind: "approval", actions: APPROVAL_ACTIONS, severityMax: "medium", has: ["agents", "tools", "rules"] },
  { kind: "admin", actions: ADMIN_ACTIONS, severityMax: "medium", has: ["agents"] },
  { kind: "authority", actions: AUTHORITY_ACTIONS, severityMax: "informational", has: ["agents"] },
  { kind: "rejection", actions: REJECTIONS.split(" "), severityMax: "medium", has: [] },
];
const ACTIONS = SORTS.flatMap(({ actions }) => actions);

function hasAction({ kind, actions }: EventSort, action: string): boolean {
  return actions.includes(action) || (kind === "admin" && REFUSED_REQUEST.test(action));
}

function slipInAction(action: string): string | undefined {
  if (SORTS.some((sort) => hasAction(sort, action))) return undefined;
  const advice = suggestion(action, ACTIONS) || `; a call's actions are ${CALL_ACTIONS.join(", ")}`;
  return slipInId(action) ?? `no event has the action ${describeValue(action)}${advice}`;
}

/** Actions and the ids of rules and registered agents have no spaces, so a space can only divide two of them. */
function slipInId(id: string): string | undefined {
  const slip = slipIn(id, "name");
  if (slip || !id.includes(" ")) return slip;
  return `${describeValue(id)} is read as one name; did you mean the list ${JSON.stringify(id.split(/ +/))}?`;
}

const CHECKS = [
  ["actions", slipInAction],
  ["agents", slipInId],
  ["tools", (glob: string) => slipIn(glob, "glob")],
  ["rules", slipInId],
] as const;

/** Why no event of this sort can pass the filter, or undefined if one can. */
function obstacleFor(sort: EventSort, filter: SinkFilter): string | undefined {
  const { kind, severityMax, has } = sort;
  if (filter.actions?.every((action) => !hasAction(sort, action))) return `${kind} events have none of these actions`;
  if (SEVERITIES.indexOf(filter.min_severity ?? "informational") > SEVERITIES.indexOf(severityMax)) {
    return `the severity of ${kind} events is at most ${severityMax}`;
  }
  const lacking = (["agents", "tools", "rules"] as const).find((part) => filter[part] && !has.includes(part));
  return lacking && `${kind} events name no ${lacking}`;
}

export function findFilterSlips(filter: SinkFilter): FilterSlip[] {
  const slips = CHECKS.flatMap(([part, check]) =>
    (filter[part] ?? []).flatMap((name, index) => {
      const message = check(name);
      return message ? [{ path: [part, index], message }] : [];
    }),
  );
  if (slips.length > 0) return slips;

  const { kinds, actions } = filter;
  const wanted = SORTS.filter((sort) =>
    kinds ? kinds.some((kind) => kind === sort.kind) : (actions?.some((action) => hasAction(sort, action)) ?? true),
  );
  const obstacles = wanted.map((sort) => obstacleFor(sort, filter));
  if (obstacles.length === 0 || obstacles.includes(undefined)) return [];
  return [{ path: [], message: `no event can match every part of this filter: ${obstacles.join(", and ")}` }];
}
