/** The Decisions page: a filter, the live feed, and the dialogs that export and verify the audit. */

import { Download, ShieldCheck } from "lucide-react";
import { useMemo, useState } from "react";
import { useSearchParams } from "react-router";
import { Button } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { ExportDialog } from "./export-dialog.tsx";
import { FeedCard } from "./feed-card.tsx";
import { filterIn, queryOf } from "./filter.ts";
import { FilterBar } from "./filter-bar.tsx";
import { VerifyDialog } from "./verify-dialog.tsx";

export function FeedPage() {
  const [params, setParams] = useSearchParams();
  const [dialog, setDialog] = useState<"export" | "verify" | null>(null);
  // Opening a row also changes the URL. The feed is keyed by the filter alone, so that it does not restart.
  const filterText = String(new URLSearchParams(filterIn(params)));
  const filter = useMemo(() => filterIn(new URLSearchParams(filterText)), [filterText]);
  const query = useMemo(() => queryOf(filter), [filter]);
  const actions = (
    <>
      <Button icon={ShieldCheck} onClick={() => setDialog("verify")}>
        Verify the chain
      </Button>
      <Button icon={Download} onClick={() => setDialog("export")}>
        Export
      </Button>
    </>
  );
  return (
    <Page title="Decisions" lead="What agents asked to do, and what Headgate answered." actions={actions}>
      <FilterBar filter={filter} onChange={setParams} />
      <FeedCard key={filterText} filter={filter} query={query} />
      {dialog === "export" && <ExportDialog query={query} onClose={() => setDialog(null)} />}
      {dialog === "verify" && <VerifyDialog onClose={() => setDialog(null)} />}
    </Page>
  );
}
