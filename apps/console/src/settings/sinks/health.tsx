/** Shows the health and the lag of a sink. */

import { Badge, type BadgeSpec } from "../../ui/badge.tsx";
import { Time } from "../../ui/time.tsx";
import type { Sink } from "./sinks.ts";

/** The lag at which a sink counts as behind. The alert HeadgateSinkBacklog uses the same threshold. */
export const SINK_LAG_SECONDS_MAX = 300;

function healthOf({ enabled, delivery }: Sink): BadgeSpec {
  if (!enabled) return { label: "Disabled", tone: "plain" };
  if (!delivery) return { label: "Unknown", tone: "caution" };
  if (delivery.status === "failing") return { label: "Failing", tone: "danger" };
  if (delivery.pending_since !== null && Date.now() / 1000 - delivery.pending_since > SINK_LAG_SECONDS_MAX)
    return { label: "Behind", tone: "caution" };
  return delivery.dead_letters > 0 ? { label: "Incomplete", tone: "caution" } : { label: "Up to date", tone: "good" };
}

export function HealthBadge({ sink }: { readonly sink: Sink }) {
  const { label, tone } = healthOf(sink);
  return <Badge tone={tone}>{label}</Badge>;
}

/** Shows the oldest waiting event. It is unknown for a disabled sink, whose backlog the API does not report. */
export function Lag({ sink: { enabled, delivery } }: { readonly sink: Sink }) {
  if (!enabled || !delivery) return <span className="quiet">Not known</span>;
  return delivery.pending_since === null ? <span className="quiet">None</span> : <Time at={delivery.pending_since} />;
}
