/** The dialogs that add a sink and edit its destination or its filter. */

import { useState } from "react";
import { useNavigate } from "react-router";
import { api } from "../../api/client.ts";
import type { Closable } from "../../ui/dialog.tsx";
import { FormDialog } from "../../ui/dialog.tsx";
import { readText, SelectField, TextArea, TextField } from "../../ui/fields.tsx";
import { Notice } from "../../ui/states.tsx";
import { REDACTED, refreshAndAnnounce, SECRET } from "../forms.ts";
import styles from "../settings.module.css";
import { FilterFields, readFilter } from "./filter.tsx";
import { listSinks, SINK, type Sink, sinkUrl } from "./sinks.ts";
import {
  CREDENTIALS,
  readSettings,
  SETTINGS_OF,
  SETTINGS_OF_CREDENTIAL,
  type Setting,
  type SinkType,
  TYPES,
} from "./types.ts";

type OfSink = Closable & { readonly sink: Sink };

function SinceField({ hint }: { readonly hint: string }) {
  return <TextField label="Send history from" name="since" type="datetime-local" hint={`Optional. ${hint}`} />;
}

function readSince(form: FormData): string | null {
  const since = readText(form, "since");
  return since ? new Date(since).toISOString() : null;
}

export function AddDialog({ onClose }: Closable) {
  const navigate = useNavigate();
  const [type, setType] = useState<SinkType>("sentinel");
  async function add(form: FormData): Promise<void> {
    const id = readText(form, "id");
    // Check the id first, because the API would silently replace an existing sink and its secrets.
    if ((await listSinks()).some((sink) => sink.id === id))
      throw new Error(`The id '${id}' is taken. Choose another, or edit that sink.`);
    const body = { settings: readSettings(form, type), filter: readFilter(form), since: readSince(form) };
    await api.PUT(SINK, { params: { path: { id } }, body });
    await refreshAndAnnounce("The sink is added");
    await navigate(sinkUrl(id));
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
          onChoose={setType}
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
    const body = { settings: readSettings(form, type), filter, enabled, since: readSince(form) };
    await api.PUT(SINK, { params: { path: { id } }, body });
    await refreshAndAnnounce("The sink is saved");
  }
  return (
    <FormDialog title="Edit the destination" submitLabel="Save sink" isWide onSubmit={save} onClose={onClose}>
      {Object.values(settings ?? {}).some((value) => String(value).endsWith(REDACTED)) && (
        <Notice>Headgate never shows a secret again, so give each one anew.</Notice>
      )}
      <DestinationFields type={type} stored={settings} />
      <SinceField hint="It starts the sink anew from that time, and gives up its dead letters." />
    </FormDialog>
  );
}

export function FilterDialog({ sink: { id, filter }, onClose }: OfSink) {
  async function save(form: FormData): Promise<void> {
    await api.PATCH(SINK, { params: { path: { id } }, body: { filter: readFilter(form) ?? {} } });
    await refreshAndAnnounce("The filter is saved");
  }
  return (
    <FormDialog title="Edit the filter" submitLabel="Save filter" isWide onSubmit={save} onClose={onClose}>
      <FilterFields filter={filter} />
    </FormDialog>
  );
}

type Stored = { readonly stored: Sink["settings"] };

function DestinationFields({ type, stored }: Stored & { readonly type: SinkType }) {
  return (
    <div className="columns">
      {SETTINGS_OF[type].map((setting) => (
        <SettingField key={setting.name} setting={setting} stored={stored} />
      ))}
      {(type === "elasticsearch" || type === "opensearch") && <CredentialFields stored={stored} />}
    </div>
  );
}

function CredentialFields({ stored }: Stored) {
  const [chosen, choose] = useState<keyof typeof CREDENTIALS>(
    !stored || stored.password ? "password" : stored.api_key ? "api_key" : "none",
  );
  return (
    <>
      <SelectField label="Credentials" options={CREDENTIALS} value={chosen} onChoose={choose} />
      {SETTINGS_OF_CREDENTIAL[chosen].map((setting) => (
        <SettingField key={setting.name} setting={setting} stored={stored} />
      ))}
    </>
  );
}

function SettingField({ setting, stored }: Stored & { readonly setting: Setting }) {
  const { kind, isOptional, options, placeholder, ...labelled } = setting;
  const value = stored?.[setting.name]?.toString();
  if (options) return <SelectField {...labelled} options={options} defaultValue={value} />;
  if (kind === "lines") return <TextArea {...labelled} rows={1} defaultValue={value} isCode />;
  const known = value?.endsWith(REDACTED)
    ? { required: true, placeholder: kind === "secret" ? "Give it again" : value }
    : { required: !isOptional, placeholder, defaultValue: value };
  return <TextField {...labelled} {...known} {...(kind === "secret" ? SECRET : { isCode: true })} />;
}
