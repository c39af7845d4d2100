/** The "Try a flow" tab, which asks the server how the draft would judge a simulated session. */

import { skipToken, useQuery } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { api } from "../../api/client.ts";
import { Card } from "../../ui/page.tsx";
import { Empty, Loaded, Notice } from "../../ui/states.tsx";
import { usePolicyState } from "../context.ts";
import { DraftErrors, useDraftSummary } from "../draft/draft-state.tsx";
import { useSessionStorage } from "../draft/session-storage.ts";
import { FLOW, type Policy } from "../queries.ts";
import { buildRequestBody, type Flow, NO_FLOW } from "./flow.ts";
import { FlowForm } from "./flow-form.tsx";
import styles from "./try.module.css";
import { Verdict } from "./verdict.tsx";

function simulate(flow: Flow, policy: Policy, signal: AbortSignal) {
  const text = buildRequestBody(flow, policy);
  return api.POST(`${FLOW}/simulate`, { body: { tool_name: flow.call.tool }, bodySerializer: () => text, signal });
}

/** The last flow is judged again whenever the draft changes, so a user can switch between the editor and this tab. */
export function TryTab() {
  const { policy } = usePolicyState().draft.check;
  const [[typed, setTyped], [tried, setTried]] = [
    useSessionStorage<Flow>("typed-flow"),
    useSessionStorage<Flow>("tried-flow"),
  ];
  const flow = typed ?? NO_FLOW;
  const isTried = JSON.stringify(flow) === JSON.stringify(tried);
  const simulation = useQuery({
    queryKey: ["policy-simulation", tried, policy],
    gcTime: 0,
    staleTime: Number.POSITIVE_INFINITY,
    queryFn: tried && policy ? ({ signal }) => simulate(tried, policy, signal) : skipToken,
  });
  const judge = () => (isTried && policy ? simulation.refetch() : setTried(flow));
  return (
    <>
      <DraftErrors />
      <div className={styles.sides}>
        <Card
          title="An imagined session"
          lead={`It is judged by the draft, and nothing is recorded. ${useDraftSummary()}`}
        >
          <FlowForm flow={flow} isBusy={simulation.isFetching} onChange={setTyped} onSubmit={judge} />
        </Card>
        <Card title="Verdict">
          <div className="stack" aria-live="polite">
            {tried && policy ? (
              <>
                {!isTried && <Notice>The session has been edited since. Judge the call again.</Notice>}
                <Loaded query={simulation}>{(result) => <Verdict result={result} policy={policy} />}</Loaded>
              </>
            ) : (
              <Empty icon={FlaskConical} title="No call judged yet">
                Say what an agent has read and what it then calls, to see what the draft would answer, and why.
              </Empty>
            )}
          </div>
        </Card>
      </div>
    </>
  );
}
