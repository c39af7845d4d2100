/** The Upstreams tab of the settings, which lists and manages the MCP servers behind the gateway. */

import { useQuery } from "@tanstack/react-query";
import { Pencil, Plug } from "lucide-react";
import { api, type Schemas, SERVER_URL } from "../../api/client.ts";
import { Badge } from "../../ui/badge.tsx";
import { CopyButton, iconOnly } from "../../ui/button.tsx";
import { AddButton, type Closable, DialogButton, FormDialog } from "../../ui/dialog.tsx";
import { FieldRows, readRows } from "../../ui/field-rows.tsx";
import { readText, SelectField, TextField } from "../../ui/fields.tsx";
import { Empty } from "../../ui/states.tsx";
import type { Column } from "../../ui/table.tsx";
import { Name } from "../../ui/text.tsx";
import { REDACTED, readChoice, refreshAndAnnounce, SECRET, toRecord } from "../forms.ts";
import { DeleteButton, Listing, Names } from "../listing.tsx";
import styles from "../settings.module.css";

type Upstream = Schemas["Upstream"];

const UPSTREAMS = "/v1/tenant/me/mcp-gateway/upstreams";

async function listUpstreams(signal?: AbortSignal): Promise<readonly Upstream[]> {
  return (await api.GET(UPSTREAMS, { signal })).upstreams;
}

const COLUMNS: Column<Upstream>[] = [
  { title: "Route", cell: ({ route }) => <Name text={route} isCode /> },
  { title: "Gateway address", cell: (upstream) => <GatewayAddress {...upstream} /> },
  {
    title: "Server",
    isMinor: true,
    cell: ({ url }) => (url === null ? <Badge>Set by the operator</Badge> : <Name text={url} isCode />),
  },
  { title: "Headers", isMinor: true, cell: ({ headers }) => <Names of={Object.keys(headers)} shownMax={2} /> },
  { title: "Actions", kind: "actions", cell: (each) => each.managed_by === "tenant" && <Actions upstream={each} /> },
];

export function UpstreamsTab() {
  return (
    <Listing
      title="Upstreams"
      lead="The MCP servers behind the gateway. A client connects to the gateway address, with its key as the bearer token."
      action={<AddButton label="Add an upstream" dialog={(closable) => <UpstreamDialog {...closable} />} />}
      query={useQuery({ queryKey: ["settings", "upstreams"], queryFn: ({ signal }) => listUpstreams(signal) })}
      columns={COLUMNS}
      keyOf={({ route }) => route}
    >
      <Empty icon={Plug} title="No upstreams yet">
        Add an MCP server, and Headgate judges each call before that server sees it.
      </Empty>
    </Listing>
  );
}

function GatewayAddress({ route }: Upstream) {
  const address = `${SERVER_URL}/gateway/${route}/mcp`;
  return (
    <div className={styles.address}>
      <code>{address}</code>
      <CopyButton text={address} label={`Copy the gateway address of ${route}`} />
    </div>
  );
}

function Actions({ upstream }: { readonly upstream: Upstream }) {
  const { route } = upstream;
  const remove = () => api.DELETE(`${UPSTREAMS}/{route}`, { params: { path: { route } } });
  return (
    <>
      <DialogButton
        {...iconOnly(Pencil, "Edit", route)}
        dialog={(closable) => <UpstreamDialog upstream={upstream} {...closable} />}
      />
      <DeleteButton noun="upstream" name={route} onDelete={remove}>
        Clients can no longer reach this server through the gateway. Its URL and its headers cannot be restored.
      </DeleteButton>
    </>
  );
}

const TRANSPORTS = { http: "Streamable HTTP", sse: "HTTP with SSE (2024)" };

function readHeaders(form: FormData): Record<string, string> {
  const headers = readRows(form, "header").map((row) => [row("header"), row("value") || REDACTED] as const);
  return toRecord("header", headers, (name) => name.toLowerCase());
}

/** Edits `upstream`, or adds a new upstream if none is given. */
function UpstreamDialog({ upstream, onClose }: Closable & { readonly upstream?: Upstream }) {
  async function save(form: FormData): Promise<void> {
    const [route, timeout] = [readText(form, "route"), readText(form, "timeout")];
    // Check the route first, because the API would silently replace an existing upstream and its secrets.
    if (!upstream && (await listUpstreams()).some((each) => each.route === route))
      throw new Error(`The route '${route}' is taken. Choose another, or edit that upstream.`);
    const body = {
      url: readText(form, "url"),
      transport: readChoice(form, "transport", TRANSPORTS),
      headers: readHeaders(form),
      timeout_seconds: timeout ? Number(timeout) : null,
    };
    await api.PUT(`${UPSTREAMS}/{route}`, { params: { path: { route } }, body });
    await refreshAndAnnounce("The upstream is saved");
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
        hint={upstream?.url?.endsWith(REDACTED) && `Its query is hidden. Leave ?${REDACTED} in place to keep it.`}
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
