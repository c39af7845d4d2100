import { FormDialog } from "../ui/dialog.tsx";
import { SelectField, textIn } from "../ui/fields.tsx";
import { announce } from "../ui/toasts.tsx";
import { type AuditQuery, exportUrl, trailOf } from "./audit.ts";

const FORMATS = { csv: "CSV, for a spreadsheet", jsonl: "JSON Lines, with each event exactly" };

export function ExportDialog({ query, onClose }: { readonly query: AuditQuery; readonly onClose: () => void }) {
  async function download(form: FormData): Promise<void> {
    // The browser streams the file to disk and would not say why a download was refused. A search fails for the same
    // reasons, so try one first.
    await trailOf(query).search({ limit: 1 });
    const href = exportUrl(query, textIn(form, "format"));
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
