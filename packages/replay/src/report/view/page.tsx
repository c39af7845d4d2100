/** The report as one HTML file, which runs no script and asks the network for nothing. */
import { hash } from "node:crypto";
import { renderToStaticMarkup } from "react-dom/server";
import { formatUtc } from "../figures.ts";
import {
  type Clip,
  cautionsOf,
  type GateResult,
  type Glyph,
  headlineOf,
  parametersOf,
  type Report,
} from "../wording.ts";
import { type ReportHost, ReportHostContext } from "./host.ts";
import { ReportSections } from "./sections.tsx";
import { PAGE_STYLE, REPORT_STYLE } from "./style.ts";

const NAME_COLUMNS = 72;
const TITLE_COLUMNS = 120;
const STYLE = PAGE_STYLE + REPORT_STYLE;
const CONTENT_POLICY = `default-src 'none'; style-src 'sha256-${hash("sha256", STYLE, "base64")}'; base-uri 'none'; form-action 'none'`;

const FILE_HOST: Omit<ReportHost, "Text"> = {
  SessionLink: ({ children }) => children,
  MoreRows: ({ summary }) => (
    <p className="lead">
      Not on this page: {summary}. <code>--json</code> has them all.
    </p>
  ),
  formatTime: formatUtc,
  timeZone: "UTC",
  reword: (sentence) => sentence,
};

/** Renders the whole file. React escapes every value, so users' text stays text. */
export function renderPage(report: Report, title: string, gate: GateResult | null, clip: Clip): string {
  const Text = createText(clip);
  const page = (
    <html lang="en">
      <head>
        <meta charSet="utf-8" />
        <meta httpEquiv="Content-Security-Policy" content={CONTENT_POLICY} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${join(clip(title, TITLE_COLUMNS))} · Headgate`}</title>
        <style>{STYLE}</style>
      </head>
      <body>
        <header>
          <p className="brand">Headgate</p>
          <h1>
            <Text text={title} columnsMax={TITLE_COLUMNS} />
          </h1>
          <dl className="facts">
            {parametersOf(report).map(([label, value]) => (
              <div key={label}>
                <dt>{label}</dt>
                <dd>
                  <Text text={value} />
                </dd>
              </div>
            ))}
          </dl>
        </header>
        <main>
          <p className="headline">{headlineOf(report)}</p>
          {gate && <Gate {...gate} />}
          {cautionsOf(report).map((caution) => (
            <p key={caution} className="note">
              {caution}
            </p>
          ))}
          {report.calls > 0 && (
            <nav aria-label="Sections">
              <a href="#time">Over time</a> <a href="#answers">Answers</a> <a href="#by-rule">Rules</a>
              <a href="#by-agent">Agents</a> <a href="#by-tool">Tools</a> <a href="#never-fired">Coverage</a>
              <a href="#samples">Samples</a> <a href="#unknowns">What it cannot know</a>
            </nav>
          )}
          <ReportHostContext value={{ ...FILE_HOST, Text }}>
            <ReportSections report={report} />
          </ReportHostContext>
        </main>
      </body>
    </html>
  );
  return `<!doctype html>\n${renderToStaticMarkup(page)}\n`;
}

/** The details of a pass are left out, because they are among the cautions below it. */
function Gate({ hasFailed, summary, details }: GateResult) {
  return (
    <div className={hasFailed ? "note failed" : "note passed"}>
      <b>{summary}</b>
      {hasFailed && details.length > 0 && (
        <ul>
          {details.map((detail) => (
            <li key={detail}>{detail}</li>
          ))}
        </ul>
      )}
    </div>
  );
}

/** Makes the component for users' text, which marks hidden characters. `bdi` keeps it from reordering its neighbours. */
function createText(clip: Clip): ReportHost["Text"] {
  return ({ text, columnsMax = NAME_COLUMNS }) => {
    const [shown, whole] = [clip(text, columnsMax), join(clip(text))];
    return (
      <bdi title={join(shown) === whole ? undefined : whole}>
        {shown.map((glyph, index) => (glyph.isEscape ? <mark key={index}>{glyph.text}</mark> : glyph.text))}
      </bdi>
    );
  };
}

function join(glyphs: readonly Glyph[]): string {
  return glyphs.map(({ text }) => text).join("");
}
