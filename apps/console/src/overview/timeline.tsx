/** The overview's counts of calls: the row of totals, and the card that shows them over time as a chart or a table. */

import { formatShare } from "@headgate/replay/wording";
import { ChartColumn, Table2 } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { STRICTNESS } from "../decisions/event-text.ts";
import { ACTIONS, type Action } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/page.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { formatNumber } from "../ui/text.tsx";
import { bucketLabel } from "./axes.ts";
import styles from "./chart.module.css";
import { Chart } from "./chart.tsx";
import shared from "./overview.module.css";
import { bucketCallsUrl, callsUrl, type Summary } from "./queries.ts";

export function Totals({ summary }: { readonly summary: Summary }) {
  const { totals, range } = summary;
  return (
    <ul className={shared.figures} aria-label="Totals">
      <li>
        <Link to={callsUrl(summary)}>
          <span>Calls</span> <b>{formatNumber(totals.calls)}</b> <small>{range.title}</small>
        </Link>
      </li>
      {STRICTNESS.map((action) => (
        <li key={action}>
          <Link to={callsUrl(summary, { action })}>
            <span>
              <i className={shared.swatch} data-tone={ACTIONS[action].tone} />
              {ACTIONS[action].label}
            </span>{" "}
            <b>{formatNumber(totals[action])}</b> <small>{formatShare(totals[action], totals.calls)}</small>
          </Link>
        </li>
      ))}
    </ul>
  );
}

export function Timeline({ summary }: { readonly summary: Summary }) {
  const [search, setSearch] = useSearchParams();
  const [isTable, setIsTable] = useState(false);
  const series = STRICTNESS.filter((action) => !search.has("hide", action));

  function toggle(action: Action): void {
    const next = new URLSearchParams(search);
    if (series.includes(action)) next.append("hide", action);
    else next.delete("hide", action);
    setSearch(next, { replace: true });
  }

  const legend = (
    <fieldset className={styles.legend} aria-label="Shown in the chart">
      {STRICTNESS.map((action) => (
        <Button
          key={action}
          look="bare"
          aria-pressed={series.includes(action)}
          title={series.includes(action) ? "Hide these calls" : "Show these calls"}
          onClick={() => toggle(action)}
        >
          <i className={shared.swatch} data-tone={ACTIONS[action].tone} />
          {ACTIONS[action].label}
        </Button>
      ))}
    </fieldset>
  );
  const actions = (
    <>
      {!isTable && legend}
      <Button icon={isTable ? ChartColumn : Table2} onClick={() => setIsTable(!isTable)}>
        {isTable ? "Chart" : "Table"}
      </Button>
    </>
  );
  return (
    <Card title="Decisions over time" actions={actions} isFlush={isTable}>
      {isTable ? <Buckets summary={summary} /> : <Chart summary={summary} series={series} />}
    </Card>
  );
}

function Buckets({ summary }: { readonly summary: Summary }) {
  type BucketColumn = Column<Summary["buckets"][number]>;
  const columns: BucketColumn[] = [
    { title: "Time", cell: ({ at }) => <Link to={bucketCallsUrl(summary, at)}>{bucketLabel(summary.range, at)}</Link> },
    ...STRICTNESS.map(
      (action): BucketColumn => ({
        title: ACTIONS[action].label,
        kind: "number",
        cell: (bucket) => formatNumber(bucket[action]),
      }),
    ),
  ];
  const rows = summary.buckets.filter(({ calls }) => calls > 0).reverse();
  return <Table label="Times with calls, newest first" columns={columns} rows={rows} keyOf={({ at }) => at} />;
}
