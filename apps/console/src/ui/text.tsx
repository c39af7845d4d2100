/** Shows untrusted text safely, and formats numbers and counts. */

import { escapeOf, HIDDEN_IN_NAME } from "@headgate/common/invisible-characters";
import type { ReactNode } from "react";
import { Fragment } from "react";
import { Link, type LinkProps } from "react-router";
import { CopyButton } from "./button.tsx";
import styles from "./text.module.css";

const HIDDEN_RUN = new RegExp(`((?:${HIDDEN_IN_NAME.source})+)`, "u");
const ESCAPES_SHOWN_MAX = 8;

/** Marks a visible stand-in for something that would otherwise be invisible. */
export function Revealed({ title, children }: { readonly title?: string; readonly children: ReactNode }) {
  return (
    <mark className={styles.revealed} title={title}>
      {children}
    </mark>
  );
}

function escapesOf(run: string): string {
  const characters = [...run];
  const more = characters.length - ESCAPES_SHOWN_MAX;
  return escapeOf(characters.slice(0, ESCAPES_SHOWN_MAX).join("")) + (more > 0 ? ` and ${more} more` : "");
}

type NameProps = {
  readonly text: string;
  /** Uses the monospace font, as for a tool, a rule or an id. */
  readonly isCode?: boolean;
  /** Keeps the text on one line, and truncates it if it is too long. */
  readonly isClipped?: boolean;
};

/**
 * Shows any text that an agent or a user chose. Invisible characters are revealed, and the text cannot change the
 * direction of the text around it.
 */
export function Name({ text, isCode = false, isClipped = false }: NameProps) {
  const parts = text.split(HIDDEN_RUN).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <Revealed key={index} title="Invisible characters">
        {escapesOf(part)}
      </Revealed>
    ),
  );
  const className = [isClipped ? styles.clipped : styles.name, isCode && styles.code].filter(Boolean).join(" ");
  return (
    <bdi className={className} title={isClipped ? text : undefined}>
      {parts}
    </bdi>
  );
}

export function NameLink({ to, replace, ...name }: NameProps & Pick<LinkProps, "to" | "replace">) {
  return (
    <Link to={to} replace={replace}>
      <Name {...name} />
    </Link>
  );
}

/** Shows the names of rules, apps or agents, separated by commas. */
export function CodeNames({ names }: { readonly names: readonly string[] }) {
  return names.map((name, index) => (
    <Fragment key={name}>
      {index > 0 && ", "}
      <Name text={name} isCode />
    </Fragment>
  ));
}

/** Shows each text as an item of the enclosing list. The texts must be distinct. */
export function NameItems({ texts, isCode }: { readonly texts: readonly string[]; readonly isCode?: boolean }) {
  return texts.map((text) => (
    <li key={text}>
      <Name text={text} isCode={isCode} />
    </li>
  ));
}

/** Shows a command or a secret, with a button that copies it. */
export function Snippet({ text, label }: { readonly text: string; readonly label: string }) {
  return (
    <div className={styles.snippet}>
      <pre>{text}</pre>
      <CopyButton text={text} label={`Copy ${label}`} />
    </div>
  );
}

const NUMBERS = new Intl.NumberFormat("en");

export function formatNumber(count: number): string {
  return NUMBERS.format(count);
}

/** Writes a count with its noun, as in "1 call" or "2,000 calls". */
export function pluralize(count: number, one: string, many = `${one}s`): string {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}
