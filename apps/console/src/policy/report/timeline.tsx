import { CHANGE_LABELS, changesIn, counted, duration, figure, type Report } from "@headgate/replay/wording";
import type { ReactNode } from "react";
import { Card } from "../../ui/page.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import { ChangeLabel, Stack, spokenChanges } from "./changes.tsx";
import styles from "./timeline.module.css";

type Bucket = Report["timeline"]["buckets"][number];

export function Timeline({ report }: { readonly report: Report }) {
  const { buckets, bucket_seconds: seconds } = report.timeline;
  const changes = changesIn(report);
  const peakOf = (count: "calls" | "changed") => Math.max(1, ...buckets.map((bucket) => bucket[count]));
  const [first, last, changedPeak, callsPeak] = [buckets[0], buckets.at(-1), peakOf("changed"), peakOf("calls")];
  const columns: Column<Bucket>[] = [
    { title: "From", cell: ({ at }) => <Time at={at} as={seconds < 60 ? "clock" : "date"} /> },
    { title: "Calls", kind: "number", cell: ({ calls }) => figure(calls) },
    ...changes.map(
      (change): Column<Bucket> => ({
        title: CHANGE_LABELS[change],
        kind: "number",
        cell: (bucket) => figure(bucket[change]),
      }),
    ),
  ];
  return (
    <Card title="Changes over time" lead={`One bar for every ${duration(seconds)}.`}>
      <div className={styles.charts}>
        {changes.length > 0 && (
          <>
            <p className={styles.legend}>
              {changes.map((change) => (
                <ChangeLabel key={change} change={change} />
              ))}
            </p>
            <Bars label="Changed calls" peak={changedPeak} buckets={buckets} isTall titleOf={spokenChanges}>
              {(bucket) => <Stack counts={bucket} peak={changedPeak} />}
            </Bars>
          </>
        )}
        <p className={styles.legend}>All calls</p>
        <Bars
          label="All calls"
          peak={callsPeak}
          buckets={buckets}
          isTall={changes.length === 0}
          titleOf={({ calls }) => counted(calls, "call")}
        >
          {({ calls }) => calls > 0 && <i data-tone="plain" style={{ flexBasis: `${(100 * calls) / callsPeak}%` }} />}
        </Bars>
        {first && last && (
          <p className={styles.times}>
            <Time at={first.at} as="date" />
            <Time at={last.at + seconds} as="date" />
          </p>
        )}
      </div>
      <details>
        <summary>These figures as a table</summary>
        <Table label="Changes over time" columns={columns} rows={buckets} keyOf={({ at }) => at} />
      </details>
    </Card>
  );
}

type BarsProps = {
  readonly label: string;
  readonly peak: number;
  readonly buckets: readonly Bucket[];
  readonly isTall: boolean;
  readonly titleOf: (bucket: Bucket) => string;
  readonly children: (bucket: Bucket) => ReactNode;
};

function Bars({ label, peak, buckets, isTall, titleOf, children }: BarsProps) {
  return (
    <div
      className={styles.bars}
      data-tall={isTall || undefined}
      role="img"
      aria-label={`${label} over time, at most ${figure(peak)} in one bar`}
    >
      <span>{peak.toLocaleString("en", { notation: "compact" })}</span>
      {buckets.map((bucket) => (
        <div
          key={bucket.at}
          title={`${new Date(bucket.at * 1000).toLocaleString()}: ${titleOf(bucket) || "no change"}`}
        >
          {children(bucket)}
        </div>
      ))}
    </div>
  );
}
