/** The body of the replay report, as React components. The console and the HTML file both draw it from here. */
import { formatCount, formatDuration, formatNumber, formatShare } from "../figures.ts";
import {
  ANSWER_LABELS,
  ANSWERS,
  type Answer,
  type Breakdown,
  breakdownsOf,
  CHANGE_LABELS,
  CHANGES,
  type Change,
  type Counts,
  changesIn,
  describeApprovals,
  describeChanges,
  describeRest,
  type Report,
  type Row,
  TITLES,
} from "../wording.ts";
import { Bar, ChangesChart, sum, Textures, VolumeChart } from "./charts.tsx";
import { useHost } from "./host.ts";
import { Chips, type Column, Folded, Legend, Name, Section, Swatch, Table } from "./parts.tsx";
import { Samples } from "./samples.tsx";

export { type ReportHost, ReportHostContext } from "./host.ts";
export { REPORT_STYLE } from "./style.ts";

const SAMPLES_LEAD =
  "A few for each rule and kind of change. Each call follows the reads that it could carry under the candidate.";
const ENGINE_LEAD =
  "Under the same policy, today's engine answers these calls differently from the one that decided them.";

/**
 * Everything below the report's headline. It needs `REPORT_STYLE` and a `ReportHostContext`. With no calls it draws
 * nothing, because every rule has then never fired, which would read as a finding.
 */
export function ReportSections({ report }: { report: Report }) {
  const { calls, samples, engine } = report;
  if (calls === 0) return null;
  return (
    <div className="replay-report">
      <Textures />
      <Tiles {...report} />
      <TimelineSection {...report} />
      <AnswersSection {...report} />
      {breakdownsOf(report).map((each) => (
        <BreakdownSection key={each.noun} {...each} changes={changesIn(report)} />
      ))}
      <CoverageSections {...report} />
      <Section
        id="samples"
        title={TITLES.samples}
        lead={samples.length > 0 ? SAMPLES_LEAD : "None, as the policy changed no answer."}
      >
        <Samples samples={samples} />
      </Section>
      {engine.samples.length > 0 && (
        <Section id="engine" title={TITLES.engine} lead={ENGINE_LEAD}>
          <Samples samples={engine.samples} />
        </Section>
      )}
      <UnknownsSection {...report} />
    </div>
  );
}

function Tiles(report: Report) {
  const { before, after } = report.approvals;
  return (
    <dl className="tiles">
      {CHANGES.map((change) => (
        <div key={change} className="card">
          <dt>
            <Swatch series={change} />
          </dt>
          <dd className={report[change] > 0 ? "big" : "big quiet"}>{formatNumber(report[change])}</dd>
          <dd className="quiet">{formatShare(report[change], report.calls)} of calls</dd>
        </div>
      ))}
      <div className="card approvals">
        <dt>{TITLES.approvals}</dt>
        <dd className="big">
          <span className="quiet">{formatNumber(before.per_day)} →</span> {formatNumber(after.per_day)}
        </dd>
        <dd className="quiet">{describeApprovals(report)}</dd>
      </div>
    </dl>
  );
}

function changeColumns(changes: readonly Change[]): Column<Counts>[] {
  return changes.map((series) => ({ title: CHANGE_LABELS[series], series, cell: (counts) => counts[series] }));
}

function TimelineSection(report: Report) {
  const { formatTime, timeZone } = useHost();
  const { timeline } = report;
  const changes = changesIn(report);
  const title = "Changes over time";
  const columns: Column<Report["timeline"]["buckets"][number]>[] = [
    { title: "From", className: "time", cell: ({ at }) => formatTime(at) },
    { title: "Calls", cell: ({ calls }) => calls },
    ...changeColumns(changes),
  ];
  return (
    <Section
      id="time"
      title={title}
      lead={`One bar for every ${formatDuration(timeline.bucket_seconds)}. Times are in ${timeZone}.`}
    >
      <p className="legend">
        <Legend changes={changes} />
      </p>
      {changes.length > 0 && <ChangesChart {...timeline} />}
      <p className="axis-name">All calls</p>
      <VolumeChart {...timeline} />
      <details>
        <summary>These figures as a table</summary>
        <Table label={title} columns={columns} rows={timeline.buckets} />
      </details>
    </Section>
  );
}

function AnswersSection({ answers: { before, after }, calls }: Report) {
  const title = "Answers before and after";
  const bars = (caption: string, series: readonly Answer[]) => {
    const whole = Math.max(...[before, after].map((counts) => sum(series.map((answer) => counts[answer]))));
    const bar = (counts: typeof before) => {
      const parts = series
        .filter((each) => counts[each] > 0)
        .map((each) => `${formatNumber(counts[each])} ${ANSWER_LABELS[each]}`);
      return parts.length > 0 ? <Bar {...{ series, counts, whole }} title={parts.join(", ")} /> : <i>none</i>;
    };
    return (
      whole > 0 && (
        <div className="sides">
          <p className="quiet">{caption}</p>
          Before {bar(before)} After {bar(after)}
        </div>
      )
    );
  };
  const signed = (by: number) => by && <b>{`${by > 0 ? "+" : "−"}${formatNumber(Math.abs(by))}`}</b>;
  const columns: Column<Answer>[] = [
    { title: "Answer", className: "capital", cell: (answer) => <Swatch series={answer} /> },
    { title: "Before", cell: (answer) => before[answer] },
    { title: "After", cell: (answer) => after[answer] },
    { title: "Difference", cell: (answer) => signed(after[answer] - before[answer]) },
  ];
  // Most calls are allowed, so the others need a scale of their own.
  const others = ANSWERS.filter((answer) => answer !== "allow");
  return (
    <Section id="answers" title={title} lead={`All ${formatCount(calls, "call")}, by the answer given.`}>
      <div className="pair">
        <div>
          {bars("All calls", ANSWERS)}
          {bars("Only those warned, held or blocked", others)}
        </div>
        <Table label={title} columns={columns} rows={ANSWERS} />
      </div>
    </Section>
  );
}

function BreakdownSection({ noun, lead, callsLabel, rows, changes }: Breakdown & { changes: readonly Change[] }) {
  const peak = rows.reduce((most, { changed }) => Math.max(most, changed), 0);
  const name = (row: Row) => (
    <>
      <Name name={row.name} noun={noun} route={row.route} />
      <Chips names={row.apps} />
      <small className="narrow quiet">{describeChanges(row)}</small>
    </>
  );
  const changed = (row: Row) => (
    <div>
      <b>{formatNumber(row.changed)}</b>
      {row.changed > 0 && <Bar series={changes} counts={row} whole={peak} title={describeChanges(row)} />}
    </div>
  );
  const columns: Column<Row>[] = [
    { title: noun, className: "noun", cell: name },
    ...(peak > 0 ? [{ title: "Changed", className: "bars", cell: changed }] : []),
    ...changeColumns(changes),
    { title: callsLabel, cell: ({ calls }) => calls },
  ];
  return (
    <Section
      id={`by-${noun}`}
      title={`By ${noun}`}
      lead={rows.length > 0 ? lead : `No ${noun} had a part in any call.`}
    >
      <Folded items={rows} describeRest={(rest) => describeRest(rest, noun)}>
        {(some) => <Table label={`Changes by ${noun}`} columns={columns} rows={some} />}
      </Folded>
    </Section>
  );
}

function CoverageSections({ rules_never_fired: rules, unmatched_tools: tools }: Report) {
  const rulesLead = rules.length > 0 ? `No call set off ${formatCount(rules.length, "enabled rule")}.` : "None.";
  const toolsLead = tools.length > 0 ? `No app gives a label to ${formatCount(tools.length, "tool")}.` : "None.";
  const ruleColumns: Column<string>[] = [
    { title: "rule", className: "noun", cell: (rule) => <Name name={rule} noun="rule" /> },
  ];
  const toolColumns: Column<(typeof tools)[number]>[] = [
    { title: "tool", className: "noun", cell: ({ tool, route }) => <Name name={tool} noun="tool" route={route} /> },
    { title: "Calls", cell: ({ calls }) => calls },
  ];
  return (
    <div className="pair">
      <Section id="never-fired" title={TITLES.neverFired} lead={rulesLead}>
        <Folded items={rules} describeRest={(rest) => formatCount(rest.length, "more rule")}>
          {(some) => <Table label={TITLES.neverFired} columns={ruleColumns} rows={some} />}
        </Folded>
      </Section>
      <Section id="unmatched" title={TITLES.unmatched} lead={toolsLead}>
        <Folded items={tools} describeRest={(rest) => formatCount(rest.length, "more tool")}>
          {(some) => <Table label={TITLES.unmatched} columns={toolColumns} rows={some} />}
        </Folded>
      </Section>
    </div>
  );
}

function UnknownsSection({ unknowns }: Report) {
  const { Text, reword } = useHost();
  const lead =
    unknowns.length > 0 ? "Each figure counts the calls or outputs concerned." : "Nothing was left in doubt.";
  return (
    <Section id="unknowns" title={TITLES.unknowns} lead={lead}>
      {unknowns.map(({ code, count, message }) => (
        <p key={code} className="unknown">
          <b className="number">{count > 0 ? formatNumber(count) : "–"}</b>
          <Text text={reword(message)} columnsMax={Number.POSITIVE_INFINITY} />
        </p>
      ))}
    </Section>
  );
}
