/** The dialogs that clear a session and dismiss a false finding. */

import { useState } from "react";
import { api } from "../api/client.ts";
import { ApiError } from "../api/errors.ts";
import { Button } from "../ui/button.tsx";
import { FormDialog } from "../ui/dialog.tsx";
import { CheckField, readText, SelectField, TextArea, TextField } from "../ui/fields.tsx";
import { Notice } from "../ui/states.tsx";
import { Name, pluralize } from "../ui/text.tsx";
import { Time } from "../ui/time.tsx";
import { announce } from "../ui/toasts.tsx";
import type { SessionRecord } from "./entries.ts";
import styles from "./session.module.css";
import { SESSION } from "./session-api.ts";

type DialogProps = { readonly session: string; readonly onClose: () => void };

export function ClearDialog({ session, onClose }: DialogProps) {
  async function clear(): Promise<void> {
    await api.DELETE(SESSION, { params: { path: { session_id: session } } });
    announce("The session was cleared.");
  }
  return (
    <FormDialog title="Clear this session?" submitLabel="Clear it" isDangerous onSubmit={clear} onClose={onClose}>
      <p>
        Headgate forgets all that <Name text={session} isCode /> has read, so calls that those reads stopped will go
        ahead. The agent may still have the data. This cannot be undone.
      </p>
      <p className="quiet">
        The principal keeps its reads: where the policy carries them across sessions, they go on stopping calls. Past
        decisions stay in the audit.
      </p>
    </FormDialog>
  );
}

type DismissProps = DialogProps & {
  /** The records that currently have a finding. */
  readonly findings: readonly SessionRecord[];
  readonly chosen: SessionRecord;
};

export function DismissDialog({ session, findings, chosen, onClose }: DismissProps) {
  // The choices are not updated live, so that a finding that arrives meanwhile is never dismissed unseen.
  const [offered, setOffered] = useState(findings);
  const [recordId, setRecordId] = useState(chosen.record_id);
  const record = offered.find(({ record_id }) => record_id === recordId) ?? chosen;
  const isStale = !findings.some(({ record_id }) => record_id === record.record_id);
  const successor = findings.findLast(({ tool }) => tool === record.tool);

  async function dismiss(form: FormData): Promise<void> {
    const [tags, reason] = [form.getAll("tag").map(String), readText(form, "reason")];
    if (tags.length === 0) throw new ApiError(422, "Choose at least one tag.");
    const body = {
      record_id: record.record_id,
      tags: tags.length < record.tags.length ? tags : null,
      repeats: Number(form.get("repeats") ?? 1),
      reason,
    };
    await api.POST(`${SESSION}/dismiss`, { params: { path: { session_id: session } }, body });
    announce("The finding was dismissed.");
  }
  function lookAgain({ record_id }: SessionRecord): void {
    setOffered(findings);
    setRecordId(record_id);
  }
  const labelOf = ({ tool, tags, record_id }: SessionRecord) => `${tool}: ${tags.join(", ")} (record ${record_id})`;
  return (
    <FormDialog title="Dismiss a finding" submitLabel="Dismiss it" isDangerous onSubmit={dismiss} onClose={onClose}>
      <p>
        The tags come off this read, in the session and its principal, and stop no more calls. The read keeps its app's
        classification.
      </p>
      {offered.length > 1 && (
        <SelectField
          label="Read"
          options={Object.fromEntries(offered.map((each) => [each.record_id, labelOf(each)]))}
          value={record.record_id}
          onChange={({ target }) => setRecordId(Number(target.value))}
        />
      )}
      {isStale && (
        <Notice tone="caution" action={successor && <Button onClick={() => lookAgain(successor)}>Look again</Button>}>
          This record has changed since you opened it.
        </Notice>
      )}
      <div key={record.record_id} className="stack">
        <fieldset className={styles.tags}>
          <legend>
            False tags on <Name text={record.tool} isCode />, last read <Time at={record.at} />
          </legend>
          {record.tags.map((tag) => (
            <CheckField key={tag} name="tag" value={tag} defaultChecked label={<Name text={tag} />} />
          ))}
        </fieldset>
        {record.repeats > 1 && (
          <TextField
            label="How many were false"
            hint={`The record stands for ${pluralize(record.repeats, "like read")}. The others keep their tags.`}
            name="repeats"
            type="number"
            required
            min={1}
            max={record.repeats}
            defaultValue={1}
          />
        )}
      </div>
      <TextArea label="Reason" hint="It goes in the audit." name="reason" required maxLength={2000} />
    </FormDialog>
  );
}
