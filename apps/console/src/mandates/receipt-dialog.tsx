/** The dialog that shows one receipt, with the earlier calls whose references it used. */

import { useNavigate } from "react-router";
import { Button } from "../ui/button.tsx";
import { Dialog, DialogActions } from "../ui/dialog.tsx";
import { Facts } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Name, pluralize } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { DENIALS, DecisionBadge, OUTCOMES, toneOf } from "./badges.tsx";
import { type Receipt, useReceipt } from "./queries.ts";
import styles from "./receipts.module.css";
import { RunLink } from "./run-card.tsx";
import { useSelection } from "./selection.ts";

/** The most causes that the server stores for one receipt. */
const CAUSES_MAX = 32;

export function ReceiptDialog({ mandateId, id }: { readonly mandateId: string; readonly id: string }) {
  const query = useReceipt(mandateId, id);
  const [navigate, { urlWith }] = [useNavigate(), useSelection()];
  const close = () => navigate(urlWith("receipt", null), { replace: true });
  return (
    <Dialog title="Receipt" isWide onClose={close}>
      <Loaded query={query}>
        {({ receipt, ancestry }) => (
          <div className="columns">
            <Ancestry receipt={receipt} ancestry={ancestry} />
            <Details receipt={receipt} />
          </div>
        )}
      </Loaded>
      <DialogActions>
        <Button onClick={close}>Close</Button>
      </DialogActions>
    </Dialog>
  );
}

/** Says where a call's references came from. It may use several calls, so this names only its direct sources. */
function describeSources({ causedByReceiptIds: causes }: Receipt, chain: readonly Receipt[]): string {
  const drawnOn = chain.filter(({ id }) => causes.includes(id));
  const further = new Set(drawnOn.flatMap(({ causedByReceiptIds }) => causedByReceiptIds));
  const steps = drawnOn.filter(({ id }) => !further.has(id)).map((step) => chain.indexOf(step) + 1);
  if (causes.length === 0) return chain.length > 1 ? "Issued a reference" : "Took no valid reference";
  return steps.length === 0 ? "Took a reference" : `Took a reference from step ${steps.join(" and ")}`;
}

function Ancestry({ receipt, ancestry }: { readonly receipt: Receipt; readonly ancestry: readonly Receipt[] }) {
  const chain = [...ancestry, receipt];
  return (
    <div className="stack">
      <h3>Reference ancestry</h3>
      <ol className={styles.chain} aria-label="Reference ancestry">
        {chain.map((step) => (
          <li key={step.id} data-tone={toneOf(step)} aria-current={step === receipt ? "step" : undefined}>
            <div className="row">
              <b>
                <Name text={step.tool} isCode />
              </b>
              <DecisionBadge receipt={step} />
            </div>
            <p className="quiet">{describeSources(step, chain)}</p>
            <p className="quiet">
              Run <RunLink id={step.runId} /> at <Time at={step.createdAt} as="clock" />
            </p>
            {step.code && (
              <div className={styles.denial}>
                <b>{DENIALS[step.code]}</b>
                <p>
                  <Name text={step.reason} />
                </p>
              </div>
            )}
          </li>
        ))}
      </ol>
      {ancestry.length >= CAUSES_MAX && (
        <p className="quiet">Of more than {CAUSES_MAX} earlier calls, only the first and the latest are kept.</p>
      )}
    </div>
  );
}

function Details({ receipt }: { readonly receipt: Receipt }) {
  const { code, ruleId, resourceKind, redactedResultSummary: result, policyVersion } = receipt;
  return (
    <div className="stack">
      <h3>This call</h3>
      <Facts
        of={{
          When: <Time at={receipt.createdAt} as="date" />,
          Route: <Name text={receipt.route} isCode />,
          Action: <Name text={receipt.action} isCode />,
          "Resource kind": resourceKind && <Name text={resourceKind} isCode />,
          Code: code && <code>{code}</code>,
          Rule: ruleId && <Name text={ruleId} isCode />,
          Reason: !code && <Name text={receipt.reason} />,
          Outcome: OUTCOMES[receipt.outcome],
          Arguments: receipt.redactedInputSummary,
          Output: result && <Name text={result} />,
          "This tool so far": pluralize(receipt.counterAfter, "allowed call"),
          Policy: policyVersion > 0 && `Version ${policyVersion}`,
          Id: <Name text={receipt.id} isCode />,
        }}
      />
    </div>
  );
}
