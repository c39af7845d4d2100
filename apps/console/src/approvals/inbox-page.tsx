/** The Approvals page, which lists approval requests by status. */

import { ChevronRight, Inbox } from "lucide-react";
import { use } from "react";
import { Link, useSearchParams } from "react-router";
import { urls } from "../shell/urls.ts";
import { useSignIn } from "../sign-in/current.ts";
import { Badge, ExposureBadge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Card, Page, Tabs } from "../ui/page.tsx";
import { Empty, Liveness, Loaded } from "../ui/states.tsx";
import { More } from "../ui/table.tsx";
import { Name, pluralize } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import styles from "./inbox.module.css";
import { type Request, useRequests, WatchContext } from "./requests.ts";
import { formatQuorum, STATUSES, StatusBadge } from "./status.tsx";

const SHOWN = ["pending", "approved", "consumed", "denied", "expired", ""] as const;

export function InboxPage() {
  const wanted = useSearchParams()[0].get("status");
  const status = SHOWN.find((each) => (each || "all") === wanted) ?? "pending";
  const query = useRequests(status);
  const tabs = SHOWN.map((each) => ({
    to: `${urls.approvals}?status=${each || "all"}`,
    label: each ? STATUSES[each].label : "All",
    isCurrent: each === status,
  }));
  return (
    <Page
      title="Approvals"
      lead="Calls that a rule holds until people agree to them."
      actions={<Liveness error={use(WatchContext)} />}
    >
      <Tabs label="Status" tabs={tabs} />
      <Card isFlush>
        <Loaded query={query}>
          {({ pages }) => {
            const [requests, total] = [pages.flatMap(({ approvals }) => approvals), pages[0]?.total ?? 0];
            return (
              <>
                <p role="status" className="unseen">
                  {pluralize(total, "request")}
                </p>
                {requests.length === 0 ? (
                  <Empty icon={Inbox} title={status === "pending" ? "Nothing waits for approval" : "No requests here"}>
                    {status === "pending"
                      ? "When a rule holds a call, it appears here at once."
                      : "A request is kept for 7 days after it runs out."}
                  </Empty>
                ) : (
                  <ul className={styles.requests} aria-label="Requests">
                    {requests.map((request) => (
                      <Row key={request.request_id} request={request} />
                    ))}
                  </ul>
                )}
                {query.hasNextPage && (
                  <More>
                    <Button isBusy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
                      Show older ({pluralize(total, "request")} in all)
                    </Button>
                  </More>
                )}
              </>
            );
          }}
        </Loaded>
      </Card>
    </Page>
  );
}

function Row({ request }: { readonly request: Request }) {
  const { request_id, tool_name, agent_key, user, status, destination, flow_violations, approvals } = request;
  const { key_id, role, via } = useSignIn();
  const isMine = (role === "approver" || via === "provider") && approvals.some((vote) => vote.key_id === key_id);
  const rules = flow_violations.filter(({ action }) => action === "require_approval");
  return (
    <li>
      <Link to={urls.request(request_id)}>
        <div>
          <div className={styles.call}>
            <b>
              <Name text={tool_name} isCode isClipped />
            </b>
            <ExposureBadge exposure={destination.exposure} />
          </div>
          <span className="quiet">
            <Name text={user ? `${agent_key}, for ${user}` : agent_key} isClipped />
          </span>
        </div>
        <div className={styles.why}>
          <Name text={rules[0]?.description || "Held by a rule"} isClipped />
          <span className="quiet">
            <Name text={rules.map(({ rule_id }) => rule_id).join(", ")} isCode isClipped />
          </span>
        </div>
        <div className={styles.standing}>
          {status !== "pending" ? (
            <StatusBadge status={status} />
          ) : (
            <Badge tone={isMine ? "good" : "caution"}>{isMine ? "You approved" : formatQuorum(request)}</Badge>
          )}
          <span className="quiet">
            <Time at={request.created_at} />
          </span>
        </div>
        <ChevronRight />
      </Link>
    </li>
  );
}
