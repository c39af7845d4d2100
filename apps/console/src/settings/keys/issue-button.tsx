import { Plus } from "lucide-react";
import { useState } from "react";
import { type Answer, api, ask } from "../../api/client.ts";
import { FormDialog } from "../../ui/dialog.tsx";
import { SelectField, TextField, textIn } from "../../ui/fields.tsx";
import { SecretDialog } from "../../ui/secret-dialog.tsx";
import { AgentField } from "../agents/agent-field.tsx";
import { refreshSettings } from "../changes.ts";
import { type Closable, DialogButton } from "../dialog-button.tsx";
import { isAmong } from "../forms.ts";
import { KEYS, POWERS, SCOPES, type Scope } from "./scopes.ts";

type Issued = Answer<typeof KEYS, "post">;

export function IssueButton() {
  // This state is outside the form, so that a key that arrives after Cancel is still shown.
  const [issued, setIssued] = useState<Issued | null>(null);
  return (
    <>
      <DialogButton
        look="primary"
        icon={Plus}
        dialog={(closable) => <IssueDialog onIssued={setIssued} {...closable} />}
      >
        Issue a key
      </DialogButton>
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
    const body = { scope, name: textIn(form, "name") || null, agent_id: textIn(form, "agent") || null };
    const issued = await ask(api.POST(KEYS, { body }));
    onClose();
    onIssued(issued);
    void refreshSettings();
  }
  return (
    <FormDialog title="Issue a key" submitLabel="Issue" onSubmit={issue} onClose={onClose}>
      <SelectField
        label="Scope"
        options={SCOPES}
        value={scope}
        hint={POWERS[scope]}
        onChange={({ target: { value } }) => isAmong(SCOPES, value) && setScope(value)}
      />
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
