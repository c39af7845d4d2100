/** The Keys tab of the settings, which lists, issues and revokes API keys. */

import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { useState } from "react";
import { api, type ResponseBody } from "../../api/client.ts";
import { useSignIn } from "../../sign-in/current.ts";
import { Badge } from "../../ui/badge.tsx";
import { AddButton, type Closable, ConfirmedButton, FormDialog } from "../../ui/dialog.tsx";
import { readText, SelectField, TextField } from "../../ui/fields.tsx";
import { SecretDialog } from "../../ui/secret-dialog.tsx";
import { Empty, Notice } from "../../ui/states.tsx";
import type { Column } from "../../ui/table.tsx";
import { Name } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { AgentField } from "../agents/agent-field.tsx";
import { refreshAndAnnounce, refreshSettings } from "../forms.ts";
import { Listing, Question, SecondLine } from "../listing.tsx";
import { KEYS, SCOPE_HINTS, SCOPES, type Scope } from "./scopes.ts";

type Key = ResponseBody<typeof KEYS>["keys"][number];

const COLUMNS: Column<Key>[] = [
  { title: "Name", cell: ({ name }) => <Name text={name} /> },
  { title: "Id", isMinor: true, cell: ({ key_id }) => <Name text={key_id} isCode /> },
  {
    title: "Scope",
    cell: ({ scope, agent_id }) => (
      <>
        {SCOPES[scope]}
        <SecondLine>{agent_id && <Name text={agent_id} isCode />}</SecondLine>
      </>
    ),
  },
  { title: "Issued", isMinor: true, cell: ({ created_at }) => <Time at={created_at} /> },
  { title: "Ended", isMinor: true, cell: ({ revoked_at }) => revoked_at !== null && <Time at={revoked_at} /> },
  {
    title: "Actions",
    kind: "actions",
    cell: (key) => (key.revoked_at === null ? <RevokeButton apiKey={key} /> : <Badge>Revoked</Badge>),
  },
];

export function KeysTab() {
  const query = useQuery({
    queryKey: ["settings", "keys"],
    async queryFn({ signal }) {
      const { keys } = await api.GET(KEYS, { signal });
      return keys.reverse().sort((a, b) => Number(a.revoked_at !== null) - Number(b.revoked_at !== null));
    },
  });
  return (
    <Listing
      title="Keys"
      lead="Give each agent and each person a key of their own, with the least scope that will do."
      action={<IssueButton />}
      query={query}
      columns={COLUMNS}
      keyOf={({ key_id }) => key_id}
    >
      <Empty icon={KeyRound} title="No keys yet" />
    </Listing>
  );
}

function RevokeButton({ apiKey: { key_id, name } }: { readonly apiKey: Key }) {
  const isOwn = useSignIn().key_id === key_id;
  async function revoke(): Promise<void> {
    await api.DELETE(`${KEYS}/{key_id}`, { params: { path: { key_id } } });
    await refreshAndAnnounce("The key is revoked");
  }
  return (
    <ConfirmedButton
      button={{ look: "bare", "aria-label": `Revoke ${name}`, children: "Revoke" }}
      question={<Question verb="Revoke" name={name} />}
      answer="Revoke key"
      onConfirm={revoke}
    >
      <p>
        The key <Name text={key_id} isCode /> stops working at once. This cannot be undone.
      </p>
      {isOwn && <Notice tone="caution">You signed in with this key, so you will be signed out.</Notice>}
    </ConfirmedButton>
  );
}

type Issued = ResponseBody<typeof KEYS, "post">;

function IssueButton() {
  // This state is outside the form, so that a key that arrives after Cancel is still shown.
  const [issued, setIssued] = useState<Issued | null>(null);
  return (
    <>
      <AddButton label="Issue a key" dialog={(closable) => <IssueDialog onIssued={setIssued} {...closable} />} />
      {issued && (
        <SecretDialog title="The key is issued" noun="key" secret={issued.key} onClose={() => setIssued(null)}>
          <p>
            Send it in <code>X-API-Key</code> or <code>Authorization: Bearer</code>.
            {(issued.scope === "admin" || issued.scope === "approver") && " It also signs in to this console."}
          </p>
        </SecretDialog>
      )}
    </>
  );
}

function IssueDialog({ onIssued, onClose }: Closable & { readonly onIssued: (issued: Issued) => void }) {
  const [scope, setScope] = useState<Scope>("runtime");
  async function issue(form: FormData): Promise<void> {
    const body = { scope, name: readText(form, "name") || null, agent_id: readText(form, "agent") || null };
    const issued = await api.POST(KEYS, { body });
    onClose();
    onIssued(issued);
    void refreshSettings();
  }
  return (
    <FormDialog title="Issue a key" submitLabel="Issue" onSubmit={issue} onClose={onClose}>
      <SelectField label="Scope" options={SCOPES} value={scope} hint={SCOPE_HINTS[scope]} onChoose={setScope} />
      <TextField
        label="Name"
        name="name"
        required={scope === "approver"}
        hint={scope === "approver" ? "The person who holds it." : "Optional. What it is for, as the audit will show."}
      />
      {scope === "runtime" && (
        <AgentField label="Agent" name="agent" blank="Any agent" hint="The only agent that it may speak for." />
      )}
    </FormDialog>
  );
}
