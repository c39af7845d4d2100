import { Link } from "react-router";
import { ACTIONS } from "../ui/badge.tsx";
import { numeral } from "../ui/text.tsx";
import styles from "./overview.module.css";
import { callsSince, type Summary } from "./queries.ts";
import { SERIES } from "./series.ts";

const PERCENT = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const SHARE_SHOWN_MIN = 0.001;

/** A rare block must not round to none, nor the rest to all. */
function shareOf(count: number, total: number): string {
  const share = total === 0 ? 0 : count / total;
  if (share > 0 && share < SHARE_SHOWN_MIN) return `under ${PERCENT.format(SHARE_SHOWN_MIN)}`;
  return share < 1 && share > 1 - SHARE_SHOWN_MIN
    ? `over ${PERCENT.format(1 - SHARE_SHOWN_MIN)}`
    : PERCENT.format(share);
}

export function Figures({ summary }: { readonly summary: Summary }) {
  const { totals, range } = summary;
  return (
    <ul className={styles.figures} aria-label="Totals">
      <li>
        <Link to={callsSince(summary)}>
          <span>Calls</span> <b>{numeral(totals.calls)}</b> <small>{range.title}</small>
        </Link>
      </li>
      {SERIES.map((action) => (
        <li key={action}>
          <Link to={callsSince(summary, { action })}>
            <span>
              <i className={styles.swatch} data-tone={ACTIONS[action].tone} />
              {ACTIONS[action].label}
            </span>{" "}
            <b>{numeral(totals[action])}</b> <small>{shareOf(totals[action], totals.calls)}</small>
          </Link>
        </li>
      ))}
    </ul>
  );
}
