/** The dialog that confirms every change of the active policy. It shows the diff, and warns of risks and conflicts. */

import { type ReactNode, useState } from "react";
import { FormDialog } from "../../ui/dialog.tsx";
import { CheckField } from "../../ui/fields.tsx";
import { Notice } from "../../ui/states.tsx";
import { usePolicyState } from "../context.ts";
import { type EffectiveMode, effectiveMode, FAILS_OPEN, failsOpen } from "../mode.tsx";
import { type Policy, withReload } from "../queries.ts";
import { PolicyDiff } from "./policy-diff.tsx";

/** The version that a change was made for. `since` says in words when that was. */
type BaseVersion = { readonly version: number; readonly since: string };

export const draftBase = (version: number): BaseVersion => ({ version, since: "this draft was begun" });
export const shadowBase = (version: number): BaseVersion => ({ version, since: "the shadow was set" });

export function describeConflict({ version, since }: BaseVersion, active: number): string {
  return `The policy has gone from version ${version} to ${active} since ${since}.`;
}

const UNENFORCED: Readonly<Record<Exclude<EffectiveMode, "enforce">, string>> = {
  monitor: "In monitor mode the rules only report, and every call that they would stop goes through.",
  disabled: "A disabled policy judges no call.",
  none: "With no policy, no flow is judged.",
};

type Props = {
  readonly title: string;
  readonly submitLabel: string;
  /** The new policy, or null to remove the policy. */
  readonly next: Policy | null;
  /** The version that the change was made for. The default is the version that is active when the dialog opens. */
  readonly base?: BaseVersion;
  /** Makes the change. It receives the version that the diff was shown against. */
  readonly onSubmit: (ifVersion: number) => Promise<unknown>;
  /** Called after the new version has been loaded. */
  readonly onChanged?: () => void;
  readonly onClose: () => void;
  readonly children?: ReactNode;
};

export function ChangeDialog({ next, base: given, onSubmit, onChanged, children, ...dialog }: Props) {
  const { saved, tenant } = usePolicyState();
  const [opened] = useState({ version: saved.version, since: "you opened this" });
  // Keep showing the old version after submitting, or the user's own change would briefly look like a conflict.
  const [submitted, setSubmitted] = useState<typeof saved | null>(null);
  const [{ version, policy }, base] = [submitted ?? saved, given ?? opened];
  const [before, after] = [effectiveMode(policy), effectiveMode(next)];
  const hasConflict = version !== base.version;
  const turnsOff = before === "enforce" && after !== "enforce";

  async function submit(): Promise<void> {
    setSubmitted(saved);
    try {
      await withReload(onSubmit(version));
    } catch (error) {
      setSubmitted(null);
      throw error;
    }
    onChanged?.();
    dialog.onClose();
  }

  return (
    <FormDialog {...dialog} isWide isDangerous={turnsOff || hasConflict || next === null} onSubmit={submit}>
      {children}
      {turnsOff && (
        <Notice tone="caution">
          <b>This turns enforcement off.</b> {UNENFORCED[after]}
        </Notice>
      )}
      {before !== "enforce" && after === "enforce" && (
        <Notice>
          {tenant.mode === "monitor"
            ? "The policy will be in enforce mode, and will stop nothing while the tenant only monitors."
            : "This turns enforcement on. From the next call, the rules block and hold."}
        </Notice>
      )}
      {failsOpen(next) && !failsOpen(policy) && (
        <Notice tone="caution">
          <b>The policy will fail open.</b> {FAILS_OPEN}
        </Notice>
      )}
      <PolicyDiff before={policy} after={next} label={policy ? `Changes from version ${version}` : "The new policy"} />
      {hasConflict && (
        <Notice tone="caution">
          <div className="stack">
            <p>
              <b>{describeConflict(base, version)}</b> Going on may undo that change. The lines above are compared with
              version {version}.
            </p>
            <CheckField key={version} required label={`Replace version ${version} all the same`} />
          </div>
        </Notice>
      )}
    </FormDialog>
  );
}
