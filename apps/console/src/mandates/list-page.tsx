/** The Mandates page, which lists mandates and can filter them by agent. */

import { Network } from "lucide-react";
import { useSearchParams } from "react-router";
import { AgentField } from "../settings/agents/agent-field.tsx";
import { urls } from "../shell/urls.ts";
import { AddButton } from "../ui/dialog.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, Pager, Table, usePaging } from "../ui/table.tsx";
import { Name, NameLink } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { StatusBadge } from "./badges.tsx";
import { IssueDialog } from "./issue-dialog.tsx";
import styles from "./mandates.module.css";
import { type Mandate, useMandates } from "./queries.ts";

const COLUMNS: Column<Mandate>[] = [
  { title: "Purpose", cell: ({ mandateId, purposeId }) => <NameLink to={urls.mandate(mandateId)} text={purposeId} /> },
  { title: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
  { title: "Agent", cell: ({ agentPrincipal }) => <Name text={agentPrincipal} /> },
  { title: "Acts for", isMinor: true, cell: ({ ownerPrincipal }) => ownerPrincipal && <Name text={ownerPrincipal} /> },
  { title: "Issued", isMinor: true, cell: ({ issuedAt }) => <Time at={issuedAt} /> },
  { title: "Ends", isMinor: true, cell: ({ revokedAt, expiresAt }) => <Time at={revokedAt ?? expiresAt} /> },
];

export function ListPage() {
  const [params, setParams] = useSearchParams();
  const agent = params.get("agent") ?? "";
  const paging = usePaging(agent);
  const query = useMandates(agent || undefined, paging.cursor);
  const isUnused = !agent && query.data?.mandates.length === 0;
  return (
    <Page
      title="Mandates"
      lead="What one agent may do for one purpose, and what its runs did with that."
      actions={<AddButton label="Issue a mandate" dialog={(closable) => <IssueDialog {...closable} />} />}
    >
      {!isUnused && (
        <div className={styles.filter}>
          <AgentField
            label="Filter by agent"
            blank="All agents"
            value={agent}
            onChange={({ target: { value } }) => setParams(value ? { agent: value } : {}, { replace: true })}
          />
        </div>
      )}
      <Card isFlush>
        <Loaded query={query}>
          {({ mandates, next }) => (
            <div className={styles.list}>
              {mandates.length > 0 ? (
                <Table label="Mandates" columns={COLUMNS} rows={mandates} keyOf={({ mandateId }) => mandateId} />
              ) : (
                <Empty icon={Network} title={agent ? "This agent has no mandates" : "No mandates yet"}>
                  Issue one to give an agent a few tools for one task, in place of a key. Each call under it leaves a
                  receipt, and you can revoke it at any time.
                </Empty>
              )}
              <Pager paging={paging} next={next} />
            </div>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
