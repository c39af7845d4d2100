/** The Upstreams tab of the settings, which lists and manages the MCP servers behind the gateway. */

import { useQuery } from "@tanstack/react-query";
import { Pencil, Plug, Plus, Trash2 } from "lucide-react";
import { api, ask, SERVER_URL } from "../../api/client.ts";
import { Badge } from "../../ui/badge.tsx";
import { CopyButton } from "../../ui/button.tsx";
import { Empty } from "../../ui/states.tsx";
import type { Column } from "../../ui/table.tsx";
import { Name } from "../../ui/text.tsx";
import { showChange } from "../changes.ts";
import { ConfirmedButton, DialogButton, iconOnly } from "../dialog-button.tsx";
import { Listing, Names } from "../listing.tsx";
import styles from "../settings.module.css";
import { UpstreamDialog } from "./upstream-dialog.tsx";
import { listUpstreams, UPSTREAMS, type Upstream } from "./upstreams.ts";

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
      action={
        <DialogButton look="primary" icon={Plus} dialog={(closable) => <UpstreamDialog {...closable} />}>
          Add an upstream
        </DialogButton>
      }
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
  async function remove(): Promise<void> {
    await ask(api.DELETE(`${UPSTREAMS}/{route}`, { params: { path: { route } } }));
    await showChange("The upstream is deleted");
  }
  return (
    <>
      <DialogButton
        {...iconOnly(Pencil, "Edit", route)}
        dialog={(closable) => <UpstreamDialog upstream={upstream} {...closable} />}
      />
      <ConfirmedButton
        button={iconOnly(Trash2, "Delete", route)}
        question={
          <>
            Delete <Name text={route} />?
          </>
        }
        answer="Delete upstream"
        onConfirm={remove}
      >
        <p>Clients can no longer reach this server through the gateway. Its URL and its headers cannot be restored.</p>
      </ConfirmedButton>
    </>
  );
}
