/** The report's sample sessions. Each changed call is drawn below the reads whose data it could carry. */
import { formatCount, formatNumber } from "../figures.ts";
import {
  describeScope,
  interleaveSamples,
  labelsOf,
  NO_LINEAGE,
  type Sample,
  type SampleCall,
  type Source,
} from "../wording.ts";
import { useHost } from "./host.ts";
import { Chips, Folded, Legend, Name, Swatch } from "./parts.tsx";

const TOP_SAMPLES = 3;
const MESSAGE_COLUMNS = 400;

export function Samples({ samples }: { samples: readonly Sample[] }) {
  const describeRest = (rest: readonly Sample[]) => formatCount(rest.length, "more session");
  return (
    <Folded items={interleaveSamples(samples)} topCount={TOP_SAMPLES} describeRest={describeRest}>
      {(some) => some.map((sample) => <Session key={sample.calls[0]?.sequence} {...sample} />)}
    </Folded>
  );
}

function Session({ session, changed, calls }: Sample) {
  const { SessionLink } = useHost();
  const name = <Name name={session} noun="session" />;
  return (
    <article className="sample">
      <header>
        <h3>{session === null ? name : <SessionLink session={session}>{name}</SessionLink>}</h3>
        <Legend changes={[...new Set(calls.map(({ change }) => change))]} />
        <span className="quiet">
          {calls.length < changed && `${formatNumber(calls.length)} of `}
          {formatCount(changed, "changed call")}
        </span>
      </header>
      {calls.map((call) => (
        <Call key={call.sequence} {...call} />
      ))}
    </article>
  );
}

function Call({ at, agent, tool, route, exposure, before, after, message, lineage }: SampleCall) {
  const { Text, formatTime } = useHost();
  const answer = ({ action, rules }: SampleCall["after"]) => (
    <dd>
      <b>
        <Swatch series={action} />
      </b>
      <Chips names={rules} />
    </dd>
  );
  return (
    <ol className="story">
      {lineage
        .toSorted((a, b) => a.at - b.at)
        .map((source) => (
          <Read key={JSON.stringify(source)} {...source} />
        ))}
      <li className="call">
        <span className="time">{formatTime(at)}</span>
        <div>
          <Name name={agent} noun="agent" /> calls <Name name={tool} noun="tool" route={route} />
          {exposure && <Chips names={[`${exposure} destination`]} />}
          <dl>
            <dt>Before</dt>
            {answer(before)}
            <dt>After</dt>
            {answer(after)}
          </dl>
          <p className="quiet">
            <Text text={message} columnsMax={MESSAGE_COLUMNS} />
          </p>
          {lineage.length === 0 && <p className="quiet">{NO_LINEAGE}</p>}
        </div>
      </li>
    </ol>
  );
}

function Read(source: Source) {
  const { at, tool, route, count, rules } = source;
  return (
    <li className={rules.length > 0 ? "cause" : "read"}>
      <span className="time">{useHost().formatTime(at)}</span>
      <div>
        <Name name={tool} noun="tool" route={route} />
        <Chips names={labelsOf(source)} />
        <span className="quiet">
          {count > 1 ? `${formatNumber(count)} reads` : "read"} through {describeScope(source)}
        </span>
        {rules.length > 0 && (
          <p>
            Sets off <Chips names={rules} />
          </p>
        )}
      </div>
    </li>
  );
}
