/** The dialogs that add a sink and edit its destination or its filter. */

import { useState } from "react";
import { useNavigate } from "react-router";
import { api, ask } from "../../api/client.ts";
import { FormDialog } from "../../ui/dialog.tsx";
import { SelectField, TextField, textIn } from "../../ui/fields.tsx";
import { Notice } from "../../ui/states.tsx";
import { showChange } from "../changes.ts";
import type { Closable } from "../dialog-button.tsx";
import { HIDDEN, isAmong } from "../forms.ts";
import styles from "../settings.module.css";
import { DestinationFields } from "./destination-fields.tsx";
import { FilterFields, filterIn } from "./filter.tsx";
import { listSinks, placeOf, SINK, type Sink } from "./sinks.ts";
import { type SinkType, settingsIn, TYPES } from "./types.ts";

type OfSink = Closable & { readonly sink: Sink };

function SinceField({ hint }: { readonly hint: string }) {
  return <TextField label="Send history from" name="since" type="datetime-local" hint={`Optional. ${hint}`} />;
}

function sinceIn(form: FormData): string | null {
  const since = textIn(form, "since");
  return since ? new Date(since).toISOString() : null;
}

export function AddDialog({ onClose }: Closable) {
  const navigate = useNavigate();
  const [type, setType] = useState<SinkType>("sentinel");
  async function add(form: FormData): Promise<void> {
    const id = textIn(form, "id");
    // Check the id first, because the API would silently replace an existing sink and its secrets.
    if ((await listSinks()).some((sink) => sink.id === id))
      throw new Error(`The id '${id}' is taken. Choose another, or edit that sink.`);
    const body = { settings: settingsIn(form, type), filter: filterIn(form), since: sinceIn(form) };
    await ask(api.PUT(SINK, { params: { path: { id } }, body }));
    await showChange("The sink is added");
    await navigate(placeOf(id));
  }
  return (
    <FormDialog title="Add a sink" submitLabel="Add sink" isWide onSubmit={add} onClose={onClose}>
      <div className="columns">
        <TextField label="Sink id" name="id" placeholder="siem" hint="Letters, digits and _ . -" isCode required />
        <SelectField
          label="Type"
          options={TYPES}
          value={type}
          hint={`With no filter, it gets ${type === "slack" ? "the requests for approval" : "every event"}.`}
          onChange={({ target: { value } }) => isAmong(TYPES, value) && setType(value)}
        />
      </div>
      <DestinationFields key={type} type={type} stored={null} />
      <details className={styles.fold}>
        <summary>Filter and history</summary>
        <div className="stack">
          <FilterFields filter={{}} />
          <SinceField hint="By default it starts now." />
        </div>
      </details>
    </FormDialog>
  );
}

export function DestinationDialog({ sink, type, onClose }: OfSink & { readonly type: SinkType }) {
  const { id, settings, filter, enabled } = sink;
  async function save(form: FormData): Promise<void> {
    const body = { settings: settingsIn(form, type), filter, enabled, since: sinceIn(form) };
    await ask(api.PUT(SINK, { params: { path: { id } }, body }));
    await showChange("The sink is saved");
  }
  return (
    <FormDialog title="Edit the destination" submitLabel="Save sink" isWide onSubmit={save} onClose={onClose}>
      {Object.values(settings ?? {}).some((value) => String(value).endsWith(HIDDEN)) && (
        <Notice>Headgate never shows a secret again, so give each one anew.</Notice>
      )}
      <DestinationFields type={type} stored={settings} />
      <SinceField hint="It starts the sink anew from that time, and gives up its dead letters." />
    </FormDialog>
  );
}

export function FilterDialog({ sink: { id, filter }, onClose }: OfSink) {
  async function save(form: FormData): Promise<void> {
    await ask(api.PATCH(SINK, { params: { path: { id } }, body: { filter: filterIn(form) ?? {} } }));
    await showChange("The filter is saved");
  }
  return (
    <FormDialog title="Edit the filter" submitLabel="Save filter" isWide onSubmit={save} onClose={onClose}>
      <FilterFields filter={filter} />
    </FormDialog>
  );
}
