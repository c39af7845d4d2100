/** The guide that a new tenant sees on the overview: register an agent, save a policy, and make a call. */

import { ArrowRight } from "lucide-react";
import type { InForce } from "../policy/queries.ts";
import { useAgents } from "../settings/agents/registry.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { AgentStep } from "./agent-step.tsx";
import { CallStep } from "./call-step.tsx";
import { PolicyStep } from "./policy-step.tsx";
import styles from "./steps.module.css";

type FirstStepsProps = { readonly enforcement: InForce; readonly hasCalls: boolean; readonly onLeave: () => void };

export function FirstSteps({ enforcement, hasCalls, onLeave }: FirstStepsProps) {
  const { data: agents, error, refetch } = useAgents();
  return (
    <Card title="Three steps to your first decision" isFlush>
      <Loaded query={{ data: agents?.map(({ agent_id }) => agent_id), error, refetch }}>
        {(agentIds) => (
          <ol>
            <AgentStep agentIds={agentIds} />
            <PolicyStep enforcement={enforcement} />
            <CallStep agentIds={agentIds} isDone={hasCalls} />
          </ol>
        )}
      </Loaded>
      {hasCalls && (
        <div className={`row ${styles.end}`}>
          <b role="status">Your first decision is in.</b>
          <Button look="primary" icon={ArrowRight} onClick={onLeave}>
            Show the overview
          </Button>
        </div>
      )}
    </Card>
  );
}
