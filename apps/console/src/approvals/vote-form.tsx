import { useMutation } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import type { SubmitEvent } from "react";
import { useSignIn } from "../sign-in/current.ts";
import { Button } from "../ui/button.tsx";
import { TextArea, TextField, textIn } from "../ui/fields.tsx";
import { Failure, Notice } from "../ui/states.tsx";
import { Name } from "../ui/text.tsx";
import { announce } from "../ui/toasts.tsx";
import styles from "./request.module.css";
import { castVote, type Request, type Vote } from "./requests.ts";
import { quorumOf } from "./status.tsx";

const VOTER = "headgate-voter";

type FormProps = { readonly request: Request; readonly hasWarnings: boolean };

export function VoteForm({ request, hasWarnings }: FormProps) {
  const { key_id, name, role, via } = useSignIn();
  const namesVoter = role === "admin" && via === "key";
  const hasApproved = !namesVoter && request.approvals.some((vote) => vote.key_id === key_id);
  const mayApprove = request.status === "pending" && !hasApproved;

  async function vote(given: Vote): Promise<void> {
    const after = await castVote(request.request_id, given);
    announce(given.verb === "deny" ? "The request is denied" : `Your approval counts: ${quorumOf(after)}`);
  }
  const { mutate, isPending, variables, error } = useMutation({ mutationFn: vote });

  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const { currentTarget, nativeEvent } = event;
    const form = new FormData(currentTarget, nativeEvent.submitter);
    const [verb, approver] = [textIn(form, "verb"), textIn(form, "approver")];
    if (isPending || (verb !== "approve" && verb !== "deny")) return;
    if (namesVoter) sessionStorage.setItem(VOTER, approver);
    const onSuccess = (): void => {
      currentTarget.reset();
      document.querySelector("main")?.focus({ preventScroll: true });
    };
    mutate({ verb, approver, reason: textIn(form, "reason") }, { onSuccess });
  }

  if (request.status !== "pending" && request.status !== "approved") return <Failure error={error} />;
  return (
    <form className="stack" onSubmit={submit}>
      {namesVoter && (
        <TextField
          label="Your name"
          name="approver"
          required
          maxLength={256}
          defaultValue={sessionStorage.getItem(VOTER) ?? ""}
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
        <Button type="submit" name="verb" value="deny" icon={X} isBusy={isPending && variables.verb === "deny"}>
          Deny
        </Button>
        {mayApprove && (
          <Button
            type="submit"
            name="verb"
            value="approve"
            look="primary"
            icon={Check}
            isBusy={isPending && variables.verb === "approve"}
          >
            Approve
          </Button>
        )}
      </div>
    </form>
  );
}
