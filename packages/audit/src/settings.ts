/** Where a sink sends its events, and with which credentials. */
import { z } from "zod";

const url = (protocol: RegExp, error: string) =>
  z
    .url({ protocol, abort: true, error })
    .max(2048)
    .refine((text) => new URL(text).username + new URL(text).password === "", "must hold no user name or password");
const webUrl = url(/^https?$/, "must be an http:// or https:// URL");
const httpsUrl = url(/^https$/, "must be an https:// URL");

const secret = z.string().regex(/^[\x20-\x7e]{1,4096}$/, "must be 1 to 4,096 printable ASCII characters");
const word = z.string().regex(/^[\w.:-]{1,255}$/, "must be 1 to 255 letters, digits or _ . : -");
const certificates = z.string().max(65_536).optional().describe("PEM certificates to trust in place of the system's");
const format = z.enum(["ocsf", "asim", "headgate"]);

export type Format = z.infer<typeof format>;

export const sinkSettings = z
  .discriminatedUnion("type", [
    z.strictObject({
      type: z.literal("sentinel"),
      url: httpsUrl.describe("The logs ingestion endpoint"),
      rule_id: word.describe("The data collection rule's immutable id"),
      entra_tenant_id: word,
      client_id: word,
      client_secret: secret,
      authority_url: httpsUrl.default("https://login.microsoftonline.com"),
    }),
    z.strictObject({
      type: z.literal("splunk"),
      url: webUrl,
      token: secret,
      index: word.optional(),
      format: format.default("ocsf"),
      ca: certificates,
    }),
    z.strictObject({
      type: z.enum(["elasticsearch", "opensearch"]),
      url: webUrl,
      index: word.default("headgate"),
      username: word.optional(),
      password: secret.optional(),
      api_key: secret.optional(),
      format: format.default("ocsf"),
      ca: certificates,
    }),
    z.strictObject({
      type: z.literal("syslog"),
      url: url(/^(tcp|tls)$/, "must be tcp://host:port or tls://host:port"),
      ca: certificates,
    }),
    z.strictObject({
      type: z.literal("webhook"),
      url: webUrl,
      secret,
      format: format.default("headgate"),
      ca: certificates,
    }),
    z.strictObject({ type: z.literal("slack"), url: webUrl }),
    z.strictObject({
      type: z.literal("file"),
      file: word.describe("A name from the operator's HEADGATE_SINK_FILES"),
      format: format.default("headgate"),
    }),
  ])
  .meta({ id: "SinkSettings" });

export type SinkSettings = z.infer<typeof sinkSettings>;
export type SinkType = SinkSettings["type"];
export type SettingsOf<Type extends SinkType> = SinkSettings & { readonly type: Type };

/** The fields that are never shown again once they are saved. */
export const SECRET_FIELDS: readonly string[] = ["client_secret", "token", "password", "api_key", "secret"];

/** Every place that the sink connects to, by the field that names it. */
export function addressesOf(settings: SinkSettings): [field: string, url: URL][] {
  return Object.entries(settings).flatMap(([field, value]) =>
    /(^|_)url$/.test(field) && typeof value === "string" ? [[field, new URL(value)]] : [],
  );
}
