/** The form fields of each type of sink, and how their values become the sink's settings. */

import type { Schemas } from "../../api/client.ts";
import { isKeyOf, readText } from "../../ui/fields.tsx";
import { readChoice } from "../forms.ts";

type Settings = Schemas["SinkSettingsInput"];
export type SinkType = Settings["type"];

export type Setting = {
  readonly name: string;
  readonly label: string;
  readonly kind?: "secret" | "lines";
  readonly isOptional?: boolean;
  readonly placeholder?: string;
  readonly hint?: string;
  /** The options of a select field. The first is the default. */
  readonly options?: Readonly<Record<string, string>>;
};

export const TYPES: Record<SinkType, string> = {
  sentinel: "Microsoft Sentinel",
  splunk: "Splunk",
  elasticsearch: "Elasticsearch",
  opensearch: "OpenSearch",
  syslog: "Syslog",
  webhook: "Webhook",
  slack: "Slack",
  file: "File",
};

export function nameOfType(type: string): string {
  return isKeyOf(TYPES, type) ? TYPES[type] : type;
}

const FORMATS = { ocsf: "OCSF", asim: "ASIM", headgate: "Headgate" };
const CLOUDS = {
  "https://monitor.azure.com": "Public",
  "https://monitor.azure.us": "US Government",
  "https://monitor.azure.cn": "China",
};

const url = (label: string, placeholder: string): Setting => ({ name: "url", label, placeholder });
const format = (first: keyof typeof FORMATS): Setting => ({
  name: "format",
  label: "Format",
  options: { [first]: FORMATS[first], ...FORMATS },
});
const CA: Setting = {
  name: "ca",
  label: "Certificates to trust",
  kind: "lines",
  isOptional: true,
  hint: "Optional. In PEM form, in place of the system's.",
};

/**
 * The kinds of credential that a cluster takes. It is an explicit choice, so an empty field cannot drop a stored
 * secret.
 */
export const CREDENTIALS = { password: "User name and password", api_key: "API key", none: "None" };

export const SETTINGS_OF_CREDENTIAL: Record<keyof typeof CREDENTIALS, readonly Setting[]> = {
  password: [
    { name: "username", label: "User name" },
    { name: "password", label: "Password", kind: "secret" },
  ],
  api_key: [{ name: "api_key", label: "API key", kind: "secret", hint: "In its base64 form." }],
  none: [],
};

const OF_CLUSTER = [
  url("Cluster URL", "https://search.example.com:9200"),
  { name: "index", label: "Index", isOptional: true, placeholder: "headgate" },
  format("ocsf"),
  CA,
];

export const SETTINGS_OF: Record<SinkType, readonly Setting[]> = {
  sentinel: [
    url("Logs ingestion endpoint", "https://name.region.ingest.monitor.azure.com"),
    { name: "rule_id", label: "Rule id", placeholder: "dcr-…", hint: "The data collection rule's immutable id." },
    { name: "entra_tenant_id", label: "Entra tenant id" },
    { name: "client_id", label: "Client id" },
    { name: "client_secret", label: "Client secret", kind: "secret" },
    { name: "audience", label: "Azure cloud", options: CLOUDS },
    {
      name: "authority_url",
      label: "Authority URL",
      isOptional: true,
      placeholder: "https://login.microsoftonline.com",
      hint: "Needed for any cloud but the public one.",
    },
    CA,
  ],
  splunk: [
    url("Collector URL", "https://splunk.example.com:8088"),
    { name: "token", label: "Token", kind: "secret", hint: "With indexer acknowledgement off." },
    { name: "index", label: "Index", isOptional: true, placeholder: "The token's own" },
    format("ocsf"),
    CA,
  ],
  elasticsearch: OF_CLUSTER,
  opensearch: OF_CLUSTER,
  syslog: [{ ...url("Receiver", "tls://logs.example.com:6514"), hint: "tcp://host:port or tls://host:port" }, CA],
  webhook: [
    url("URL", "https://hooks.example.com/headgate"),
    { name: "secret", label: "Signing secret", kind: "secret", hint: "whsec_ and then 24 to 64 bytes in base64." },
    format("headgate"),
    CA,
  ],
  slack: [url("Incoming webhook URL", "https://hooks.slack.com/services/…")],
  file: [{ name: "file", label: "File", hint: "A name from the operator's HEADGATE_SINK_FILES." }, format("headgate")],
};

export function readSettings(form: FormData, type: SinkType): Settings {
  const text = (name: string) => readText(form, name);
  const optional = (name: string) => text(name) || undefined;
  // This does not trim, because spaces can be part of a password.
  const credential = (name: string) => form.get(name)?.toString();
  const [url, ca, index] = [text("url"), optional("ca"), optional("index")];
  const format = readChoice(form, "format", FORMATS);
  switch (type) {
    case "sentinel":
      return {
        type,
        url,
        ca,
        rule_id: text("rule_id"),
        entra_tenant_id: text("entra_tenant_id"),
        client_id: text("client_id"),
        client_secret: text("client_secret"),
        authority_url: optional("authority_url"),
        audience: readChoice(form, "audience", CLOUDS),
      };
    case "splunk":
      return { type, url, ca, index, format, token: text("token") };
    case "elasticsearch":
    case "opensearch": {
      const [username, password, api_key] = ["username", "password", "api_key"].map(credential);
      return { type, url, ca, index, format, username: username?.trim(), password, api_key: api_key?.trim() };
    }
    case "syslog":
      return { type, url, ca };
    case "webhook":
      return { type, url, ca, format, secret: text("secret") };
    case "slack":
      return { type, url };
    case "file":
      return { type, format, file: text("file") };
  }
}
