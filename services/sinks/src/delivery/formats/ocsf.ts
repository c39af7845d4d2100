/**
 * Formats events in the Open Cybersecurity Schema Framework (OCSF). An attribute with no value is `undefined`, which
 * JSON omits.
 */

import { type AuditEvent, isAllowedAgainstPolicy, type Severity, timeMsOf } from "@headgate/audit";
import type { ServerInfo } from "../transports/transport.ts";
import {
  hasFailed,
  isViolation,
  type Logon,
  logonOf,
  objectOf,
  operationOf,
  PRODUCT,
  SEVERITY_NAMES,
  traceIdOf,
  verbOf,
} from "./event-fields.ts";
import { ACTIVITIES, CLASSES, type Class, controlOf, type Enum, LOGONS } from "./ocsf-enums.ts";

/** The newest version that the validator in test/siem knows. */
const OCSF_VERSION = "1.8.0";

const SEVERITY_IDS: Readonly<Record<Severity, number>> = { informational: 1, low: 2, medium: 3, high: 4 };
const TOOL_CALL: Enum = { id: 99, name: "Tool Call" };

export type OcsfRecord = {
  readonly class_uid: number;
  readonly metadata: { readonly uid: string };
  readonly [attribute: string]: unknown;
};

/** Returns an event's OCSF record, followed by a finding for a violation or a tagged output. */
export function ocsfOf(event: AuditEvent, { version }: ServerInfo): OcsfRecord[] {
  const logon = logonOf(event);
  if (logon) return [authentication(event, logon, version)];
  if (event.kind !== "call" && event.kind !== "output") return [entityManagement(event, version)];
  const activity = apiActivity(event, version);
  if (event.action === "tagged") return [activity, dataSecurityFinding(event, version)];
  return isViolation(event) ? [activity, detectionFinding(event, version)] : [activity];
}

function baseOf(event: AuditEvent, version: string, ocsfClass: Class, activity: Enum, uid = event.id) {
  const { action, disposition } = controlOf(event);
  return {
    class_uid: ocsfClass.id,
    class_name: ocsfClass.name,
    category_uid: ocsfClass.category.id,
    category_name: ocsfClass.category.name,
    activity_id: activity.id,
    activity_name: activity.name,
    type_uid: ocsfClass.id * 100 + activity.id,
    time: timeMsOf(event),
    severity_id: SEVERITY_IDS[event.severity],
    severity: SEVERITY_NAMES[event.severity],
    message: event.message,
    action_id: action.id,
    action: action.name,
    disposition_id: disposition.id,
    disposition: disposition.name,
    policy: { uid: event.tenant_id, name: event.rules[0], version: String(event.policy_version) },
    metadata: {
      uid,
      version: OCSF_VERSION,
      profiles: ocsfClass.profiles,
      product: { name: PRODUCT, vendor_name: PRODUCT, version },
      tenant_uid: event.tenant_id,
      sequence: event.sequence,
      event_code: operationOf(event),
      original_event_uid: event.id,
      correlation_uid: traceIdOf(event),
    },
    unmapped: unmappedOf(event),
  };
}

/**
 * The fields that OCSF has no attribute for. The agent, session and tool are repeated here, because each class puts
 * them somewhere else or omits them.
 */
function unmappedOf(event: AuditEvent) {
  return {
    degraded: event.degraded,
    agent: event.agent ?? undefined,
    session_id: event.session_id ?? undefined,
    user: event.user ?? undefined,
    tool: event.tool ?? undefined,
    route: event.route ?? undefined,
    tool_call_id: event.tool_call_id ?? undefined,
    path: event.path ?? undefined,
    guardrail: event.guardrail ?? undefined,
    rules: event.rules,
    apps: event.apps,
    exposure: event.exposure ?? undefined,
    sources: event.sources,
    tags: event.tags,
    request_id: event.request_id ?? undefined,
    target: event.target ?? undefined,
    key_id: event.key_id ?? undefined,
    traceparent: event.traceparent ?? undefined,
    decision_hash: event.decision_hash,
    supersedes: event.supersedes ?? undefined,
  };
}

function agentOf({ agent, user, session_id }: AuditEvent) {
  return {
    app_name: agent ?? "unknown",
    user: user === null ? undefined : { name: user },
    session: session_id === null ? undefined : { uid: session_id },
  };
}

function apiOf({ tool, route, tool_call_id }: AuditEvent) {
  return {
    operation: tool ?? "unknown",
    service: route === null ? undefined : { name: route },
    request: tool_call_id === null ? undefined : { uid: tool_call_id },
  };
}

function resourcesOf({ apps }: AuditEvent) {
  return apps.length > 0 ? apps.map((name) => ({ name, type: "app" })) : undefined;
}

function statusOf(event: AuditEvent) {
  return hasFailed(event) ? { status_id: 2, status: "Failure" } : { status_id: 1, status: "Success" };
}

function apiActivity(event: AuditEvent, version: string): OcsfRecord {
  // Nothing in a call says whether its tool reads, writes or deletes.
  const activity = event.kind === "call" ? TOOL_CALL : ACTIVITIES.Read;
  const traceId = traceIdOf(event);
  return Object.assign(baseOf(event, version, CLASSES.apiActivity, activity), statusOf(event), {
    actor: agentOf(event),
    api: apiOf(event),
    src_endpoint: { name: event.agent ?? "unknown" },
    resources: resourcesOf(event),
    trace: traceId === undefined ? undefined : { uid: traceId },
  });
}

function findingOf(event: AuditEvent, version: string, ocsfClass: Class, title: string, analytic: object | undefined) {
  const uid = `${event.id}-finding`;
  return Object.assign(baseOf(event, version, ocsfClass, ACTIVITIES.Create, uid), {
    status_id: 1,
    status: "New",
    is_alert: event.action === "block" || event.action === "warn" || isAllowedAgainstPolicy(event),
    finding_info: { uid, title, analytic, related_events: [{ uid: event.id }] },
  });
}

function detectionFinding(event: AuditEvent, version: string): OcsfRecord {
  const name = event.rules[0] ?? event.guardrail;
  const broke = name === null ? "A tool call was refused" : `A tool call broke ${name}`;
  const title = isAllowedAgainstPolicy(event) ? `${broke}, and went ahead` : broke;
  const analytic = name === null ? undefined : { name, type_id: 1, type: "Rule" };
  return Object.assign(findingOf(event, version, CLASSES.detectionFinding, title, analytic), {
    evidences: [{ actor: agentOf(event), api: apiOf(event) }],
    resources: resourcesOf(event),
  });
}

function dataSecurityFinding(event: AuditEvent, version: string): OcsfRecord {
  const analytic = { name: "Output scan", type_id: 6, type: "Tagging" };
  return Object.assign(findingOf(event, version, CLASSES.dataSecurityFinding, "A tool output was tagged", analytic), {
    actor: agentOf(event),
    resources: event.tool === null ? undefined : [{ name: event.tool, type: "tool" }],
    data_security: {
      detection_system_id: 2,
      detection_system: "DLP Gateway",
      data_lifecycle_state_id: 2,
      data_lifecycle_state: "Data in-Transit",
      detection_pattern: event.tags.join(", "),
    },
  });
}

function actorOf({ actor }: AuditEvent) {
  return actor === null ? undefined : { user: { name: actor } };
}

function authentication(event: AuditEvent, { type, name, id }: Logon, version: string): OcsfRecord {
  return Object.assign(baseOf(event, version, CLASSES.authentication, LOGONS[type]), statusOf(event), {
    user: { name, uid: id ?? undefined },
    service: { name: PRODUCT },
    actor: actorOf(event),
  });
}

function entityManagement(event: AuditEvent, version: string): OcsfRecord {
  const activity = ACTIVITIES[verbOf(event)];
  return Object.assign(baseOf(event, version, CLASSES.entityManagement, activity), statusOf(event), {
    entity: objectOf(event),
    actor: actorOf(event),
  });
}
