/** The card at the top of a session's page: its agents, its users, its times and its counts of calls. */

import { type ReactNode, useMemo } from "react";
import { ACTIONS } from "../ui/badge.tsx";
import { Card } from "../ui/page.tsx";
import { formatNumber, Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import type { Entry } from "./entries.ts";
import styles from "./session.module.css";

function tally(entries: readonly Entry[]) {
  const [agents, users, counts] = [new Set<string>(), new Set<string>(), new Map<string, number>()];
  for (const { pattern } of entries) {
    if (pattern.agent) agents.add(pattern.agent);
    if (pattern.user) users.add(pattern.user);
    if (pattern.kind === "call") counts.set(pattern.action, (counts.get(pattern.action) ?? 0) + 1);
  }
  const isCall = ({ pattern }: Entry) => pattern.kind === "call";
  return {
    agents: [...agents],
    users: [...users],
    counts,
    first: entries.findLast(isCall),
    last: entries.find(isCall),
  };
}

function Fact({ term, children }: { readonly term: string; readonly children: ReactNode }) {
  return (
    <div>
      <dt>{term}</dt>
      <dd>{children || <span className="quiet">None</span>}</dd>
    </div>
  );
}

/** `isComplete` is false while older entries are missing. */
export function Summary({ entries, isComplete }: { readonly entries: readonly Entry[]; readonly isComplete: boolean }) {
  const { agents, users, counts, first, last } = useMemo(() => tally(entries), [entries]);
  const names = (all: string[]) => all.length > 0 && <Name text={all.slice(0, 20).join(", ")} isClipped />;
  return (
    <Card isFlush>
      <div className={styles.summary}>
        <dl className={styles.who}>
          <Fact term={agents.length > 1 ? `${formatNumber(agents.length)} agents` : "Agent"}>{names(agents)}</Fact>
          <Fact term={users.length > 1 ? `${formatNumber(users.length)} users` : "User"}>{names(users)}</Fact>
          <Fact term={isComplete ? "First call" : "Earliest call shown"}>
            {first && <Time at={first.at} as="date" />}
          </Fact>
          <Fact term="Last call">{last && <Time at={last.at} />}</Fact>
        </dl>
        <dl className={styles.counts} aria-label="Calls by action">
          {Object.entries(ACTIONS).map(([action, { label, tone }]) => (
            <div key={action} data-tone={counts.has(action) ? tone : "plain"}>
              <dt>{label}</dt>
              <dd>{formatNumber(counts.get(action) ?? 0)}</dd>
            </div>
          ))}
        </dl>
      </div>
    </Card>
  );
}
