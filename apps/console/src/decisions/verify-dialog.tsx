/** The dialog that verifies the audit's hash chain and signed checkpoints, and shows the result. */

import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { api, type ResponseBody } from "../api/client.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Facts } from "../ui/page.tsx";
import { Failure, Notice } from "../ui/states.tsx";
import { formatNumber, Name } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { AUDIT } from "./audit.ts";
import styles from "./feed.module.css";

type Step = ResponseBody<"/v1/tenant/me/audit/verify", "post">;
type Running = Extract<Step, { status: "running" }>;
type Report = Exclude<Step, Running>;

const BREAKS = ["changed", "missing", "reordered"];

/** Closing the dialog stops the verification. A retry after a failure resumes from the last step. */
export function VerifyDialog({ onClose }: { readonly onClose: () => void }) {
  const cursor = useRef<string>(undefined);
  const [progress, setProgress] = useState<Running | null>(null);
  const { data, error, refetch, isFetching } = useQuery({
    queryKey: ["audit chain"],
    gcTime: 0,
    staleTime: Number.POSITIVE_INFINITY,
    async queryFn({ signal }) {
      for (;;) {
        const step = await api.POST(`${AUDIT}/verify`, { body: { cursor: cursor.current }, signal });
        if (step.status !== "running") return step;
        cursor.current = step.cursor;
        setProgress(step);
      }
    },
  });
  const actions = <Button onClick={onClose}>{isFetching ? "Stop" : "Close"}</Button>;
  return (
    <Dialog title="Verify the chain" isWide onClose={onClose} actions={actions}>
      <p className="quiet">
        Each decision names the hash of the one before. This checks every link that the log keeps, and the signed
        checkpoints.
      </p>
      <div role="status" aria-busy={isFetching} className="stack">
        {isFetching && (
          <label className={styles.progress}>
            {progress
              ? `Read ${formatNumber(progress.read)} of ${formatNumber(progress.to_read)} records`
              : "Reading the log"}
            <progress value={progress?.read} max={progress?.to_read} />
          </label>
        )}
        {data && <Findings report={data} />}
      </div>
      <Failure error={error} onRetry={refetch} />
    </Dialog>
  );
}

function span(first: number, last: number): string {
  return first === last
    ? `Decision ${formatNumber(first)}`
    : `Decisions ${formatNumber(first)} to ${formatNumber(last)}`;
}

function dated(text: string, at: number) {
  return (
    <>
      {text} <Time at={at} as="date" />
    </>
  );
}

function Findings({ report }: { readonly report: Report }) {
  const { status, faults, linked, signed, unsigned, signed_late, public_key } = report;
  const hasStopped = faults.some(({ kind }) => BREAKS.includes(kind));
  const unchecked = [
    linked && linked.first.sequence > 1 && `${span(1, linked.first.sequence - 1)}, which the log no longer keeps.`,
    hasStopped && "What follows the break.",
  ];
  return (
    <>
      <Notice tone={status === "intact" ? "good" : "danger"}>
        <b>{status === "intact" ? "The chain is intact." : "The chain is broken."}</b>
        {faults.map(({ message }) => (
          <p key={message}>{message}.</p>
        ))}
      </Notice>
      <Facts
        of={{
          Linked: linked
            ? dated(`${span(linked.first.sequence, linked.last.sequence)}, from`, linked.first.at)
            : "No decisions",
          "Not checked": unchecked.filter(Boolean).join(" "),
          Signed: signed ? dated(`Up to decision ${formatNumber(signed.sequence)}, on`, signed.at) : "Nothing yet",
          Unsigned:
            unsigned &&
            !hasStopped &&
            `${span(unsigned.first.sequence, unsigned.last_sequence)}, which no checkpoint covers yet`,
          "Signed late": signed_late.length > 0 && (
            <>
              {signed_late.map((late) => (
                <p key={late.first.sequence}>
                  {dated(`${span(late.first.sequence, late.last_sequence)}, on`, late.signed_at)}
                </p>
              ))}
              <p className="quiet">Each should match a first start or an outage that you know of.</p>
            </>
          ),
          "Public key": <Name text={public_key} isCode />,
        }}
      />
    </>
  );
}
