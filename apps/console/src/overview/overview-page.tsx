/** The Overview page: notices, totals, a chart, rankings and health. A new tenant sees the first steps instead. */

import { Moon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useSearchParams } from "react-router";
import { usePendingCount } from "../approvals/requests.ts";
import { enforcementGap } from "../policy/enforcement-gap.ts";
import type { ActivePolicy } from "../policy/queries.ts";
import { urls } from "../shell/urls.ts";
import { ButtonLink } from "../ui/button.tsx";
import { Card, Page } from "../ui/page.tsx";
import { withParams } from "../ui/search-params.ts";
import { EmptyCard, Failure, Liveness, Loading, Notice } from "../ui/states.tsx";
import { pluralize } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { FirstSteps } from "./first-steps.tsx";
import { FailOpenNotice, MissingOutputsNotice } from "./gap-notices.tsx";
import { Health, OutageNotice } from "./health.tsx";
import styles from "./overview.module.css";
import { callsUrl, refreshOverview, type Summary, useEnforcement, useStatus, useSummary } from "./queries.ts";
import { RANGES, type Range, rangeOf } from "./ranges.ts";
import { TopAgents, TopRules, UnmatchedTools } from "./rankings.tsx";
import { Timeline, Totals } from "./timeline.tsx";

export function OverviewPage() {
  const range = rangeOf(useSearchParams()[0].get("range"));
  const [summary, status, enforcement] = [useSummary(range), useStatus(), useEnforcement()];
  const error = summary.error ?? enforcement.error;

  // The first steps stay until the user leaves them, because they may contain a key that is shown only once.
  const [isGuided, setIsGuided] = useState(false);
  const isNew = summary.data?.last_call_at === null;
  if (isNew && !isGuided) setIsGuided(true);
  function leaveSteps(): void {
    setIsGuided(false);
    document.querySelector("main")?.focus();
  }

  const health = <Health query={status} />;
  const waiting = !error && (
    <Card>
      <Loading />
    </Card>
  );
  const actions = (
    <>
      <Liveness error={error ?? status.error} />
      {!isGuided && <Ranges current={range} />}
    </>
  );
  return (
    <Page title="Overview" actions={actions}>
      {status.data && !status.error && <OutageNotice status={status.data} enforcement={enforcement.data} />}
      <Failure error={error} onRetry={refreshOverview} />
      {!isGuided && enforcement.data && (summary.data || error) && <NotEnforcedNotice enforcement={enforcement.data} />}
      {enforcement.data && <FailOpenNotice enforcement={enforcement.data} />}
      {!isGuided && status.data && <MissingOutputsNotice outputs={status.data.outputs} />}
      {summary.data && <NotStoppedNotice summary={summary.data} />}
      <PendingNotice />
      {isGuided ? (
        <div className={styles.guided}>
          {enforcement.data ? (
            <FirstSteps enforcement={enforcement.data} hasCalls={!isNew} onLeave={leaveSteps} />
          ) : (
            waiting
          )}
          {health}
        </div>
      ) : summary.data ? (
        <div className={`stack ${styles.report}`} aria-busy={summary.isPlaceholderData}>
          <Report summary={summary.data} health={health} />
        </div>
      ) : (
        <>
          {waiting}
          {health}
        </>
      )}
    </Page>
  );
}

function Report({ summary, health }: { readonly summary: Summary; readonly health: ReactNode }) {
  const { totals, range, last_call_at } = summary;
  if (totals.calls === 0) {
    return (
      <>
        <EmptyCard
          icon={Moon}
          title={`No calls in the ${range.title}`}
          action={<ButtonLink to={urls.decisions({ kind: "call" })}>See earlier calls</ButtonLink>}
        >
          {last_call_at !== null && (
            <>
              The latest was on <Time at={last_call_at} as="date" />.
            </>
          )}
        </EmptyCard>
        {health}
      </>
    );
  }
  return (
    <>
      <Totals summary={summary} />
      <Timeline summary={summary} />
      <div className={styles.pairs}>
        <TopRules summary={summary} />
        <TopAgents summary={summary} />
        <UnmatchedTools summary={summary} />
        {health}
      </div>
    </>
  );
}

function Ranges({ current }: { readonly current: Range }) {
  const [search] = useSearchParams();
  return (
    <nav className={styles.ranges} aria-label="Range">
      {RANGES.map(({ id, label, title }) => (
        <Link
          key={id}
          to={`?${withParams(search, { range: id })}`}
          title={`The ${title}`}
          aria-current={id === current.id || undefined}
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}

function NotEnforcedNotice({ enforcement }: { readonly enforcement: ActivePolicy }) {
  const gap = enforcementGap(enforcement);
  return (
    gap && (
      <Notice tone="caution" action={<ButtonLink to={urls.policy}>Go to the policy</ButtonLink>}>
        <b>{gap.headline}</b> {gap.reasons.join(" ")}
      </Notice>
    )
  );
}

function NotStoppedNotice({ summary }: { readonly summary: Summary }) {
  const { allowed_against_policy: calls, range } = summary;
  const review = <ButtonLink to={callsUrl(summary, { action: "allow", severity: "high" })}>Review</ButtonLink>;
  return (
    calls > 0 && (
      <Notice tone="danger" action={review}>
        <b>{pluralize(calls, "call")} went ahead against the policy</b> in the {range.title}, because no decision came
        in time.
      </Notice>
    )
  );
}

function PendingNotice() {
  const pending = usePendingCount();
  return (
    pending > 0 && (
      <Notice action={<ButtonLink to={urls.approvals}>Review</ButtonLink>}>
        <b>{pluralize(pending, "request waits", "requests wait")}</b> for approval.
      </Notice>
    )
  );
}
