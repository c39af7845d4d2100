/** The page on which an approver reviews one request and votes on it. */

import { Inbox } from "lucide-react";
import { use, useMemo } from "react";
import { Link, useParams } from "react-router";
import { hasStatus } from "../api/errors.ts";
import { urls } from "../shell/urls.ts";
import { useSignIn } from "../sign-in/current.ts";
import { Card, Facts, Page } from "../ui/page.tsx";
import { EmptyCard, Liveness, Loaded, Notice } from "../ui/states.tsx";
import { formatNumber, Name, pluralize } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { Arguments } from "./arguments.tsx";
import { Destination } from "./destination.tsx";
import { HOSTS_MAX } from "./hosts.ts";
import { type Inspection, inspectArguments } from "./inspection.ts";
import { Reasons } from "./reasons.tsx";
import styles from "./request.module.css";
import { type Request, useRequest, WatchContext } from "./requests.ts";
import { StatusBadge } from "./status.tsx";
import { Voting } from "./voting.tsx";

const BACK = { to: urls.approvals, label: "Approvals" };

export function RequestPage() {
  const { id = "" } = useParams();
  const query = useRequest(id);
  const request = query.data?.request;
  const heading = request && (
    <span className="row">
      <Name text={request.tool_name} />
      <StatusBadge status={request.status} />
    </span>
  );
  const lead = request && (
    <>
      <Name text={request.agent_key} /> asked to make this call <Time at={request.created_at} />.
    </>
  );
  const liveness = <Liveness error={use(WatchContext)} />;
  return (
    <Page title="Approval request" heading={heading} lead={lead} back={BACK} actions={request && liveness}>
      {hasStatus(query.error, 404) ? (
        <EmptyCard icon={Inbox} title="There is no such request">
          A request is kept for 7 days after it runs out. Check that you are signed in to its tenant.
        </EmptyCard>
      ) : (
        <Loaded query={query}>
          {({ request, tool_params_json, policy_domains }) => (
            <Review key={id} request={request} json={tool_params_json} policyDomains={policy_domains} />
          )}
        </Loaded>
      )}
    </Page>
  );
}

function warningsOf({ suspectHosts, hasAllHosts, hiddenCount, paddingCount }: Inspection): string[] {
  return [
    suspectHosts > 0 && `${pluralize(suspectHosts, "host")} could be taken for another.`,
    !hasAllHosts && `Only the first ${formatNumber(HOSTS_MAX)} hosts were checked, and there are more.`,
    hiddenCount > 0 && `The arguments have invisible characters in ${pluralize(hiddenCount, "place")}.`,
    paddingCount > 0 &&
      `The arguments have padding in ${pluralize(paddingCount, "place")}, which can push text out of sight.`,
  ].filter((warning) => warning !== false);
}

type ReviewProps = {
  readonly request: Request;
  readonly json: string | null;
  readonly policyDomains: readonly string[];
};

function Review({ request, json, policyDomains }: ReviewProps) {
  const { request_id, resource, session_id } = request;
  const inspection = useMemo(
    () => inspectArguments(json ?? "{}", resource, policyDomains),
    [json, resource, policyDomains],
  );
  const warnings = warningsOf(inspection);
  const isAdmin = useSignIn().role === "admin";
  const session = session_id && <Name text={session_id} isCode />;
  return (
    <div className={styles.review}>
      <div className="stack">
        {warnings.length > 0 && (
          <Notice tone="caution">
            <b>Look closely</b>
            <ul aria-label="Warnings">
              {warnings.map((warning) => (
                <li key={warning}>{warning}</li>
              ))}
            </ul>
          </Notice>
        )}
        <Destination request={request} hosts={inspection.hosts} />
        {json === null ? (
          <Notice tone="danger">The arguments of this call cannot be opened, so nobody can check them.</Notice>
        ) : (
          <Arguments id={request_id} json={json} entries={inspection.entries} resource={resource} />
        )}
        <Reasons violations={request.flow_violations} />
      </div>
      <div className={`stack ${styles.aside}`}>
        <Voting request={request} hasWarnings={warnings.length > 0 || json === null} />
        <Card title="Details">
          <Facts
            of={{
              Agent: <Name text={request.agent_key} />,
              User: request.user && <Name text={request.user} />,
              Session: session_id && isAdmin ? <Link to={urls.session(session_id)}>{session}</Link> : session,
              Workflow: request.workflow && <Name text={request.workflow} />,
              Opened: <Time at={request.created_at} as="date" />,
              Request: <Name text={request_id} isCode />,
            }}
          />
        </Card>
      </div>
    </div>
  );
}
