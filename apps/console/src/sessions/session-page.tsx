/** The page of one session: its summary, its lineage graph and its timeline. */

import { Eraser, List, TagIcon, Waypoints } from "lucide-react";
import { type ReactNode, useState, useSyncExternalStore } from "react";
import { Navigate, useSearchParams } from "react-router";
import { useLongPoll } from "../api/long-poll.ts";
import { createAuditReader } from "../decisions/audit.ts";
import { OpenedEvent } from "../decisions/event-dialog.tsx";
import { urls } from "../shell/urls.ts";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { EmptyCard, Failure, Liveness, Loading, Notice } from "../ui/states.tsx";
import { formatNumber, Name, pluralize } from "../ui/text.tsx";
import { ClearDialog, DismissDialog } from "./dialogs.tsx";
import type { SessionRecord } from "./entries.ts";
import { Explorer } from "./explorer.tsx";
import { ENTRIES_MAX, History } from "./history.ts";
import styles from "./session.module.css";
import { hasFinding, readRecords } from "./session-api.ts";
import { Summary } from "./summary.tsx";

export function SessionPage() {
  const id = useSearchParams()[0].get("id");
  if (!id) return <Navigate to={urls.decisions()} replace />;
  return id === "." || id === ".." ? <UnreachableSession id={id} /> : <Session key={id} id={id} />;
}

type FrameProps = { readonly id: string; readonly actions?: ReactNode; readonly children: ReactNode };

function Frame({ id, actions, children }: FrameProps) {
  const heading = (
    <span className={styles.heading}>
      <span className="quiet">Session</span> <Name text={id} isClipped />
    </span>
  );
  return (
    <Page title="Session" heading={heading} back={{ to: urls.decisions(), label: "Decisions" }} actions={actions}>
      {children}
    </Page>
  );
}

function AllEvents({ id }: { readonly id: string }) {
  return (
    <ButtonLink to={urls.decisions({ session_id: id, kind: "all" })} icon={List}>
      All events
    </ButtonLink>
  );
}

/**
 * The page for the ids "." and "..". The API takes the id in its path, where a browser resolves these away however they
 * are encoded.
 */
function UnreachableSession({ id }: { readonly id: string }) {
  return (
    <Frame id={id}>
      <EmptyCard icon={Waypoints} title="This session cannot be drawn or cleared here" action={<AllEvents id={id} />}>
        A browser takes its id for a step in a path. Its calls are judged like any others, and each of its events names
        the reads behind it.
      </EmptyCard>
    </Frame>
  );
}

function Session({ id }: { readonly id: string }) {
  const [history] = useState(
    () => new History(createAuditReader({ session_id: id }), (signal) => readRecords(id, signal)),
  );
  const { entries, records, before, isTruncated } = useSyncExternalStore(history.subscribe, history.getState);
  const [attempt, setAttempt] = useState(0);
  const error = useLongPoll(`newer ${attempt}`, (signal) => history.poll(signal));
  const olderError = useLongPoll(before === null ? null : `older ${attempt}`, (signal) => history.loadOlder(signal));
  const [isClearing, setClearing] = useState(false);
  const [dismissing, setDismissing] = useState<SessionRecord | null>(null);

  const findings = records.filter(hasFinding);
  const newestFinding = findings.at(-1);
  const isEmpty = entries?.length === 0 && records.length === 0;
  const actions = entries && (
    <>
      <span className={styles.state}>
        {before !== null && !olderError && (
          <span className="quiet" aria-busy="true">
            Loading older events: {formatNumber(entries.length)} so far
          </span>
        )}
        <Liveness error={error} />
      </span>
      {!isEmpty && (
        <>
          <AllEvents id={id} />
          {newestFinding && (
            <Button icon={TagIcon} onClick={() => setDismissing(newestFinding)}>
              Dismiss a finding
            </Button>
          )}
          <Button icon={Eraser} onClick={() => setClearing(true)}>
            Clear the session
          </Button>
        </>
      )}
    </>
  );
  return (
    <Frame id={id} actions={actions}>
      <Failure error={error ?? olderError} onRetry={() => setAttempt(attempt + 1)} />
      {isTruncated && (
        <Notice tone="caution">
          This session is larger than the page can hold. The counts, the lines and the timeline cover its newest{" "}
          {pluralize(ENTRIES_MAX, "event")}. To search or export the rest, open all events.
        </Notice>
      )}
      {!entries && !error && <Loading />}
      {isEmpty && (
        <EmptyCard
          icon={Waypoints}
          title="Nothing is known of this session"
          action={<ButtonLink to={urls.decisions()}>Find a session</ButtonLink>}
        >
          It has made no call yet, or the log no longer keeps its calls. Ids are matched whole, and case counts.
        </EmptyCard>
      )}
      {entries && !isEmpty && (
        <>
          <Summary entries={entries} isComplete={before === null && !isTruncated} />
          <Explorer entries={entries} records={records} onDismiss={setDismissing} />
        </>
      )}
      <OpenedEvent isInSession />
      {isClearing && <ClearDialog session={id} onClose={() => setClearing(false)} />}
      {dismissing && (
        <DismissDialog session={id} findings={findings} chosen={dismissing} onClose={() => setDismissing(null)} />
      )}
    </Frame>
  );
}
