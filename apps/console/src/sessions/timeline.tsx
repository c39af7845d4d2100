/** The list of a session's events. It is virtualised, because a session can have tens of thousands. */

import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowUp, ChevronDown, ChevronRight } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { EventBadge, useOpenEvent } from "../decisions/event-dialog.tsx";
import { badgeOf } from "../decisions/event-text.ts";
import { Button } from "../ui/button.tsx";
import { formatNumber, Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import type { Entry, EventPattern } from "./entries.ts";
import { type EntryGroup, groupEntries } from "./groups.ts";
import styles from "./timeline.module.css";

const ROW_REM = 3.25;
const CHANGES: Partial<Record<string, string>> = {
  "session.clear": "Session cleared",
  "session.dismiss": "Finding dismissed",
  "prompt.record": "Prompt recorded",
  "token.issue": "Token issued",
};

/** A row of the list. `group` is set on a row that stands for several entries. */
type Row = { readonly key: string; readonly entry: Entry; readonly group?: EntryGroup; readonly isInGroup?: boolean };

function rowsOf(groups: readonly EntryGroup[], opened: ReadonlySet<string>): Row[] {
  return groups.flatMap((group): Row | Row[] => {
    const [entry] = group.entries;
    if (group.entries.length === 1) return { key: entry.id, entry };
    const head = { key: `run ${group.id}`, entry, group };
    return opened.has(group.id)
      ? [head, ...group.entries.map((entry) => ({ key: entry.id, entry, isInGroup: true }))]
      : head;
  });
}

/** Lists entries newest first. While the list is scrolled, newer entries are kept back so that no row moves. */
export function Timeline({ entries }: { readonly entries: readonly Entry[] }) {
  const open = useOpenEvent();
  const scroller = useRef<HTMLDivElement>(null);
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set());
  const [frozenAt, setFrozenAt] = useState<number | null>(null);
  const shown = useMemo(
    () => (frozenAt === null ? entries : entries.filter(({ sequence }) => sequence <= frozenAt)),
    [entries, frozenAt],
  );
  const rows = useMemo(() => rowsOf(groupEntries(shown), opened), [shown, opened]);
  const [rowPx] = useState(() => ROW_REM * Number.parseFloat(getComputedStyle(document.documentElement).fontSize));
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowPx,
    overscan: 6,
  });
  function toggle({ id }: EntryGroup): void {
    const next = new Set(opened);
    if (!next.delete(id)) next.add(id);
    setOpened(next);
  }
  function showNewer(): void {
    scroller.current?.focus({ preventScroll: true });
    scroller.current?.scrollTo(0, 0);
  }
  return (
    <div className={styles.timeline}>
      {shown.length < entries.length && (
        <div className={styles.newer}>
          <Button look="primary" icon={ArrowUp} onClick={showNewer}>
            {formatNumber(entries.length - shown.length)} newer
          </Button>
        </div>
      )}
      <div
        ref={scroller}
        tabIndex={-1}
        className={styles.scroller}
        onScroll={({ currentTarget }) =>
          setFrozenAt(currentTarget.scrollTop > 0 ? (frozenAt ?? entries[0]?.sequence ?? null) : null)
        }
      >
        <ol aria-label="Events, newest first" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start, size }) => {
            const row = rows[index];
            if (!row) return null;
            const { key, entry, group } = row;
            const isOpen = group && opened.has(group.id);
            return (
              <li key={key} aria-posinset={index + 1} aria-setsize={rows.length} style={{ top: start, height: size }}>
                <button
                  type="button"
                  className={styles.row}
                  data-tone={badgeOf(entry.pattern).tone}
                  data-inner={row.isInGroup}
                  aria-expanded={isOpen}
                  aria-haspopup={group ? undefined : "dialog"}
                  onClick={() => (group ? toggle(group) : open(entry))}
                >
                  <span className={styles.line}>
                    <Title pattern={entry.pattern} />
                    {group && (
                      <span className={styles.times}>
                        ×{formatNumber(group.entries.length)}
                        {isOpen ? <ChevronDown /> : <ChevronRight />}
                      </span>
                    )}
                    <Time at={entry.at} as="clock" />
                  </span>
                  <span className={styles.line}>
                    <EventBadge event={entry.pattern} />
                    <span className={styles.why}>
                      <Name text={reasonOf(entry.pattern)} isClipped />
                    </span>
                  </span>
                </button>
              </li>
            );
          })}
        </ol>
      </div>
    </div>
  );
}

function Title({ pattern: { tool, action } }: { readonly pattern: EventPattern }) {
  return <Name text={tool ?? CHANGES[action] ?? action} isCode={tool !== null} isClipped />;
}

function reasonOf({ kind, rules, guardrail, tags, message, isApproved }: EventPattern): string {
  if (kind === "call") return isApproved ? "with approval" : rules.join(", ") || (guardrail ?? "");
  return kind === "output" ? tags.join(", ") : kind === "approval" ? message : "";
}
