/** The card that lists the receipts of a mandate or of its selected run, and the dialog that shows one receipt. */

import { Link2, ReceiptText } from "lucide-react";
import { useNavigate } from "react-router";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { CheckField } from "../ui/fields.tsx";
import { Card, Facts } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, Pager, Table, usePaging } from "../ui/table.tsx";
import { Name, NameLink, pluralize } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { DENIALS, DecisionBadge, OUTCOMES, shortId, toneOf } from "./badges.tsx";
import { type Mandate, type Receipt, useReceipt, useReceipts } from "./queries.ts";
import styles from "./receipts.module.css";
import { RunLink } from "./runs.tsx";
import { useSelection } from "./selection.ts";

const COLUMNS: Column<Receipt>[] = [
  { title: "Call", cell: (receipt) => <Call receipt={receipt} /> },
  { title: "Decision", cell: (receipt) => <DecisionBadge receipt={receipt} /> },
  { title: "Run", isMinor: true, cell: ({ runId }) => <code className="quiet">{shortId(runId)}</code> },
  { title: "When", isMinor: true, kind: "number", cell: ({ createdAt }) => <Time at={createdAt} /> },
];

function Call({ receipt }: { readonly receipt: Receipt }) {
  const { id, tool, code, ruleId, outcome, causedByReceiptIds: causes } = receipt;
  const note = code ? DENIALS[code] : outcome !== "SUCCEEDED" && OUTCOMES[outcome];
  return (
    <div className={styles.call} data-denial={code ? toneOf(receipt) : undefined}>
      <div className="row">
        <NameLink to={useSelection().urlWith("receipt", id)} replace text={tool} isCode />
        {causes.length > 0 && (
          <small title={`Its references came from ${pluralize(causes.length, "earlier call")}`}>
            <Link2 />
            from {pluralize(causes.length, "call")}
          </small>
        )}
      </div>
      {note && <small>{code && ruleId ? <Name text={`${note}: ${ruleId}`} /> : note}</small>}
    </div>
  );
}

export function Receipts({ mandate }: { readonly mandate: Mandate }) {
  const { runId, isDeniedOnly, urlWith } = useSelection();
  const navigate = useNavigate();
  const paging = usePaging(`${runId} ${isDeniedOnly}`);
  const query = useReceipts(mandate, { runId, decision: isDeniedOnly ? "DENY" : undefined }, paging.cursor);
  const onlyDenied = (
    <CheckField
      label="Denied or held only"
      checked={isDeniedOnly}
      onChange={() => navigate(urlWith("only", isDeniedOnly ? null : "denied"), { replace: true, flushSync: true })}
    />
  );
  const lead = runId ? <Name text={`The calls of run ${shortId(runId)}, newest first`} /> : "Every call, newest first";
  return (
    <Card title="Receipts" lead={lead} actions={onlyDenied} isFlush>
      <Loaded query={query}>
        {({ receipts, next }) => (
          <div className={styles.receipts} aria-busy={query.isPlaceholderData}>
            {receipts.length > 0 ? (
              <Table label="Receipts" columns={COLUMNS} rows={receipts} keyOf={({ id }) => id} />
            ) : (
              <Empty icon={ReceiptText} title={isDeniedOnly ? "No call was denied or held" : "No calls"}>
                Each call that a run makes through the gateway leaves a receipt here.
              </Empty>
            )}
            <Pager paging={paging} next={next} />
          </div>
        )}
      </Loaded>
    </Card>
  );
}

/** The most causes that the server stores for one receipt. */
const CAUSES_MAX = 32;

/** Shows one receipt, with the earlier calls whose references it used. */
export function ReceiptDialog({ mandateId, id }: { readonly mandateId: string; readonly id: string }) {
  const query = useReceipt(mandateId, id);
  const [navigate, { urlWith }] = [useNavigate(), useSelection()];
  const close = () => navigate(urlWith("receipt", null), { replace: true });
  return (
    <Dialog title="Receipt" isWide onClose={close} actions={<Button onClick={close}>Close</Button>}>
      <Loaded query={query}>
        {({ receipt, ancestry }) => (
          <div className="columns">
            <Ancestry receipt={receipt} ancestry={ancestry} />
            <Details receipt={receipt} />
          </div>
        )}
      </Loaded>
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
