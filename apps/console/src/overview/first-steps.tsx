import { ArrowRight } from "lucide-react";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { AgentStep } from "./agent-step.tsx";
import { CallStep } from "./call-step.tsx";
import { PolicyStep } from "./policy-step.tsx";
import { type Enforcement, useAgentIds } from "./queries.ts";
import styles from "./steps.module.css";

type FirstStepsProps = { readonly enforcement: Enforcement; readonly hasCalls: boolean; readonly onLeave: () => void };

export function FirstSteps({ enforcement, hasCalls, onLeave }: FirstStepsProps) {
  return (
    <Card title="Three steps to your first decision" isFlush>
      <Loaded query={useAgentIds()}>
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
