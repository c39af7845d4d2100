/** The overview's rankings: the top rules, the top agents, and the tools that no app matches. */

import { CircleCheck, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { STRICTNESS } from "../decisions/event-text.ts";
import type { Filter } from "../decisions/filter.ts";
import { urls } from "../shell/urls.ts";
import { ACTIONS } from "../ui/badge.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { Card } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { formatNumber, Name, NameLink, pluralize } from "../ui/text.tsx";
import styles from "./overview.module.css";
import { type Counts, callsUrl, describeCounts, type Summary } from "./queries.ts";

type Props = { readonly summary: Summary };
type Ranked = Counts & { readonly name: string; readonly filter: Filter };

function Footnote({ children }: { readonly children: ReactNode }) {
  return <p className={`quiet ${styles.foot}`}>{children}</p>;
}

function OmittedNote({ count }: { readonly count: number }) {
  return (
    count > 0 && (
      <Footnote>There were too many names to keep, so this list leaves out {pluralize(count, "use")}.</Footnote>
    )
  );
}

function Bar({ counts, most }: { readonly counts: Counts; readonly most: number }) {
  const words = describeCounts(counts);
  return (
    <div className={styles.bar} role="img" aria-label={words} title={words}>
      {STRICTNESS.filter((action) => counts[action] > 0)
        .reverse()
        .map((action) => (
          <i key={action} data-tone={ACTIONS[action].tone} style={{ width: `${(100 * counts[action]) / most}%` }} />
        ))}
    </div>
  );
}

function Ranking({ summary, what, rows }: Props & { readonly what: string; readonly rows: readonly Ranked[] }) {
  const most = Math.max(...rows.map(({ calls }) => calls));
  const stopped = (action: "require_approval" | "block"): Column<Ranked> => ({
    title: ACTIONS[action].label,
    kind: "number",
    cell: (row) =>
      row[action] === 0 ? (
        <span className="quiet">0</span>
      ) : (
        <Link to={callsUrl(summary, { ...row.filter, action })} aria-label={describeCounts(row, [action])}>
          {formatNumber(row[action])}
        </Link>
      ),
  });
  const columns: Column<Ranked>[] = [
    {
      title: what,
      cell: (row) => (
        <>
          <NameLink to={callsUrl(summary, row.filter)} text={row.name} isCode isClipped />
          <Bar counts={row} most={most} />
        </>
      ),
    },
    { title: "Calls", kind: "number", cell: ({ calls }) => formatNumber(calls) },
    stopped("require_approval"),
    stopped("block"),
  ];
  return (
    <div className={styles.ranking}>
      <Table label={`${what}s, most calls first`} columns={columns} rows={rows} keyOf={({ name }) => name} />
    </div>
  );
}

export function TopRules({ summary }: Props) {
  const rows = summary.rules.map(({ rule_id, ...counts }) => ({ ...counts, name: rule_id, filter: { rule_id } }));
  return (
    <Card title="Top rules" isFlush>
      {rows.length > 0 ? (
        <Ranking summary={summary} what="Rule" rows={rows} />
      ) : (
        <Empty icon={ShieldCheck} title={`No rule fired in the ${summary.range.title}`} />
      )}
      <OmittedNote count={summary.lumped.rules} />
    </Card>
  );
}

export function TopAgents({ summary }: Props) {
  const rows = summary.agents.map(({ agent, ...counts }) => ({ ...counts, name: agent, filter: { agent } }));
  return (
    <Card title="Top agents" isFlush>
      <Ranking summary={summary} what="Agent" rows={rows} />
      <OmittedNote count={summary.lumped.agents} />
    </Card>
  );
}

export function UnmatchedTools({ summary }: Props) {
  const { unmatched_tools: tools, unmatched_tools_total: total, lumped } = summary;
  const columns: Column<(typeof tools)[number]>[] = [
    {
      title: "Tool",
      cell: ({ tool, route, calls }) => (
        <>
          <NameLink
            to={callsUrl(summary, { tool, kind: calls > 0 ? "call" : "output" })}
            text={tool}
            isCode
            isClipped
          />
          {route && (
            <small className="quiet">
              <Name text={`on the route ${route}`} isClipped />
            </small>
          )}
        </>
      ),
    },
    { title: "Calls", kind: "number", cell: ({ calls }) => (calls > 0 ? formatNumber(calls) : "Outputs only") },
  ];
  return (
    <Card
      title="Tools that no app matches"
      lead={total > 0 && "No app says what they read or where they send it."}
      actions={total > 0 && <ButtonLink to={urls.policy}>Edit the policy</ButtonLink>}
      isFlush
    >
      {total > 0 ? (
        <div className={styles.ranking}>
          <Table
            label="Tools, most calls first"
            columns={columns}
            rows={tools}
            keyOf={({ tool, route }) => JSON.stringify([tool, route])}
          />
        </div>
      ) : (
        <Empty icon={CircleCheck} title={`Every tool ${lumped.tools > 0 ? "that was kept" : "in use"} has an app`} />
      )}
      {total > tools.length && (
        <Footnote>And {pluralize(total - tools.length, "other")}, which a replay lists too.</Footnote>
      )}
      <OmittedNote count={lumped.tools} />
    </Card>
  );
}
