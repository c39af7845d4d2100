/** The card that shows the votes on a request, and the form for casting one. */

import { useMutation } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import type { SubmitEvent } from "react";
import { useSignIn } from "../sign-in/current.ts";
import { Button } from "../ui/button.tsx";
import { readText, TextArea, TextField } from "../ui/fields.tsx";
import { Card } from "../ui/page.tsx";
import { Failure, Notice } from "../ui/states.tsx";
import { Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { announce } from "../ui/toasts.tsx";
import styles from "./request.module.css";
import { castVote, type Request, type Vote } from "./requests.ts";
import { formatQuorum } from "./status.tsx";

const STATUS_TEXTS = {
  pending: "It runs out",
  approved: "The agent may now make the call. Until it does, a denial voids the approval. It runs out",
  consumed: "The call went through",
  expired: "The call did not go through. The request ran out",
};

type VotingProps = { readonly request: Request; readonly hasWarnings: boolean };

export function Voting({ request, hasWarnings }: VotingProps) {
  const { approvals, required_approvals, denied_by, denied_at, decision_reason } = request;
  return (
    <Card title="Decision" actions={<span role="status">{formatQuorum(request)}</span>}>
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
        <StatusText request={request} />
      </p>
      <VoteForm request={request} hasWarnings={hasWarnings} />
    </Card>
  );
}

function StatusText({ request: { status, expires_at, consumed_at } }: { readonly request: Request }) {
  if (status === "denied") return "The call will not go through.";
  return (
    <>
      {STATUS_TEXTS[status]} <Time at={consumed_at ?? expires_at} />.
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

const VOTER_KEY = "headgate-voter";

function VoteForm({ request, hasWarnings }: VotingProps) {
  const { key_id, name, role, via } = useSignIn();
  const namesVoter = role === "admin" && via === "key";
  const hasApproved = !namesVoter && request.approvals.some((vote) => vote.key_id === key_id);
  const mayApprove = request.status === "pending" && !hasApproved;

  async function vote(given: Vote): Promise<void> {
    const after = await castVote(request.request_id, given);
    announce(given.verb === "deny" ? "The request is denied" : `Your approval counts: ${formatQuorum(after)}`);
  }
  const { mutate, isPending, variables, error } = useMutation({ mutationFn: vote });

  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const { currentTarget, nativeEvent } = event;
    const form = new FormData(currentTarget, nativeEvent.submitter);
    const [verb, approver] = [readText(form, "verb"), readText(form, "approver")];
    if (isPending || (verb !== "approve" && verb !== "deny")) return;
    if (namesVoter) sessionStorage.setItem(VOTER_KEY, approver);
    const onSuccess = (): void => {
      currentTarget.reset();
      document.querySelector("main")?.focus({ preventScroll: true });
    };
    mutate({ verb, approver, reason: readText(form, "reason") }, { onSuccess });
  }

  const casts = (verb: Vote["verb"]) =>
    ({ type: "submit", name: "verb", value: verb, isBusy: isPending && variables.verb === verb }) as const;

  if (request.status !== "pending" && request.status !== "approved") return <Failure error={error} />;
  return (
    <form className="stack" onSubmit={submit}>
      {namesVoter && (
        <TextField
          label="Your name"
          name="approver"
          required
          maxLength={256}
          defaultValue={sessionStorage.getItem(VOTER_KEY) ?? ""}
          hint="An admin key votes for a named person, and counts once."
          // Enter would press the first button, and a vote must never be cast by accident.
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      <TextArea
        label="Reason"
        name="reason"
        required
        rows={2}
        maxLength={2000}
        hint={namesVoter ? undefined : <Name text={`You vote as ${name}.`} />}
      />
      {hasWarnings && mayApprove && <Notice tone="caution">This call has warnings. Read them first.</Notice>}
      <Failure error={error} />
      <div className={styles.verbs}>
        <Button {...casts("deny")} icon={X}>
          Deny
        </Button>
        {mayApprove && (
          <Button {...casts("approve")} look="primary" icon={Check}>
            Approve
          </Button>
        )}
      </div>
    </form>
  );
}
