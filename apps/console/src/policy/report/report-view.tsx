/** The replay report in the console. Its body comes from the same components as the HTML file that `--html` writes. */
import { REPORT_STYLE, type ReportHost, ReportHostContext, ReportSections } from "@headgate/replay/view";
import { cautionsOf, formatUtc, headlineOf, parametersOf, type Report } from "@headgate/replay/wording";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { urls } from "../../shell/urls.ts";
import { Button } from "../../ui/button.tsx";
import { Card, Facts } from "../../ui/page.tsx";
import { Notice } from "../../ui/states.tsx";
import { Name } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import styles from "./report.module.css";

// The console's content policy refuses an inline style element, but allows a constructed style sheet.
const sheet = new CSSStyleSheet();
sheet.replaceSync(REPORT_STYLE);
document.adoptedStyleSheets.push(sheet);

/** Times are in the browser's zone, as everywhere in the console, and its controls stand in for the command's options. */
const CONSOLE_HOST: ReportHost = {
  Text: Name,
  SessionLink: ({ session, children }) => <Link to={urls.session(session)}>{children}</Link>,
  MoreRows: ({ summary, onShow }) => (
    <Button look="bare" onClick={onShow}>
      {summary}
    </Button>
  ),
  formatTime: (seconds) => formatUtc(seconds - 60 * new Date(seconds * 1000).getTimezoneOffset()),
  timeZone: "your time zone",
  reword: (sentence) =>
    sentence.replaceAll("--enforce", "“As if enforced”").replaceAll("as --baseline", "under “Compare with”"),
};

type Props = {
  readonly report: Report;
  readonly title: string;
  readonly actions: ReactNode;
  /** Notices that the reader should see before the report. */
  readonly children: ReactNode;
};

/** A card with the report's headline, cautions and parameters, followed by its sections. */
export function ReportView({ report, title, actions, children }: Props) {
  return (
    <>
      <Card title={title} actions={actions}>
        {children}
        <p className={styles.headline} role="status">
          {headlineOf(report)}
        </p>
        {cautionsOf(report).map((caution) => (
          <Notice key={caution} tone="caution">
            {CONSOLE_HOST.reword(caution)}
          </Notice>
        ))}
        <Parameters report={report} />
      </Card>
      <ReportHostContext value={CONSOLE_HOST}>
        <ReportSections report={report} />
      </ReportHostContext>
    </>
  );
}

/** What was replayed. The shared wording gives times in UTC, so they are replaced with local ones. */
function Parameters({ report }: { readonly report: Report }) {
  const { first_call_at: first, last_call_at: last, filters } = report;
  const time = (at: number | null) => at !== null && <Time at={at} as="date" />;
  const facts = Object.fromEntries(
    parametersOf(report).map(([label, value]) => [label, <Name key={label} text={value} />]),
  );
  const calls = first !== null && (
    <>
      {time(first)} to {time(last)}
    </>
  );
  return (
    <Facts of={{ ...facts, Calls: calls, Since: first === null && time(filters.since), Until: time(filters.until) }} />
  );
}
