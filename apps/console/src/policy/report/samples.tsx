import {
  CHANGE_LABELS,
  counted,
  figure,
  NO_LINEAGE,
  type Sample,
  type SampleCall,
  type Source,
  samplesInTurn,
  scopeOf,
} from "@headgate/replay/wording";
import { useState } from "react";
import { Link } from "react-router";
import { places } from "../../shell/places.ts";
import { ActionBadge, Badge, ExposureBadge, Labels } from "../../ui/badge.tsx";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/page.tsx";
import { More } from "../../ui/table.tsx";
import { Name } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { Names, ToolName } from "../names.tsx";
import { CHANGE_TONES } from "./changes.tsx";
import styles from "./samples.module.css";

const TOP_SAMPLES = 3;

type Props = { readonly title: string; readonly lead: string; readonly samples: readonly Sample[] };

export function Samples({ title, lead, samples }: Props) {
  const [showsAll, setShowsAll] = useState(false);
  if (samples.length === 0) return null;
  return (
    <Card title={title} lead={lead} isFlush>
      {samplesInTurn(samples)
        .slice(0, showsAll ? undefined : TOP_SAMPLES)
        .map((sample) => (
          <Session key={sample.calls[0]?.sequence} sample={sample} />
        ))}
      {samples.length > TOP_SAMPLES && (
        <More>
          <Button look="bare" onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? "Show fewer" : counted(samples.length - TOP_SAMPLES, "more session")}
          </Button>
        </More>
      )}
    </Card>
  );
}

function Session({ sample: { session, changed, calls } }: { readonly sample: Sample }) {
  return (
    <article className={styles.session}>
      <header className="row">
        <h3>
          {session === null ? (
            "No session"
          ) : (
            <Link to={places.session(session)}>
              <Name text={session} isCode />
            </Link>
          )}
        </h3>
        {[...new Set(calls.map(({ change }) => change))].map((change) => (
          <Badge key={change} tone={CHANGE_TONES[change]}>
            {CHANGE_LABELS[change]}
          </Badge>
        ))}
        <span className="quiet">
          {calls.length < changed && `${figure(calls.length)} of `}
          {counted(changed, "changed call")}
        </span>
      </header>
      {calls.map((call) => (
        <Story key={call.sequence} call={call} />
      ))}
    </article>
  );
}

function Story({ call }: { readonly call: SampleCall }) {
  const { at, agent, exposure, change, before, after, message, lineage } = call;
  return (
    <ol className={styles.story}>
      {lineage
        .toSorted((a, b) => a.at - b.at)
        .map((source) => (
          <Read key={JSON.stringify(source)} source={source} />
        ))}
      <li data-tone={CHANGE_TONES[change]} data-call>
        <p className="row">
          <span>
            <Name text={agent} /> calls{" "}
            <b>
              <ToolName {...call} />
            </b>
          </span>
          {exposure && <ExposureBadge exposure={exposure} />}
          <span className="quiet">
            <Time at={at} as="date" />
          </span>
        </p>
        <p className="row">
          <ActionBadge action={before.action} />
          {before.rules.length > 0 && <Names names={before.rules} />}
          <span className="quiet">becomes</span>
          <ActionBadge action={after.action} />
          <Names names={after.rules} />
        </p>
        <p className="quiet">
          <Name text={message} /> {lineage.length === 0 && NO_LINEAGE}
        </p>
      </li>
    </ol>
  );
}

function Read({ source }: { readonly source: Source }) {
  const { count, rules } = source;
  return (
    <li data-tone={rules.length > 0 ? "accent" : "plain"}>
      <p className="row">
        <ToolName {...source} />
        <Labels {...source} />
        <span className="quiet">
          {count > 1 ? `${figure(count)} reads` : "read"} through {scopeOf(source)}
        </span>
        {rules.length > 0 && (
          <span>
            sets off <Names names={rules} />
          </span>
        )}
      </p>
    </li>
  );
}
