/**
 * Formats events in Microsoft Sentinel's Advanced Security Information Model (ASIM). A column with no value is
 * `undefined`, which JSON omits.
 */

import { type AuditEvent, isAllowedAgainstPolicy, timeMsOf } from "@headgate/audit";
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
import { truncate } from "./text.ts";

const TEXT_BYTES_MAX = 4000;
const COLUMN_BYTES_MAX = 64_000;
const LIST_LENGTHS = [200, 50, 10, 1];
/**
 * The characters counted for each entry besides its text. At 6 bytes each, they cover a key, its punctuation and a
 * number.
 */
const ENTRY_CHARS = 8;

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

/** Returns an event's ASIM record, followed by an alert if the call was blocked or went ahead against the policy. */
export function asimOf(event: AuditEvent, server: ServerInfo): AsimRecord[] {
  const message = truncate(event.message, TEXT_BYTES_MAX);
  const logon = logonOf(event);
  if (logon) return [authenticationRecord(event, logon, message, server)];
  if (event.kind !== "call" && event.kind !== "output") return [auditRecord(event, message, server)];
  const record = agentRecord(event, message);
  const isAlert = event.action === "block" || isAllowedAgainstPolicy(event);
  return isAlert ? [record, alertRecord(event, message, server)] : [record];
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

/** The columns that say what was done on this server, by whom, and how it ended. */
function actionColumns(event: AuditEvent, message: string, { version, publicUrl }: ServerInfo) {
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

function auditRecord(event: AuditEvent, message: string, server: ServerInfo): AsimRecord {
  const object = objectOf(event);
  const common = commonColumns(event, message, "AuditEvent", event.id);
  return Object.assign(common, actionColumns(event, message, server), {
    EventType: verbOf(event),
    Operation: operationOf(event),
    Object: truncate(object.name, TEXT_BYTES_MAX),
    ObjectType: OBJECT_TYPES.get(object.type) ?? "Other",
    OriginalObjectType: object.type,
    RuleName: event.rules[0],
  });
}

function authenticationRecord(event: AuditEvent, logon: Logon, message: string, server: ServerInfo): AsimRecord {
  const common = commonColumns(event, message, "Authentication", event.id);
  return Object.assign(common, actionColumns(event, message, server), {
    EventType: logon.type,
    EventResultDetails: event.refused ? "Logon violates policy" : undefined,
    TargetUsername: logon.name,
    TargetUsernameType: usernameTypeOf(logon.name),
    TargetUserId: logon.id ?? undefined,
    TargetUserIdType: logon.id === null ? undefined : "Other",
    TargetUserScopeId: event.tenant_id,
  });
}

function alertRecord(event: AuditEvent, message: string, { version }: ServerInfo): AsimRecord {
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

/**
 * Builds the `AdditionalFields` column. It contains the whole event, so that one query works on all the tables.
 * Sentinel truncates a column at 64 KB, and truncated JSON cannot be parsed, so the column is shortened here first.
 */
function additionalFieldsOf(event: AuditEvent, message: string): object {
  let fields = { trace_id: traceIdOf(event) ?? null, shortened: message !== event.message, ...event, message };
  if (isSurelySmall(fields)) return fields;
  for (const length of LIST_LENGTHS) {
    if (Buffer.byteLength(JSON.stringify(fields)) <= COLUMN_BYTES_MAX) break;
    const first = (names: readonly string[]) => names.slice(0, length);
    fields = {
      ...fields,
      rules: first(event.rules),
      apps: first(event.apps),
      tags: first(event.tags),
      sources: event.sources.map((source) => ({ ...source, apps: first(source.apps), tags: first(source.tags) })),
      shortened: true,
    };
  }
  return fields;
}

/**
 * A cheap upper bound, which spares nearly every event from being serialised twice. JSON takes at most 6 bytes for a
 * character.
 */
function isSurelySmall(fields: object): boolean {
  return charactersOf(fields) * 6 <= COLUMN_BYTES_MAX;
}

function charactersOf(value: unknown): number {
  if (typeof value === "string") return ENTRY_CHARS + value.length;
  if (typeof value !== "object" || value === null) return ENTRY_CHARS;
  return Object.values(value).reduce((sum: number, item) => sum + charactersOf(item), ENTRY_CHARS);
}
