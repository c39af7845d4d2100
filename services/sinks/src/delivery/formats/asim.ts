/** Microsoft Sentinel's Advanced Security Information Model. A column with no value is `undefined`, which JSON omits. */
import { type AuditEvent, isAllowedAgainstPolicy } from "@headgate/audit";
import type { Surroundings } from "../transports/port.ts";
import { additionalFieldsOf, TEXT_BYTES_MAX } from "./asim-additional.ts";
import {
  hasFailed,
  isViolation,
  type Logon,
  logonOf,
  objectOf,
  operationOf,
  PRODUCT,
  SEVERITY_NAMES,
  timeMsOf,
  verbOf,
} from "./meaning.ts";
import { fitted } from "./text.ts";

const SCHEMA_VERSIONS = {
  AgentEvent: "0.1.0",
  AuditEvent: "0.1.2",
  AlertEvent: "0.1",
  Authentication: "0.1.4",
} as const;

export type AsimRecord = {
  readonly EventSchema: keyof typeof SCHEMA_VERSIONS;
  readonly EventOriginalUid: string;
  readonly [column: string]: string | number | object | undefined;
};

const OBJECT_TYPES = new Map([
  ["policy", "Policy Rule"],
  ["shadow", "Policy Rule"],
  ["history", "Event Log"],
  ["tenant", "Configuration Atom"],
  ["agent", "Configuration Atom"],
  ["key", "Configuration Atom"],
  ["upstream", "Configuration Atom"],
  ["sink", "Configuration Atom"],
  ["sign-in-provider", "Configuration Atom"],
]);

export function asimOf(event: AuditEvent, surroundings: Surroundings): AsimRecord[] {
  const message = fitted(event.message, TEXT_BYTES_MAX);
  const logon = logonOf(event);
  if (logon) return [authenticationRecord(event, logon, message, surroundings)];
  if (event.kind !== "call" && event.kind !== "output") return [auditRecord(event, message, surroundings)];
  const record = agentRecord(event, message);
  const isAlert = event.action === "block" || isAllowedAgainstPolicy(event);
  return isAlert ? [record, alertRecord(event, message, surroundings)] : [record];
}

function commonColumns(event: AuditEvent, message: string, schema: AsimRecord["EventSchema"], id: string) {
  const time = new Date(timeMsOf(event)).toISOString();
  return {
    TimeGenerated: time,
    EventStartTime: time,
    EventEndTime: time,
    EventCount: 1,
    EventVendor: PRODUCT,
    EventProduct: PRODUCT,
    EventSchema: schema,
    EventSchemaVersion: SCHEMA_VERSIONS[schema],
    EventOriginalUid: id,
    EventOriginalType: operationOf(event),
    AdditionalFields: additionalFieldsOf(event, message),
  };
}

function agentRecord(event: AuditEvent, message: string): AsimRecord {
  return Object.assign(commonColumns(event, message, "AgentEvent", event.id), {
    EventType: event.kind === "call" ? "ToolCall" : "ToolOutput",
    // The schema has no column for a result or an action.
    EventOriginalResultDetails: event.action,
    EventErrorDetails: event.refused ? message : undefined,
    EventOriginalErrorType: event.refused ? (event.guardrail ?? undefined) : undefined,
    EventSessionId: event.session_id ?? undefined,
    EventRequestId: event.tool_call_id ?? undefined,
    SrcAgentId: event.agent ?? undefined,
    SrcAgentName: event.agent ?? undefined,
    ToolName: event.tool ?? undefined,
    ActorUsername: event.user ?? undefined,
    ActorUsernameType: usernameTypeOf(event.user),
    ActorUserScopeId: event.tenant_id,
  });
}

/** What was done on this server, by whom, and how it ended. */
function actionColumns(event: AuditEvent, message: string, { version, publicUrl }: Surroundings) {
  return {
    EventResult: hasFailed(event) ? "Failure" : "Success",
    EventSeverity: SEVERITY_NAMES[event.severity],
    EventMessage: message,
    EventProductVersion: version,
    Dvc: (publicUrl && URL.parse(publicUrl)?.hostname) || PRODUCT,
    DvcAction: event.refused ? "Deny" : undefined,
    ActorUsername: event.actor ?? undefined,
    ActorUsernameType: usernameTypeOf(event.actor),
    ActorScopeId: event.tenant_id,
  };
}

function auditRecord(event: AuditEvent, message: string, surroundings: Surroundings): AsimRecord {
  const object = objectOf(event);
  const common = commonColumns(event, message, "AuditEvent", event.id);
  return Object.assign(common, actionColumns(event, message, surroundings), {
    EventType: verbOf(event),
    Operation: operationOf(event),
    Object: fitted(object.name, TEXT_BYTES_MAX),
    ObjectType: OBJECT_TYPES.get(object.type) ?? "Other",
    OriginalObjectType: object.type,
    RuleName: event.rules[0],
  });
}

function authenticationRecord(
  event: AuditEvent,
  logon: Logon,
  message: string,
  surroundings: Surroundings,
): AsimRecord {
  const common = commonColumns(event, message, "Authentication", event.id);
  return Object.assign(common, actionColumns(event, message, surroundings), {
    EventType: logon.type,
    EventResultDetails: event.refused ? "Logon violates policy" : undefined,
    TargetUsername: logon.name,
    TargetUsernameType: usernameTypeOf(logon.name),
    TargetUserId: logon.id ?? undefined,
    TargetUserIdType: logon.id === null ? undefined : "Other",
    TargetUserScopeId: event.tenant_id,
  });
}

function alertRecord(event: AuditEvent, message: string, { version }: Surroundings): AsimRecord {
  const id = `${event.id}-alert`;
  return Object.assign(commonColumns(event, message, "AlertEvent", id), {
    EventUid: id,
    EventType: "Alert",
    EventSubType: isViolation(event) ? "Compliance Violation" : "Anomaly",
    EventSeverity: SEVERITY_NAMES[event.severity],
    EventMessage: message,
    EventProductVersion: version,
    AlertName: alertNameOf(event),
    DetectionMethod: event.guardrail === "cross_app_flow" ? "Data Loss Prevention" : "Other",
    ThreatCategory: isViolation(event) ? "Security Policy Violation" : undefined,
    DvcAction: event.refused ? "Deny" : "Allow",
    RuleName: event.rules[0] ?? event.guardrail ?? undefined,
    Username: event.user ?? undefined,
    UsernameType: usernameTypeOf(event.user),
    UserSessionId: event.session_id ?? undefined,
    UserScopeId: event.tenant_id,
  });
}

function alertNameOf({ refused, degraded }: AuditEvent): string {
  if (!refused) return "Tool call allowed against the policy";
  return degraded ? "Tool call blocked with no decision" : "Tool call blocked";
}

function usernameTypeOf(name: string | null): string | undefined {
  if (name === null) return undefined;
  return name.includes("@") ? "UPN" : "Simple";
}
