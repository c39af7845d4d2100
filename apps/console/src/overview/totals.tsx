/** The overview's row of totals: all calls, and the calls of each action. */

import { formatShare } from "@headgate/replay/wording";
import { Link } from "react-router";
import { STRICTNESS } from "../decisions/event-text.ts";
import { ACTIONS } from "../ui/badge.tsx";
import { formatNumber } from "../ui/text.tsx";
import styles from "./overview.module.css";
import { callsUrl, type Summary } from "./queries.ts";

export function Totals({ summary }: { readonly summary: Summary }) {
  const { totals, range } = summary;
  return (
    <ul className={styles.figures} aria-label="Totals">
      <li>
        <Link to={callsUrl(summary)}>
          <span>Calls</span> <b>{formatNumber(totals.calls)}</b> <small>{range.title}</small>
        </Link>
      </li>
      {STRICTNESS.map((action) => (
        <li key={action}>
          <Link to={callsUrl(summary, { action })}>
            <span>
              <i className={styles.swatch} data-tone={ACTIONS[action].tone} />
              {ACTIONS[action].label}
            </span>{" "}
            <b>{formatNumber(totals[action])}</b> <small>{formatShare(totals[action], totals.calls)}</small>
          </Link>
        </li>
      ))}
    </ul>
  );
}
