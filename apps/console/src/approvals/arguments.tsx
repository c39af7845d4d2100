/** The card that lists the arguments of a held call, with invisible characters, padding and repeats made visible. */

import { escapeOf } from "@headgate/common/invisible-characters";
import { Download } from "lucide-react";
import { useMemo, useState } from "react";
import { Button } from "../ui/button.tsx";
import { saveFile } from "../ui/download.ts";
import { Card } from "../ui/page.tsx";
import { formatNumber, Name, pluralize, Revealed } from "../ui/text.tsx";
import styles from "./arguments.module.css";
import { formatPath, type JsonEntry } from "./flatten-json.ts";
import { decodeTagCharacters, repeatedUnit, type Segment, splitSegments } from "./segments.ts";

const VALUES_PER_STEP = 100;
const PATH_CHARS_MAX = 300;

type Props = {
  readonly id: string;
  readonly json: string;
  readonly entries: readonly JsonEntry[];
  readonly resource: string | null;
};

export function Arguments({ id, json, entries, resource }: Props) {
  const [count, setCount] = useState(VALUES_PER_STEP);
  const save = (
    <Button look="bare" icon={Download} onClick={() => saveFile(`${id}.json`, json)}>
      Save as JSON
    </Button>
  );
  return (
    <Card title="Arguments" lead="An approval lets exactly these through, once." actions={save} isFlush>
      <dl className={styles.values}>
        {resource !== null && (
          <div>
            <dt>Resource</dt>
            <dd>
              <Value text={resource} />
            </dd>
          </div>
        )}
        {entries.slice(0, count).map(({ at, isString, text }) => {
          const path = formatPath(at);
          return (
            <div key={path}>
              <dt>{path.length > PATH_CHARS_MAX ? <Value text={path} /> : <Name text={path} isCode />}</dt>
              <dd>{isString ? <Value text={text} /> : <code className={styles.literal}>{text}</code>}</dd>
            </div>
          );
        })}
      </dl>
      {entries.length === 0 && <p className={`quiet ${styles.foot}`}>This call has no arguments.</p>}
      {entries.length > count && (
        <div className={`row ${styles.foot}`}>
          <Button onClick={() => setCount(count + VALUES_PER_STEP)}>Show more</Button>
          <b>{pluralize(entries.length - count, "more value")}</b>
        </div>
      )}
    </Card>
  );
}

const FIRST_CHARS = 3000;
const STEP_CHARS = 50_000;
/** How many characters of plain text cost the browser as much to render as one marked segment. */
const MARK_CHARS = 20;
const ESCAPES_MAX = 4;

function describePadding(text: string): string {
  const count = (blank: string): number => text.split(blank).length - 1;
  const kinds = { "line break": count("\n"), space: count(" "), tab: count("\t") };
  return Object.entries(kinds)
    .flatMap(([kind, count]) => (count > 0 ? pluralize(count, kind) : []))
    .join(", ");
}

function describeHidden(text: string): string {
  const [characters, spelled] = [[...text], decodeTagCharacters(text)];
  if (spelled) return `${pluralize(characters.length, "invisible character")}, spelling: ${spelled}`;
  if (characters.length <= ESCAPES_MAX) return escapeOf(text);
  return `${pluralize(characters.length, "invisible character")}: ${escapeOf(characters.slice(0, ESCAPES_MAX).join(""))}…`;
}

function SegmentText({ segment: { kind, text } }: { readonly segment: Segment }) {
  if (kind === "plain") return text;
  if (kind === "hidden") return <Revealed>{describeHidden(text)}</Revealed>;
  if (kind === "padding") return <Revealed>{describePadding(text)}</Revealed>;
  const unit = repeatedUnit(text);
  return (
    <Revealed>
      “<Name text={unit} />” {formatNumber(text.length / unit.length)} times
    </Revealed>
  );
}

/** Returns the first segments that fit in `charsMax`, and the number of characters left out. */
function truncate(
  segments: readonly Segment[],
  charsMax: number,
): { readonly shown: Segment[]; readonly leftChars: number } {
  const shown: Segment[] = [];
  let [left, leftChars] = [charsMax, 0];
  for (const { kind, text } of segments) {
    // Do not cut a surrogate pair in half, which would show as a different character.
    const cut = kind === "plain" ? text.slice(0, Math.max(left, 0)).replace(/[\ud800-\udbff]$/, "") : text;
    if (left > 0) shown.push({ kind, text: cut });
    leftChars += text.length - (left > 0 ? cut.length : 0);
    left -= kind === "plain" ? text.length : MARK_CHARS + decodeTagCharacters(left > 0 ? text : "").length;
  }
  return { shown, leftChars };
}

/** Shows an argument's text. A long text is shown in parts, on request. */
function Value({ text }: { readonly text: string }) {
  const [charsMax, setCharsMax] = useState(FIRST_CHARS);
  const segments = useMemo(() => splitSegments(text), [text]);
  const { shown, leftChars } = truncate(segments, charsMax);
  if (text === "") return <i className="quiet">empty text</i>;
  return (
    <>
      <div className={styles.text}>
        {shown.map((segment, index) => (
          <SegmentText key={index} segment={segment} />
        ))}
      </div>
      {leftChars > 0 && (
        <div className={`row ${styles.rest}`}>
          <Button onClick={() => setCharsMax(charsMax + STEP_CHARS)}>Show more</Button>
          <b>{pluralize(leftChars, "more character")}</b>
        </div>
      )}
    </>
  );
}
