/** Coloured badges, and the badges for actions, exposures and labels. */

import type { ReactNode } from "react";
import styles from "./badge.module.css";
import { Name } from "./text.tsx";

export type Tone = "plain" | "accent" | "good" | "note" | "caution" | "danger";
/** The text and colour of a badge. */
export type BadgeSpec = { readonly label: string; readonly tone: Tone };

export function Badge({ tone = "plain", children }: { readonly tone?: Tone; readonly children: ReactNode }) {
  return (
    <span className={styles.badge} data-tone={tone}>
      {children}
    </span>
  );
}

/** The badge of each action of a verdict, from the mildest to the strictest. */
export const ACTIONS = {
  allow: { label: "Allowed", tone: "good" },
  monitor: { label: "Monitored", tone: "accent" },
  warn: { label: "Warned", tone: "note" },
  require_approval: { label: "Held", tone: "caution" },
  block: { label: "Blocked", tone: "danger" },
} as const satisfies Record<string, BadgeSpec>;

export type Action = keyof typeof ACTIONS;

export function isAction(action: string): action is Action {
  return Object.hasOwn(ACTIONS, action);
}

export function ActionBadge({ action }: { readonly action: Action }) {
  return <Badge tone={ACTIONS[action].tone}>{ACTIONS[action].label}</Badge>;
}

const EXPOSURE_TONES = { internal: "plain", external: "caution", unknown: "caution", public: "danger" } as const;

export function ExposureBadge({ exposure }: { readonly exposure: keyof typeof EXPOSURE_TONES }) {
  return <Badge tone={EXPOSURE_TONES[exposure]}>{exposure}</Badge>;
}

const CLASSIFICATION_TONES = {
  public: "plain",
  internal: "accent",
  confidential: "caution",
  restricted: "danger",
} as const;

type LabelsProps = {
  readonly classification: keyof typeof CLASSIFICATION_TONES | null;
  readonly tags: readonly string[];
  readonly untrusted: boolean;
};

/** Shows the labels of a read. */
export function Labels({ classification, tags, untrusted }: LabelsProps) {
  return (
    <span className={styles.labels}>
      {classification && <Badge tone={CLASSIFICATION_TONES[classification]}>{classification}</Badge>}
      {untrusted && <Badge tone="note">untrusted</Badge>}
      {tags.map((tag) => (
        <Badge key={tag}>
          <Name text={tag} />
        </Badge>
      ))}
    </span>
  );
}
