/** The table of the decision feed. */

import { memo, useEffect, useState } from "react";
import { urls } from "../shell/urls.ts";
import { ExposureBadge } from "../ui/badge.tsx";
import { Name, NameLink } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import type { AuditEvent } from "./audit-reader.ts";
import { EventBadge, type OpenEvent, useOpenEvent } from "./event-dialog.tsx";
import styles from "./feed.module.css";

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

type FeedTableProps = {
  readonly rows: readonly AuditEvent[];
  /** Called with whether a row is under the pointer or has the keyboard's focus. */
  readonly onReading: (isReading: boolean) => void;
};

/** Unlike the shared `Table`, this keeps its column widths as rows arrive, and renders only the new rows. */
export const FeedTable = memo(function FeedTable({ rows, onReading }: FeedTableProps) {
  const open = useOpenEvent();
  const [isPointed, setPointed] = useState(false);
  const [isFocused, setFocused] = useState(false);
  useEffect(() => onReading(isPointed || isFocused), [onReading, isPointed, isFocused]);
  return (
    <table aria-label="Decisions" className={styles.table}>
      <thead>
        <tr>
          {["Time", "Action", "What", "Why", "Who", "Session"].map((title) => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody
        onPointerEnter={() => setPointed(true)}
        onPointerLeave={() => setPointed(false)}
        onFocus={({ target }) => setFocused(target.matches(":focus-visible"))}
        onBlur={() => setFocused(false)}
      >
        {rows.map((event) => (
          <Row key={event.id} event={event} onOpen={open} />
        ))}
      </tbody>
    </table>
  );
});

const Row = memo(function Row({ event, onOpen }: { readonly event: AuditEvent; readonly onOpen: OpenEvent }) {
  const { kind, action, tool, exposure, rules, session_id, message } = event;
  const isPlain = kind === "call" && action === "allow" && !event.degraded;
  return (
    <tr>
      <td className={styles.time}>
        <span>{DAY.format(event.at * 1000)} </span>
        <Time at={event.at} as="clock" />
      </td>
      <td>
        <EventBadge event={event} />
      </td>
      <td>
        <div className={styles.what}>
          <button type="button" aria-haspopup="dialog" onClick={() => onOpen(event)}>
            <Name text={tool ?? action} isCode isClipped />
          </button>
          {exposure && exposure !== "internal" && <ExposureBadge exposure={exposure} />}
        </div>
      </td>
      <td>
        {kind === "call" && rules.length > 0 ? (
          <Name text={rules.join(", ")} isCode isClipped />
        ) : (
          !isPlain && <Name text={kind === "admin" ? message.slice(action.length + 1) : message} isClipped />
        )}
      </td>
      <td>
        <Name text={event.actor ?? event.agent ?? ""} isClipped />
      </td>
      <td>{session_id && <NameLink to={urls.session(session_id)} text={session_id} isCode isClipped />}</td>
    </tr>
  );
});
