import {
  ANSWERS,
  BREAKDOWN_LEADS,
  type Breakdown,
  CHANGE_LABELS,
  type Change,
  counted,
  figure,
  type Report,
  type Row,
  restOf,
} from "@headgate/replay/wording";
import { useState } from "react";
import { ActionBadge } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/page.tsx";
import { type Column, More, Table } from "../../ui/table.tsx";
import { Name } from "../../ui/text.tsx";
import { Names, ToolName } from "../names.tsx";
import { Stack, spokenChanges } from "./changes.tsx";
import styles from "./report.module.css";

const TOP_ROWS = 8;
const MORE_ROWS = 100;

type FoldedProps<Item> = Parameters<typeof Table<Item>>[0] & { readonly describe: (rest: readonly Item[]) => string };

function Folded<Item>({ rows, describe, ...table }: FoldedProps<Item>) {
  const [count, setCount] = useState(TOP_ROWS);
  const rest = rows.slice(count);
  return (
    <div className={styles.table}>
      <Table {...table} rows={rows.slice(0, count)} />
      {rows.length > TOP_ROWS && (
        <More>
          <Button look="bare" onClick={() => setCount(rest.length > 0 ? count + MORE_ROWS : TOP_ROWS)}>
            {rest.length > 0 ? describe(rest) : "Show fewer"}
          </Button>
        </More>
      )}
    </div>
  );
}

function None({ title, children }: { readonly title: string; readonly children: string }) {
  return (
    <Card title={title}>
      <p className="quiet">{children}</p>
    </Card>
  );
}

export function AnswersCard({ answers: { before, after } }: { readonly answers: Report["answers"] }) {
  const columns: Column<(typeof ANSWERS)[number]>[] = [
    { title: "Answer", cell: (answer) => <ActionBadge action={answer} /> },
    { title: "Before", kind: "number", cell: (answer) => figure(before[answer]) },
    { title: "After", kind: "number", cell: (answer) => figure(after[answer]) },
    { title: "Change", kind: "number", cell: (answer) => <Difference by={after[answer] - before[answer]} /> },
  ];
  return (
    <Card title="Answers before and after" isFlush>
      <Table label="Answers before and after" columns={columns} rows={ANSWERS} keyOf={(answer) => answer} />
    </Card>
  );
}

function Difference({ by }: { readonly by: number }) {
  return by === 0 ? <span className="quiet">0</span> : <b>{`${by > 0 ? "+" : "−"}${figure(Math.abs(by))}`}</b>;
}

type BreakdownProps = { readonly breakdown: Breakdown; readonly changes: readonly Change[] };

export function BreakdownCard({ breakdown: { noun, callsLabel, rows }, changes }: BreakdownProps) {
  const title = `By ${noun}`;
  if (rows.length === 0) return <None title={title}>{`No ${noun} had a part in any call.`}</None>;
  const peak = rows.reduce((most, { changed }) => Math.max(most, changed), 1);
  const columns: Column<Row>[] = [
    { title: noun.charAt(0).toUpperCase() + noun.slice(1), cell: (row) => <RowName row={row} noun={noun} /> },
    {
      title: "Changed",
      cell: (row) => (
        <div className={styles.bar}>
          {row.changed > 0 ? <b>{figure(row.changed)}</b> : <span className="quiet">0</span>}
          <div aria-hidden>
            <Stack counts={row} peak={peak} />
          </div>
        </div>
      ),
    },
    ...changes.map(
      (change): Column<Row> => ({
        title: CHANGE_LABELS[change],
        kind: "number",
        isMinor: true,
        cell: (row) => <span className={row[change] === 0 ? "quiet" : undefined}>{figure(row[change])}</span>,
      }),
    ),
    { title: callsLabel, kind: "number", cell: ({ calls }) => figure(calls) },
  ];
  return (
    <Card title={title} lead={BREAKDOWN_LEADS[noun]} isFlush>
      <Folded
        label={`Changes by ${noun}`}
        {...{ columns, rows }}
        keyOf={({ name, route }) => JSON.stringify([name, route])}
        describe={(rest) => restOf(rest, noun)}
      />
    </Card>
  );
}

function RowName({ row, noun }: { readonly row: Row; readonly noun: string }) {
  return (
    <>
      {row.name === "" ? <i className="quiet">No {noun}</i> : <ToolName tool={row.name} route={row.route} />}
      {row.apps.length > 0 && (
        <span className="quiet">
          {" in "}
          <Names names={row.apps} />
        </span>
      )}
      <small className={styles.narrow}>{spokenChanges(row)}</small>
    </>
  );
}

export function Coverage({
  report: { rules_never_fired: rules, unmatched_tools: tools },
}: {
  readonly report: Report;
}) {
  const [idle, unmatched] = ["Rules that never fired", "Tools that no app matches"];
  return (
    <div className={styles.pair}>
      {rules.length === 0 ? (
        <None title={idle}>None.</None>
      ) : (
        <Card title={idle} lead={`No call set off ${counted(rules.length, "enabled rule")}.`} isFlush>
          <Folded
            label={idle}
            columns={[{ title: "Rule", cell: (rule: string) => <Name text={rule} isCode /> }]}
            rows={rules}
            keyOf={(rule) => rule}
            describe={(rest) => counted(rest.length, "more rule")}
          />
        </Card>
      )}
      {tools.length === 0 ? (
        <None title={unmatched}>None.</None>
      ) : (
        <Card title={unmatched} lead={`No app gives a label to ${counted(tools.length, "tool")}.`} isFlush>
          <Folded
            label={unmatched}
            rows={tools}
            columns={[
              { title: "Tool", cell: (tool) => <ToolName {...tool} /> },
              { title: "Calls", kind: "number", cell: ({ calls }) => figure(calls) },
            ]}
            keyOf={({ tool, route }) => JSON.stringify([tool, route])}
            describe={(rest) => counted(rest.length, "more tool")}
          />
        </Card>
      )}
    </div>
  );
}
