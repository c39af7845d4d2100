import {
  approvalsBasisOf,
  breakdownsOf,
  CHANGES,
  cautionsOf,
  changesIn,
  ENGINE_SAMPLES_LEAD,
  ENGINE_SAMPLES_TITLE,
  factsOf,
  figure,
  headlineOf,
  type Report,
  SAMPLES_LEAD,
  share,
} from "@headgate/replay/wording";
import type { ReactNode } from "react";
import { Card, Facts } from "../../ui/page.tsx";
import { Notice } from "../../ui/states.tsx";
import { Name } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { ChangeLabel } from "./changes.tsx";
import styles from "./report.module.css";
import { Samples } from "./samples.tsx";
import { AnswersCard, BreakdownCard, Coverage } from "./tables.tsx";
import { Timeline } from "./timeline.tsx";

type Props = {
  readonly report: Report;
  readonly title: string;
  readonly actions: ReactNode;
  /** What must be known before the report is read. */
  readonly children: ReactNode;
};

/** The shared wording names the command's options. */
function withoutFlags(text: string): string {
  return text.replaceAll("--enforce", "“As if enforced”").replaceAll("as --baseline", "under “Compare with”");
}

export function ReportView({ report, title, actions, children }: Props) {
  const cautions = cautionsOf(report);
  return (
    <>
      <Card title={title} actions={actions}>
        {children}
        <p className={styles.headline} role="status">
          {headlineOf(report)}
        </p>
        {cautions.map((caution) => (
          <Notice key={caution} tone="caution">
            {withoutFlags(caution)}
          </Notice>
        ))}
        {report.calls > 0 && <Tiles report={report} />}
        <Question report={report} />
      </Card>
      {report.calls > 0 && (
        <>
          <div className={styles.pair} data-uneven>
            <Timeline report={report} />
            <AnswersCard answers={report.answers} />
          </div>
          {breakdownsOf(report).map((breakdown) => (
            <BreakdownCard key={breakdown.noun} breakdown={breakdown} changes={changesIn(report)} />
          ))}
          <Coverage report={report} />
          <Samples title="Sample sessions" lead={SAMPLES_LEAD} samples={report.samples} />
          <Samples title={ENGINE_SAMPLES_TITLE} lead={ENGINE_SAMPLES_LEAD} samples={report.engine.samples} />
          <Unknowns unknowns={report.unknowns} />
        </>
      )}
    </>
  );
}

/** With its times in the browser's zone, as everywhere in the console. */
function Question({ report }: { readonly report: Report }) {
  const { first_call_at: first, last_call_at: last, filters } = report;
  const time = (at: number | null) => at !== null && <Time at={at} as="date" />;
  const facts = Object.fromEntries(factsOf(report).map(([label, value]) => [label, <Name key={label} text={value} />]));
  const calls = first !== null && (
    <>
      {time(first)} to {time(last)}
    </>
  );
  return (
    <Facts of={{ ...facts, Calls: calls, Since: first === null && time(filters.since), Until: time(filters.until) }} />
  );
}

function Tiles({ report }: { readonly report: Report }) {
  const { before, after } = report.approvals;
  return (
    <dl className={styles.tiles}>
      {CHANGES.map((change) => (
        <div key={change}>
          <dt>
            <ChangeLabel change={change} />
          </dt>
          <dd className={report[change] === 0 ? "quiet" : undefined}>{figure(report[change])}</dd>
          <dd>{share(report[change], report.calls)} of calls</dd>
        </div>
      ))}
      <div>
        <dt>Approvals a day</dt>
        <dd>
          <span className="quiet">{figure(before.per_day)} →</span> {figure(after.per_day)}
        </dd>
        <dd>{approvalsBasisOf(report)}</dd>
      </div>
    </dl>
  );
}

function Unknowns({ unknowns }: { readonly unknowns: Report["unknowns"] }) {
  return (
    <Card title="What a replay cannot know">
      {unknowns.length === 0 ? (
        <p className="quiet">Nothing was left in doubt.</p>
      ) : (
        <ul className={styles.unknowns}>
          {unknowns.map(({ code, count, message }) => (
            <li key={code}>
              <b className="number">{count > 0 ? figure(count) : "–"}</b> <span>{withoutFlags(message)}</span>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
