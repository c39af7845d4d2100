/** Notices, and the placeholders for content that is loading, is empty or has failed to load. */

import { CircleAlert, CircleCheck, Info, type LucideIcon, RotateCw, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../api/errors.ts";
import type { Tone } from "./badge.tsx";
import { Button } from "./button.tsx";
import { Card } from "./page.tsx";
import styles from "./states.module.css";
import { Name, NameItems } from "./text.tsx";

const ICONS: Partial<Record<Tone, LucideIcon>> = { good: CircleCheck, caution: TriangleAlert, danger: CircleAlert };

type NoticeProps = { readonly tone?: Tone; readonly action?: ReactNode; readonly children: ReactNode };

export function Notice({ tone = "accent", action, children }: NoticeProps) {
  const Icon = ICONS[tone] ?? Info;
  return (
    <div className={styles.notice} data-tone={tone} role={tone === "danger" ? "alert" : undefined}>
      <Icon />
      <div>{children}</div>
      {action}
    </div>
  );
}

/** Shows an error, or nothing if `error` is null. */
export function Failure({ error, onRetry }: { readonly error: Error | null; readonly onRetry?: () => unknown }) {
  if (!error) return null;
  const faults = error instanceof ApiError ? [...new Set(error.faults)] : [];
  const action = onRetry && (
    <Button icon={RotateCw} onClick={() => onRetry()}>
      Try again
    </Button>
  );
  return (
    <Notice tone="danger" action={action}>
      <Name text={error.message} />
      {faults.length > 0 && (
        <ul>
          <NameItems texts={faults} />
        </ul>
      )}
    </Notice>
  );
}

type EmptyProps = {
  readonly icon: LucideIcon;
  readonly title: string;
  readonly action?: ReactNode;
  readonly children?: ReactNode;
};

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className={styles.empty}>
      <Icon />
      <b>{title}</b>
      {children && <p className="quiet">{children}</p>}
      {action}
    </div>
  );
}

export function EmptyCard(props: EmptyProps) {
  return (
    <Card>
      <Empty {...props} />
    </Card>
  );
}

export function Loading() {
  return (
    <div className={styles.loading} role="status" aria-busy="true">
      <span className="unseen">Loading</span>
      <i />
      <i />
      <i />
    </div>
  );
}

type Query<Data> = { readonly data: Data | undefined; readonly error: Error | null; readonly refetch: () => unknown };
type LoadedProps<Data> = { readonly query: Query<Data>; readonly children: (data: Data) => ReactNode };

/** Shows a query's data, its error or a placeholder. If a refresh fails, the earlier data stays below the error. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>) {
  return (
    <>
      <Failure error={error} onRetry={refetch} />
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

/** Shows whether a page is keeping itself up to date. */
export function Liveness({ error, isPaused = false }: { readonly error: Error | null; readonly isPaused?: boolean }) {
  const [tone, label] = isPaused ? ["plain", "Paused"] : error ? ["caution", "Reconnecting"] : ["good", "Live"];
  return (
    <span className={styles.liveness} data-tone={tone} role="status" title={error?.message}>
      {label}
    </span>
  );
}
