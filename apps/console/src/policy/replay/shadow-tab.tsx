/** The Shadow tab, which shows the shadow policy and its report on live calls. */

import { useQuery } from "@tanstack/react-query";
import { Layers } from "lucide-react";
import { api, unwrap } from "../../api/client.ts";
import { hasStatus } from "../../api/errors.ts";
import { Card, Facts } from "../../ui/page.tsx";
import { Empty, Liveness, Loaded, Notice } from "../../ui/states.tsx";
import { Time } from "../../ui/time.tsx";
import { describeConflict, shadowBase } from "../changing/conflict.ts";
import { PolicyDiff } from "../changing/policy-diff.tsx";
import { usePolicyState } from "../context.ts";
import { DraftErrors } from "../draft/draft-state.tsx";
import { effectiveMode, ModeBadge } from "../mode.tsx";
import { FLOW, storedKey } from "../queries.ts";
import { ReportView } from "../report/report-view.tsx";
import { PromoteButton, RemoveButton, SetButton, type Shadow } from "./shadow-actions.tsx";

const POLL_MS = 5000;
const CATCHING_UP_POLL_MS = 500;

export function ShadowTab() {
  const query = useQuery<Shadow | null>({
    queryKey: storedKey("shadow"),
    refetchInterval: ({ state }) => (state.data?.caught_up === false ? CATCHING_UP_POLL_MS : POLL_MS),
    queryFn: ({ signal }) =>
      unwrap(api.GET(`${FLOW}/shadow`, { signal })).catch((error) => {
        if (hasStatus(error, 404)) return null;
        throw error;
      }),
  });
  return (
    <>
      <DraftErrors />
      <Loaded query={query}>
        {(shadow) => (shadow ? <Running shadow={shadow} error={query.error} /> : <NoShadow />)}
      </Loaded>
      {query.error && query.data === undefined && (
        // A shadow that keeps failing has no report, and the user must still be able to replace or remove it.
        <div className="row">
          <SetButton isReplacing />
          <RemoveButton />
        </div>
      )}
    </>
  );
}

function NoShadow() {
  return (
    <Card>
      <Empty icon={Layers} title="No shadow is running" action={<SetButton isReplacing={false} />}>
        A shadow judges live calls beside the policy in force, and answers none of them. Read its report for a while,
        and then promote it.
      </Empty>
    </Card>
  );
}

function Running({ shadow, error }: { readonly shadow: Shadow; readonly error: Error | null }) {
  const { saved, draft } = usePolicyState();
  const isOfDraft = JSON.stringify(shadow.policy) === JSON.stringify(draft.check.policy);
  const actions = (
    <>
      <RemoveButton />
      <SetButton isReplacing />
      <PromoteButton shadow={shadow} />
    </>
  );
  return (
    <>
      <Card title={`Shadow ${shadow.id}`} lead="It judges live calls, and answers none of them." actions={actions}>
        <Facts
          of={{
            Set: <Time at={shadow.set_at} as="date" />,
            "Its own mode": (
              <span className="row">
                <ModeBadge mode={effectiveMode(shadow.policy)} /> {shadow.enforce && "Reported as if enforced"}
              </span>
            ),
            "Your draft": isOfDraft ? "The same policy" : "Another policy",
          }}
        />
        {shadow.policy_version !== saved.version && (
          <Notice tone="caution">
            {describeConflict(shadowBase(shadow.policy_version), saved.version)} Promoting it may undo that change.
          </Notice>
        )}
        <details>
          <summary>What promoting it would change</summary>
          <PolicyDiff before={saved.policy} after={shadow.policy} label="From the saved policy to the shadow" />
        </details>
      </Card>
      {shadow.report.calls === 0 && shadow.caught_up ? (
        <Card title="Report so far" actions={<Liveness error={error} />}>
          <Empty icon={Layers} title="No calls since the shadow was set">
            The report fills in as agents make calls.
          </Empty>
        </Card>
      ) : (
        <ReportView report={shadow.report} title="Report so far" actions={<Liveness error={error} />}>
          {!shadow.caught_up && <Notice>The shadow is catching up, so the latest calls are missing.</Notice>}
        </ReportView>
      )}
    </>
  );
}
