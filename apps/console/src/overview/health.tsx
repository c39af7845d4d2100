/** The overview's health card, and the notice that is shown in an outage. */

import type { ReactNode } from "react";
import { Link } from "react-router";
import { enforcementGap } from "../policy/enforcement-gap.ts";
import { failsOpen } from "../policy/mode.tsx";
import type { ActivePolicy } from "../policy/queries.ts";
import { SINK_LAG_SECONDS_MAX } from "../settings/sinks/health.tsx";
import { urls } from "../shell/urls.ts";
import { Badge, type BadgeSpec } from "../ui/badge.tsx";
import { Card } from "../ui/page.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { formatNumber, pluralize } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import styles from "./overview.module.css";
import type { Status, useStatus } from "./queries.ts";

type Line = BadgeSpec & { readonly detail?: ReactNode };

const UNKNOWN: Line = { label: "Unknown", tone: "plain" };

function inMs(ms: number | null): string {
  return ms === null ? "" : `${formatNumber(Math.max(1, Math.round(ms)))} ms`;
}

function deciderLine({ log, decider: { status, round_trip_ms, backlog_events } }: Status): Line {
  if (!log.reachable) return { label: "Down", tone: "danger", detail: "The log cannot be reached" };
  const backlog =
    backlog_events === 0 ? "no backlog" : backlog_events && `${pluralize(backlog_events, "event")} waiting`;
  const detail = [inMs(round_trip_ms), backlog].filter(Boolean).join(", ");
  if (status === "deciding") return { label: "Deciding", tone: "good", detail };
  return { label: status === "down" ? "Down" : "Overloaded", tone: "danger", detail };
}

function serviceLine({ log, services }: Status, name: keyof Status["services"], loss: string): Line {
  if (!log.reachable) return UNKNOWN;
  const { answering, round_trip_ms } = services[name];
  return answering
    ? { label: "Answering", tone: "good", detail: inMs(round_trip_ms) }
    : { label: "No answer", tone: "danger", detail: loss };
}

function auditIndexLine({ audit_view: view }: Status): Line {
  if (!view) return UNKNOWN;
  if (view.status === "current") return { label: "Up to date", tone: "good" };
  if (view.status === "failing") return { label: "Failing", tone: "danger", detail: "The server has logged why" };
  return { label: "Catching up", tone: "caution", detail: `${pluralize(view.backlog_decisions, "decision")} behind` };
}

function deliveryLine({ sinks }: Status): Line {
  if (!sinks) return UNKNOWN;
  const { enabled, failing, pending_since, dead_letters } = sinks;
  const isLate = pending_since !== null && Date.now() / 1000 - pending_since > SINK_LAG_SECONDS_MAX;
  const detail = (
    <>
      <Link to={urls.settings("sinks")}>
        {failing > 0 && `${formatNumber(failing)} of `}
        {enabled > 0 ? pluralize(enabled, "sink") : "No sink is on"}
      </Link>
      {dead_letters > 0 && `, ${pluralize(dead_letters, "dead letter")}`}
      {pending_since !== null && (isLate || failing > 0) && (
        <>
          , oldest event <Time at={pending_since} />
        </>
      )}
    </>
  );
  if (failing > 0) return { label: "Failing", tone: "danger", detail };
  if (isLate || dead_letters > 0) return { label: isLate ? "Behind" : "Incomplete", tone: "caution", detail };
  return enabled > 0 ? { label: "Up to date", tone: "good", detail } : { label: "Off", tone: "plain", detail };
}

function spoolLine({ spool: { degraded_answers } }: Status): Line {
  if (degraded_answers === 0) return { label: "None waiting", tone: "good" };
  return { label: "Waiting", tone: "caution", detail: `${formatNumber(degraded_answers)} on this server's disk` };
}

function linesOf(status: Status): Record<string, Line> {
  return {
    Decider: deciderLine(status),
    "Approvals service": serviceLine(status, "approvals", "Requests cannot be listed"),
    "Replay service": serviceLine(status, "replay", "Policies cannot be replayed"),
    "Sinks service": serviceLine(status, "sinks", "No feed, figures or deliveries"),
    "Audit index": auditIndexLine(status),
    Deliveries: deliveryLine(status),
    "Degraded answers": spoolLine(status),
  };
}

export function Health({ query }: { readonly query: ReturnType<typeof useStatus> }) {
  // Hide the last good status after a failure, because a reader would take it for the current one.
  const shown = { error: query.error, refetch: query.refetch, data: query.error ? undefined : query.data };
  return (
    <Card title="Health and lag" isFlush>
      <Loaded query={shown}>
        {(status) => (
          <dl className={styles.health}>
            {Object.entries(linesOf(status)).map(([part, { label, tone, detail }]) => (
              <div key={part}>
                <dt>{part}</dt>
                <dd>
                  <span className="quiet">{detail}</span> <Badge tone={tone}>{label}</Badge>
                </dd>
              </div>
            ))}
          </dl>
        )}
      </Loaded>
    </Card>
  );
}

type OutageProps = { readonly status: Status; readonly enforcement: ActivePolicy | undefined };

function outageEffect(enforcement: ActivePolicy | undefined): string {
  if (!enforcement) return "An enforcing policy blocks the calls that it concerns, unless it is set to fail open.";
  if (enforcementGap(enforcement)) return "No policy is being enforced, so most of them go ahead unjudged.";
  return failsOpen(enforcement.saved.policy)
    ? "The policy fails open, so most of them go ahead unjudged."
    : "Those that the policy concerns are blocked, and the others go ahead.";
}

export function OutageNotice({ status: { log, decider }, enforcement }: OutageProps) {
  if (decider.status === "deciding") return null;
  return (
    <Notice tone="danger">
      {decider.status === "overloaded" ? (
        <>
          <b>The decider is overloaded.</b> Calls that it does not reach in time are refused.
        </>
      ) : (
        <>
          <b>Calls are not being decided.</b> {log.reachable ? "No decider answers" : "The log cannot be reached"}.{" "}
          {outageEffect(enforcement)}
        </>
      )}
    </Notice>
  );
}
