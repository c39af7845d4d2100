import { useState } from "react";
import { SelectField, TextArea, TextField } from "../../ui/fields.tsx";
import { HIDDEN, isAmong, SECRET } from "../forms.ts";
import type { Sink } from "./sinks.ts";
import { CREDENTIALS, SETTINGS_OF, SETTINGS_OF_CREDENTIAL, type Setting, type SinkType } from "./types.ts";

type Stored = { readonly stored: Sink["settings"] };

export function DestinationFields({ type, stored }: Stored & { readonly type: SinkType }) {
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
      <SelectField
        label="Credentials"
        options={CREDENTIALS}
        value={chosen}
        onChange={({ target: { value } }) => isAmong(CREDENTIALS, value) && choose(value)}
      />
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
  const known = value?.endsWith(HIDDEN)
    ? { required: true, placeholder: kind === "secret" ? "Give it again" : value }
    : { required: !isOptional, placeholder, defaultValue: value };
  return <TextField {...labelled} {...known} {...(kind === "secret" ? SECRET : { isCode: true })} />;
}
