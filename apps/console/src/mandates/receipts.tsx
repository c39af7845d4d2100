/** The card that lists the receipts of a mandate, or of its selected run. */

import { Link2, ReceiptText } from "lucide-react";
import { Link, useNavigate } from "react-router";
import { CheckField } from "../ui/fields.tsx";
import { Card } from "../ui/page.tsx";
import { Pager, usePaging } from "../ui/pager.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Name, pluralize } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { DENIALS, DecisionBadge, OUTCOMES, shortId, toneOf } from "./badges.tsx";
import { type Mandate, type Receipt, useReceipts } from "./queries.ts";
import styles from "./receipts.module.css";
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
        <Link to={useSelection().urlWith("receipt", id)} replace>
          <Name text={tool} isCode />
        </Link>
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
