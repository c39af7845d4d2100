/** The live list of decisions, with its controls. New rows are buffered while the user is reading. */

import { useMutation } from "@tanstack/react-query";
import { Activity, ArrowUp, Pause, Play, SearchX } from "lucide-react";
import { useLayoutEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import { useSearchParams } from "react-router";
import { useLongPoll } from "../api/long-poll.ts";
import { urls } from "../shell/urls.ts";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Card } from "../ui/page.tsx";
import { Empty, Failure, Liveness, Loading } from "../ui/states.tsx";
import { More } from "../ui/table.tsx";
import { formatNumber, Name } from "../ui/text.tsx";
import { type AuditQuery, createAuditReader } from "./audit.ts";
import { OpenedEvent } from "./event-dialog.tsx";
import styles from "./feed.module.css";
import { countOf, Feed } from "./feed.ts";
import { FeedTable } from "./feed-table.tsx";
import { type Filter, parseSeconds } from "./filter.ts";

function onScroll(listener: () => void): () => void {
  addEventListener("scroll", listener, { passive: true });
  return () => removeEventListener("scroll", listener);
}

export function FeedCard({ filter, query }: { readonly filter: Filter; readonly query: AuditQuery }) {
  const untilSeconds = filter.until === undefined ? Number.POSITIVE_INFINITY : parseSeconds(filter.until);
  const [feed] = useState(() => new Feed(createAuditReader(query), untilSeconds));
  const { shown, buffered, after, isBehind, isSuspended } = useSyncExternalStore(feed.subscribe, feed.getState);
  const rows = useMemo(() => shown?.flatMap(({ events }) => events), [shown]);

  const [isPaused, setPaused] = useState(false);
  const [isReading, setReading] = useState(false);
  const isScrolled = useSyncExternalStore(onScroll, () => scrollY > 0);
  const isOpen = useSearchParams()[0].has("event");
  const isFrozen = isPaused || isOpen || (Boolean(rows?.length) && (isReading || isScrolled));
  useLayoutEffect(() => feed.setFrozen(isFrozen), [feed, isFrozen]);

  const [isOver] = useState(untilSeconds <= Date.now() / 1000);
  const [attempt, setAttempt] = useState(0);
  const subject = after === null ? `start ${attempt}` : isSuspended || isOver ? null : "follow";
  const error = useLongPoll(subject, (signal) => feed.poll(signal));
  const older = useMutation({ mutationFn: () => feed.loadOlder(), onMutate: () => setPaused(true) });
  const bar = useRef<HTMLElement>(null);
  const olderButton = useRef<HTMLButtonElement>(null);

  const [count, olderCursor] = [countOf(buffered), shown?.at(-1)?.before];
  function showNewest(): void {
    feed.showNewest();
    bar.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  function togglePause(): void {
    setPaused(!isPaused);
    if (isPaused) scrollTo(0, 0);
  }
  if (!rows) {
    return error ? (
      <Failure error={error} onRetry={() => setAttempt(attempt + 1)} />
    ) : (
      <Card>
        <Loading />
      </Card>
    );
  }
  return (
    <Card isFlush>
      <section ref={bar} tabIndex={-1} aria-label="Updates" className={styles.bar}>
        {isOver ? (
          <span className="quiet">This period has ended</span>
        ) : (
          <Liveness error={error} isPaused={isFrozen && !error} />
        )}
        <div className={styles.reason}>
          {error ? (
            <Name text={error.message} isClipped />
          ) : (
            isFrozen && !isPaused && !isOver && <span>while you read</span>
          )}
        </div>
        {isFrozen && (count > 0 || isBehind) && (
          <Button look="primary" icon={ArrowUp} isBusy={after === null && !error} onClick={showNewest}>
            {count > 0 ? `Show ${formatNumber(count)}${isBehind ? "+" : ""} new` : "Show the newest"}
          </Button>
        )}
        {!isOver && (
          <Button icon={isPaused ? Play : Pause} onClick={togglePause}>
            {isPaused ? "Resume" : "Pause"}
          </Button>
        )}
        {olderCursor && (
          <button type="button" className={styles.skip} onClick={() => olderButton.current?.focus()}>
            Skip the rows
          </button>
        )}
      </section>
      {rows.length > 0 ? <FeedTable rows={rows} onReading={setReading} /> : <EmptyFeed filter={filter} />}
      <Failure error={older.error} onRetry={older.mutate} />
      {rows.length > 0 && (
        <More>
          {olderCursor ? (
            <Button ref={olderButton} isBusy={older.isPending} onClick={() => older.mutate()}>
              Load older
            </Button>
          ) : (
            <span className="quiet">There is nothing older.</span>
          )}
        </More>
      )}
      <OpenedEvent among={rows} />
    </Card>
  );
}

function EmptyFeed({ filter }: { readonly filter: Filter }) {
  if (Object.entries(filter).some(([key, value]) => key !== "kind" || value !== "call")) {
    const action = <ButtonLink to={urls.decisions()}>Show all calls</ButtonLink>;
    return (
      <Empty icon={SearchX} title="Nothing matches these filters" action={action}>
        Names are matched whole, and case counts.
      </Empty>
    );
  }
  const action = <ButtonLink to={urls.overview}>Connect an agent</ButtonLink>;
  return (
    <Empty icon={Activity} title="No calls yet" action={action}>
      Each call that an agent makes through Headgate shows here as it is decided.
    </Empty>
  );
}
