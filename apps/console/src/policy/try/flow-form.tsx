/** The form in which a user describes a session to simulate: some reads, and then a call. */

import { Play, Plus, X } from "lucide-react";
import { type ChangeEvent, useRef } from "react";
import { Button } from "../../ui/button.tsx";
import { submitTo, TextArea, TextField } from "../../ui/fields.tsx";
import { type Flow, NO_READ, type Read } from "./flow.ts";
import styles from "./try.module.css";

const READS_MAX = 50;

/** Returns the props of a field that edits the property `name` of `whole`. */
function bindField<Name extends string, Whole extends Record<Name, string>>(
  whole: Whole,
  onChange: (whole: Whole) => void,
  name: Name,
) {
  return {
    value: whole[name],
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      onChange({ ...whole, [name]: target.value }),
  };
}

type Props = {
  readonly flow: Flow;
  readonly isBusy: boolean;
  readonly onChange: (flow: Flow) => void;
  readonly onSubmit: () => void;
};

export function FlowForm({ flow, isBusy, onChange, onSubmit }: Props) {
  const addButton = useRef<HTMLButtonElement>(null);
  const setReads = (reads: readonly Read[]) => onChange({ ...flow, reads: reads.slice(0, READS_MAX) });
  const ofCall = (name: keyof Flow["call"]) => bindField(flow.call, (call) => onChange({ ...flow, call }), name);
  return (
    <form className="stack" onSubmit={submitTo(onSubmit)}>
      {flow.reads.map((read, index) => {
        const ofRead = (name: keyof Read) =>
          bindField(read, (edited) => setReads(flow.reads.with(index, edited)), name);
        const remove = () => {
          setReads(flow.reads.toSpliced(index, 1));
          addButton.current?.focus();
        };
        return (
          <fieldset key={index} className={styles.step}>
            <legend>Read {index + 1}</legend>
            <TextField label="Tool" isCode placeholder="crm_get_account" {...ofRead("tool")} />
            <TextField label="Route" isCode placeholder="Optional" {...ofRead("route")} />
            <TextField label="Tags in its output" isCode placeholder="SSN, secret" {...ofRead("tags")} />
            <TextField label="Arguments" isCode placeholder="Optional JSON" {...ofRead("arguments")} />
            <div className={styles.remove}>
              <Button look="bare" icon={X} aria-label={`Remove read ${index + 1}`} onClick={remove} />
            </div>
          </fieldset>
        );
      })}
      <div>
        <Button ref={addButton} icon={Plus} onClick={() => setReads([...flow.reads, NO_READ])}>
          Add a read
        </Button>
      </div>
      <fieldset className={styles.step}>
        <legend>The call</legend>
        <TextField label="Tool" isCode required placeholder="mail_send" {...ofCall("tool")} />
        <TextField label="Route" isCode placeholder="Optional" {...ofCall("route")} />
        <div className={styles.wide}>
          <TextArea label="Arguments" isCode placeholder={'{"to": "legal@globex.example"}'} {...ofCall("arguments")} />
        </div>
        <TextArea label="The user's prompt" rows={1} placeholder="Optional" {...bindField(flow, onChange, "prompt")} />
        <TextField label="Agent" isCode placeholder="Optional" {...bindField(flow, onChange, "agent")} />
      </fieldset>
      <div>
        <Button type="submit" look="primary" icon={Play} isBusy={isBusy}>
          Judge the call
        </Button>
      </div>
    </form>
  );
}
