/** The card that shows decisions over time, as a chart or as a table. */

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
import { bucketCallsUrl, type Summary } from "./queries.ts";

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
