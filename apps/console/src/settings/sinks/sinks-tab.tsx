/** The Sinks tab of the settings, which lists the sinks. */

import { RadioTower } from "lucide-react";
import { AddButton } from "../../ui/dialog.tsx";
import { Empty } from "../../ui/states.tsx";
import type { Column } from "../../ui/table.tsx";
import { formatNumber, NameLink } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { Listing } from "../listing.tsx";
import { AddDialog } from "./dialogs.tsx";
import { HealthBadge, Lag } from "./health.tsx";
import { type Sink, sinkUrl, useSinks } from "./sinks.ts";
import { nameOfType } from "./types.ts";

const COLUMNS: Column<Sink>[] = [
  { title: "Sink", cell: ({ id }) => <NameLink to={sinkUrl(id)} text={id} /> },
  { title: "Type", cell: ({ type }) => nameOfType(type) },
  { title: "Health", cell: (sink) => <HealthBadge sink={sink} /> },
  { title: "Oldest waiting event", isMinor: true, cell: (sink) => <Lag sink={sink} /> },
  {
    title: "Last delivery",
    isMinor: true,
    cell: ({ delivery }) => delivery?.delivered_at && <Time at={delivery.delivered_at} />,
  },
  {
    title: "Dead letters",
    kind: "number",
    isMinor: true,
    cell: ({ delivery }) => delivery && formatNumber(delivery.dead_letters),
  },
];

export function SinksTab() {
  return (
    <Listing
      title="Sinks"
      lead="Where audit events are sent. No event holds a call's arguments or its output."
      action={<AddButton label="Add a sink" dialog={(closable) => <AddDialog {...closable} />} />}
      query={useSinks()}
      columns={COLUMNS}
      keyOf={({ id }) => id}
    >
      <Empty icon={RadioTower} title="No sinks yet">
        Add one to send decisions, approvals and admin actions to your SIEM, a webhook, Slack or a file.
      </Empty>
    </Listing>
  );
}
