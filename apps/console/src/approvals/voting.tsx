/** The card that shows the votes on a request, and the form for casting one. */

import { Check, X } from "lucide-react";
import { Card } from "../ui/page.tsx";
import { Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import styles from "./request.module.css";
import type { Request } from "./requests.ts";
import { quorumOf } from "./status.tsx";
import { VoteForm } from "./vote-form.tsx";

const STANDINGS = {
  pending: "It runs out",
  approved: "The agent may now make the call. Until it does, a denial voids the approval. It runs out",
  consumed: "The call went through",
  expired: "The call did not go through. The request ran out",
};

export function Voting({ request, hasWarnings }: { readonly request: Request; readonly hasWarnings: boolean }) {
  const { approvals, required_approvals, denied_by, denied_at, decision_reason } = request;
  return (
    <Card title="Decision" actions={<span role="status">{quorumOf(request)}</span>}>
      <div className={styles.quorum} aria-hidden="true">
        {Array.from({ length: required_approvals }, (_, seat) => seat).map((seat) => (
          <i key={seat} data-tone={seat < approvals.length ? "good" : "plain"} />
        ))}
      </div>
      {(approvals.length > 0 || denied_at !== null) && (
        <ul className={styles.votes} aria-label="Votes">
          {approvals.map(({ approver, approved_at, reason }) => (
            <VoteLine key={approver} verb="approved" by={approver} at={approved_at} reason={reason} />
          ))}
          {denied_at !== null && (
            <VoteLine verb="denied" by={denied_by ?? ""} at={denied_at} reason={decision_reason} />
          )}
        </ul>
      )}
      <p className="quiet">
        <Standing request={request} />
      </p>
      <VoteForm request={request} hasWarnings={hasWarnings} />
    </Card>
  );
}

function Standing({ request: { status, expires_at, consumed_at } }: { readonly request: Request }) {
  if (status === "denied") return "The call will not go through.";
  return (
    <>
      {STANDINGS[status]} <Time at={consumed_at ?? expires_at} />.
    </>
  );
}

type VoteLineProps = {
  readonly verb: "approved" | "denied";
  readonly by: string;
  readonly at: number;
  readonly reason: string | null;
};

function VoteLine({ verb, by, at, reason }: VoteLineProps) {
  return (
    <li data-tone={verb === "approved" ? "good" : "danger"}>
      {verb === "approved" ? <Check /> : <X />}
      <div>
        <b>
          <Name text={by} />
        </b>{" "}
        <span className="quiet">
          {verb} <Time at={at} />
        </span>
        {reason && (
          <p>
            <Name text={reason.replace(/\s*\n\s*/g, " ")} />
          </p>
        )}
      </div>
    </li>
  );
}
