/** The card that lists the arguments of a held call, one value to a row. */

import { Download } from "lucide-react";
import { useState } from "react";
import { Button } from "../ui/button.tsx";
import { saveFile } from "../ui/download.ts";
import { Card } from "../ui/page.tsx";
import { Name, pluralize } from "../ui/text.tsx";
import styles from "./arguments.module.css";
import { formatPath, type JsonEntry } from "./flatten-json.ts";
import { Value } from "./value.tsx";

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
