/** The Decisions page: a filter, the live feed, and the dialogs that export and verify the audit. */

import { Download, ShieldCheck } from "lucide-react";
import { useMemo } from "react";
import { useSearchParams } from "react-router";
import { type Closable, DialogButton, FormDialog } from "../ui/dialog.tsx";
import { readText, SelectField } from "../ui/fields.tsx";
import { Page } from "../ui/page.tsx";
import { announce } from "../ui/toasts.tsx";
import { type AuditQuery, createAuditReader, exportUrl } from "./audit.ts";
import { FeedCard } from "./feed-card.tsx";
import { parseFilter, toAuditQuery } from "./filter.ts";
import { FilterBar } from "./filter-bar.tsx";
import { VerifyDialog } from "./verify-dialog.tsx";

export function FeedPage() {
  const [params, setParams] = useSearchParams();
  // Opening a row also changes the URL. The feed is keyed by the filter alone, so that it does not restart.
  const filterText = String(new URLSearchParams(parseFilter(params)));
  const filter = useMemo(() => parseFilter(new URLSearchParams(filterText)), [filterText]);
  const query = useMemo(() => toAuditQuery(filter), [filter]);
  const actions = (
    <>
      <DialogButton icon={ShieldCheck} dialog={(closable) => <VerifyDialog {...closable} />}>
        Verify the chain
      </DialogButton>
      <DialogButton icon={Download} dialog={(closable) => <ExportDialog query={query} {...closable} />}>
        Export
      </DialogButton>
    </>
  );
  return (
    <Page title="Decisions" lead="What agents asked to do, and what Headgate answered." actions={actions}>
      <FilterBar filter={filter} onChange={setParams} />
      <FeedCard key={filterText} filter={filter} query={query} />
    </Page>
  );
}

const FORMATS = { csv: "CSV, for a spreadsheet", jsonl: "JSON Lines, with each event exactly" };

function ExportDialog({ query, onClose }: Closable & { readonly query: AuditQuery }) {
  async function download(form: FormData): Promise<void> {
    // The browser streams the file to disk and would not say why a download was refused. A search fails for the same
    // reasons, so try one first.
    await createAuditReader(query).search({ limit: 1 });
    const href = exportUrl(query, readText(form, "format"));
    Object.assign(document.createElement("a"), { href, download: "" }).click();
    announce("The download has begun.");
  }
  return (
    <FormDialog title="Export" submitLabel="Download" onSubmit={download} onClose={onClose}>
      <p>
        The file has every event that matches the filters, oldest first, and not only the rows shown. The export is
        itself recorded.
      </p>
      <SelectField label="Format" name="format" options={FORMATS} />
    </FormDialog>
  );
}
