/** The building blocks of a page: its frame, cards, tabs and lists of facts. */

import { ChevronLeft } from "lucide-react";
import { type ReactNode, useId } from "react";
import { Link, NavLink } from "react-router";
import styles from "./page.module.css";

type PageProps = {
  /** The title of the browser tab. It is also the heading, unless `heading` is given. */
  readonly title: string;
  readonly heading?: ReactNode;
  readonly lead?: ReactNode;
  readonly back?: { readonly to: string; readonly label: string };
  readonly actions?: ReactNode;
  readonly children: ReactNode;
};

export function Page({ title, heading = title, lead, back, actions, children }: PageProps) {
  return (
    <div className={`stack ${styles.page}`}>
      <title>{`${title} · Headgate`}</title>
      <header className={styles.header}>
        <div className={styles.titles}>
          {back && (
            <Link className={styles.back} to={back.to}>
              <ChevronLeft />
              {back.label}
            </Link>
          )}
          <h1>{heading}</h1>
          {lead && <div className="quiet">{lead}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

type CardProps = {
  readonly title?: ReactNode;
  readonly lead?: ReactNode;
  readonly actions?: ReactNode;
  /** Removes the padding, for a table or a list that runs from edge to edge. */
  readonly isFlush?: boolean;
  readonly children: ReactNode;
};

/** A box of content. If it has a title, screen readers get it as a region with that name. */
export function Card({ title, lead, actions, isFlush = false, children }: CardProps) {
  const id = useId();
  return (
    <section className={styles.card} aria-labelledby={title ? id : undefined}>
      {title && (
        <header className={styles.cardHeader}>
          <div className={styles.titles}>
            <h2 id={id}>{title}</h2>
            {lead && <p className="quiet">{lead}</p>}
          </div>
          {actions && <div className="row">{actions}</div>}
        </header>
      )}
      <div className={isFlush ? styles.flush : `stack ${styles.padded}`}>{children}</div>
    </section>
  );
}

export type Tab = { readonly to: string; readonly label: ReactNode; readonly isCurrent?: boolean };

/** Links to the parts of a page. A tab is current when its path is open, unless `isCurrent` says otherwise. */
export function Tabs({ label, tabs }: { readonly label: string; readonly tabs: readonly Tab[] }) {
  return (
    <nav className={styles.tabs} aria-label={label}>
      {tabs.map(({ to, label, isCurrent }) =>
        isCurrent === undefined ? (
          <NavLink key={to} to={to} end>
            {label}
          </NavLink>
        ) : (
          <Link key={to} to={to} aria-current={isCurrent ? "page" : undefined}>
            {label}
          </Link>
        ),
      )}
    </nav>
  );
}

/** A definition list of terms and their values. A term with no value is left out. */
export function Facts({ of }: { readonly of: Readonly<Record<string, ReactNode>> }) {
  const given = Object.entries(of).filter(([, value]) => value || value === 0);
  return (
    <dl className={styles.facts}>
      {given.map(([term, value]) => (
        <div key={term}>
          <dt>{term}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
