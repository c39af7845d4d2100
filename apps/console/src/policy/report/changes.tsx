import { CHANGE_LABELS, CHANGES, type Change, type Counts, figure } from "@headgate/replay/wording";
import type { Tone } from "../../ui/badge.tsx";
import styles from "./report.module.css";

export const CHANGE_TONES: Readonly<Record<Change, Tone>> = {
  newly_blocked: "danger",
  newly_held: "caution",
  newly_allowed: "good",
  newly_warned: "note",
  no_longer_warned: "accent",
};

export function ChangeLabel({ change }: { readonly change: Change }) {
  return (
    <span className={styles.change} data-tone={CHANGE_TONES[change]}>
      {CHANGE_LABELS[change]}
    </span>
  );
}

export function spokenChanges(counts: Counts): string {
  return CHANGES.filter((change) => counts[change] > 0)
    .map((change) => `${figure(counts[change])} ${CHANGE_LABELS[change].toLowerCase()}`)
    .join(", ");
}

/** The parts of one stacked bar, whose whole length stands for `peak`. */
export function Stack({ counts, peak }: { readonly counts: Counts; readonly peak: number }) {
  return CHANGES.filter((change) => counts[change] > 0).map((change) => (
    <i key={change} data-tone={CHANGE_TONES[change]} style={{ flexBasis: `${(100 * counts[change]) / peak}%` }} />
  ));
}
