import { api, ask } from "../../api/client.ts";
import { FormDialog } from "../../ui/dialog.tsx";
import { FieldRows, rowsIn } from "../../ui/field-rows.tsx";
import { SelectField, TextField, textIn } from "../../ui/fields.tsx";
import { showChange } from "../changes.ts";
import type { Closable } from "../dialog-button.tsx";
import { choiceIn, HIDDEN, refuseRepeats, SECRET } from "../forms.ts";
import { listUpstreams, UPSTREAMS, type Upstream } from "./upstreams.ts";

const TRANSPORTS = { http: "Streamable HTTP", sse: "HTTP with SSE (2024)" };

function headersIn(form: FormData): Record<string, string> {
  const headers = rowsIn(form, "header").map((row) => [row("header"), row("value") || HIDDEN] as const);
  refuseRepeats(
    "header",
    headers.map(([name]) => name.toLowerCase()),
  );
  return Object.fromEntries(headers);
}

/** Edits `upstream`, or adds a new upstream if none is given. */
export function UpstreamDialog({ upstream, onClose }: Closable & { readonly upstream?: Upstream }) {
  async function save(form: FormData): Promise<void> {
    const [route, timeout] = [textIn(form, "route"), textIn(form, "timeout")];
    // Check the route first, because the API would silently replace an existing upstream and its secrets.
    if (!upstream && (await listUpstreams()).some((each) => each.route === route))
      throw new Error(`The route '${route}' is taken. Choose another, or edit that upstream.`);
    const body = {
      url: textIn(form, "url"),
      transport: choiceIn(form, "transport", TRANSPORTS),
      headers: headersIn(form),
      timeout_seconds: timeout ? Number(timeout) : null,
    };
    await ask(api.PUT(`${UPSTREAMS}/{route}`, { params: { path: { route } }, body }));
    await showChange("The upstream is saved");
  }
  return (
    <FormDialog
      title={upstream ? "Edit the upstream" : "Add an upstream"}
      submitLabel="Save upstream"
      onSubmit={save}
      onClose={onClose}
    >
      <TextField
        label="Route"
        name="route"
        defaultValue={upstream?.route}
        readOnly={upstream !== undefined}
        placeholder="crm"
        hint="Its name in the gateway address and in the policy."
        isCode
        required
      />
      <TextField
        label="Server URL"
        name="url"
        defaultValue={upstream?.url ?? ""}
        placeholder="https://crm.example/mcp"
        hint={upstream?.url?.endsWith(HIDDEN) && `Its query is hidden. Leave ?${HIDDEN} in place to keep it.`}
        isCode
        required
      />
      <FieldRows
        legend="Headers"
        noun="header"
        hint="Their values are never shown again. If you change the URL, give each value anew."
        initial={Object.keys(upstream?.headers ?? {})}
      >
        {(stored) => (
          <>
            <TextField label="Header" name="header" defaultValue={stored} placeholder="Authorization" isCode required />
            <TextField label="Value" name="value" {...SECRET} placeholder={stored && "Unchanged"} required={!stored} />
          </>
        )}
      </FieldRows>
      <SelectField label="Transport" name="transport" options={TRANSPORTS} defaultValue={upstream?.transport} />
      <TextField
        label="Timeout in seconds"
        name="timeout"
        type="number"
        min={1}
        defaultValue={upstream?.timeout_seconds}
        placeholder="60"
      />
    </FormDialog>
  );
}
