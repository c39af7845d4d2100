/** The form that starts a replay of the draft over past calls. */

import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { type ComponentProps, useId } from "react";
import { api } from "../../api/client.ts";
import { useAgents } from "../../settings/agents/registry.ts";
import { Button } from "../../ui/button.tsx";
import { CheckField, SelectField, submitTo, TextField } from "../../ui/fields.tsx";
import { Card } from "../../ui/page.tsx";
import { Failure } from "../../ui/states.tsx";
import { usePolicyState } from "../context.ts";
import { useDraftSummary } from "../draft/draft-state.tsx";
import { useSessionStorage } from "../draft/session-storage.ts";
import { effectiveMode } from "../mode.tsx";
import { FLOW, type Policy } from "../queries.ts";
import styles from "./replay.module.css";

/** The periods that can be replayed, keyed by their length in seconds. */
const WINDOWS = {
  3600: "The last hour",
  86400: "The last 24 hours",
  604800: "The last 7 days",
  2592000: "The last 30 days",
  all: "All that is kept",
};

type Choices = {
  readonly window: string;
  readonly agent: string;
  readonly baseline: string;
  readonly enforce: boolean;
};

export function ReplayForm({ onStarted }: { readonly onStarted: (id: string, policy: Policy) => void }) {
  const { saved, tenant, draft } = usePolicyState();
  const { policy, isPending: isChecking } = draft.check;
  const [chosen, keep] = useSessionStorage<Partial<Choices>>("replay-choices");
  const choose = (choice: Partial<Choices>) => keep({ ...chosen, ...choice });
  // A draft that only monitors would change no recorded verdict, so by default it is replayed as if enforced. A draft
  // that turns enforcement on is compared with what really happened, to show the effect of that.
  const stopsNothing = tenant.mode === "monitor" || effectiveMode(policy) === "monitor";
  const hidesChanges = stopsNothing && (tenant.mode === "monitor" || effectiveMode(saved.policy) === "monitor");
  const {
    window = "604800",
    agent = "",
    baseline = hidesChanges ? "saved" : "recorded",
    enforce = stopsNothing,
  } = chosen ?? {};
  const baselines: Record<string, string> = { recorded: "What really happened" };
  if (saved.policy) baselines.saved = `The saved policy, version ${saved.version}`;
  const baselinePolicy = baseline === "saved" ? saved.policy : null;

  const start = useMutation({
    async mutationFn(policy: Policy) {
      const since = window === "all" ? null : Math.floor(Date.now() / 1000) - Number(window);
      const body = { policy, baseline: baselinePolicy ?? undefined, enforce, since, agent: agent.trim() || null };
      onStarted((await api.POST(`${FLOW}/replays`, { body })).id, policy);
    },
  });

  return (
    <Card
      title="Replay the draft"
      lead={`See what it would have done to past calls. Nothing live changes. ${useDraftSummary()}`}
    >
      <form className={styles.form} onSubmit={submitTo(() => policy && !start.isPending && start.mutate(policy))}>
        <SelectField label="Calls" options={WINDOWS} value={window} onChoose={(window) => choose({ window })} />
        <AgentField agent={agent} onChange={(agent) => choose({ agent })} />
        <SelectField
          label="Compare with"
          options={baselines}
          value={baselinePolicy ? "saved" : "recorded"}
          onChoose={(baseline) => choose({ baseline })}
        />
        <div className={styles.last}>
          <EnforceField checked={enforce} onChange={({ target }) => choose({ enforce: target.checked })} />
          <Button type="submit" icon={Play} isBusy={start.isPending || isChecking} disabled={!policy && !isChecking}>
            Run the replay
          </Button>
        </div>
      </form>
      <Failure error={start.error} />
    </Card>
  );
}

/** Accepts any name, because the history also has agents that are not registered. */
function AgentField({ agent, onChange }: { readonly agent: string; readonly onChange: (agent: string) => void }) {
  const listId = useId();
  const ids = useAgents().data?.map(({ agent_id }) => agent_id);
  return (
    <div>
      <TextField
        label="Agent"
        placeholder="All agents"
        list={listId}
        value={agent}
        onChange={({ target }) => onChange(target.value)}
      />
      <datalist id={listId}>
        {ids?.map((id) => (
          <option key={id} value={id} />
        ))}
      </datalist>
    </div>
  );
}

export function EnforceField(props: ComponentProps<"input">) {
  const label = (
    <>
      As if enforced <span className="quiet">(sets aside the monitor mode of the policies and of the tenant)</span>
    </>
  );
  return <CheckField label={label} {...props} />;
}
