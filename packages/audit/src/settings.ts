/** The settings of each type of sink: where it sends its events, and with which credentials. */

import { isAllowedHost, whyNotAllowed } from "@headgate/common/allowed-hosts";
import { z } from "zod";

const url = (protocol: RegExp, error: string) =>
  z
    .url({ protocol, abort: true, error })
    .max(2048)
    .refine((text) => new URL(text).username + new URL(text).password === "", "must hold no user name or password");
const webUrl = url(/^https?$/, "must be an http:// or https:// URL");
const httpsUrl = url(/^https$/, "must be an https:// URL");
const syslogUrl = url(/^(tcp|tls)$/, "must be tcp://host:port or tls://host:port").regex(
  /^(tcp|tls):\/\/[^/?#]+:[1-9]\d*\/?$/,
  "must be tcp://host:port or tls://host:port",
);

const secret = z.string().regex(/^[\x20-\x7e]{1,4096}$/, "must be 1 to 4,096 printable ASCII characters");
const word = z.string().regex(/^[\w.:-]{1,255}$/, "must be 1 to 255 letters, digits or _ . : -");
const certificates = z
  .string()
  .max(65_536)
  .refine((text) => !text.includes("PRIVATE KEY"), { error: "must hold no private key", abort: true })
  .regex(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/, "must be certificates in PEM form")
  .optional()
  .describe("PEM certificates to trust in place of the system's");
const signingSecret = z.string().refine((text) => {
  const key = Buffer.from(text.slice("whsec_".length), "base64");
  return text === `whsec_${key.toString("base64")}` && key.length >= 24 && key.length <= 64;
}, "must be whsec_ and then 24 to 64 bytes in base64");
const indexName = z
  .string()
  .regex(
    /^[a-z0-9][a-z0-9_.-]{0,254}$/,
    "must be lower-case letters, digits or _ . - and start with a letter or digit",
  );
const format = z.enum(["ocsf", "asim", "headgate"]);

/** The format of the JSON documents that a sink sends. */
export type Format = z.infer<typeof format>;

/** The schema of a sink's settings, with one variant for each type. */
export const sinkSettings = z
  .discriminatedUnion("type", [
    z.strictObject({
      type: z.literal("sentinel"),
      url: httpsUrl.describe("The logs ingestion endpoint"),
      rule_id: z
        .string()
        .regex(/^dcr-[0-9a-f]{32}$/i, "must be the rule's immutable id: dcr- and 32 hex digits")
        .describe("The data collection rule's immutable id"),
      entra_tenant_id: z.string().regex(/^[a-z0-9][a-z0-9.-]{0,254}$/i, "must be a directory id or a domain"),
      client_id: word,
      client_secret: secret,
      authority_url: httpsUrl.default("https://login.microsoftonline.com"),
      audience: z
        .enum(["https://monitor.azure.com", "https://monitor.azure.us", "https://monitor.azure.cn"])
        .default("https://monitor.azure.com")
        .describe("Names the cloud in the token; nothing connects to it"),
      ca: certificates,
    }),
    z.strictObject({
      type: z.literal("splunk"),
      url: webUrl,
      token: secret,
      index: word.optional(),
      format: format.default("ocsf"),
      ca: certificates,
    }),
    z
      .strictObject({
        type: z.enum(["elasticsearch", "opensearch"]),
        url: webUrl,
        index: indexName.default("headgate"),
        username: z
          .string()
          .regex(/^[\x20-\x39\x3b-\x7e]{1,255}$/, "must be printable ASCII with no colon")
          .optional(),
        password: secret.optional(),
        api_key: secret.optional(),
        format: format.default("ocsf"),
        ca: certificates,
      })
      .refine(({ username, password }) => (username === undefined) === (password === undefined), {
        path: ["password"],
        error: "username and password go together",
      })
      .refine(({ username, api_key }) => username === undefined || api_key === undefined, {
        path: ["api_key"],
        error: "give either api_key or username and password",
      }),
    z.strictObject({
      type: z.literal("syslog"),
      url: syslogUrl,
      ca: certificates,
    }),
    z.strictObject({
      type: z.literal("webhook"),
      url: webUrl,
      secret: signingSecret,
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
/** The settings of one type of sink. */
export type SettingsOf<Type extends SinkType> = SinkSettings & { readonly type: Type };

/** The fields that are never shown again once they are saved. */
export const SECRET_FIELDS: readonly string[] = ["client_secret", "token", "password", "api_key", "secret"];

/** Returns every URL that the sink connects to. A setting counts as one if it is named `url` or ends in `_url`. */
export function addressesOf(settings: SinkSettings): [field: string, url: URL][] {
  return Object.entries(settings).flatMap(([field, value]) =>
    /(^|_)url$/.test(field) && typeof value === "string" ? [[field, new URL(value)]] : [],
  );
}

/**
 * The hosts and files that the operator lets sinks use: HEADGATE_ALLOWED_HOSTS, and the path of each name in
 * HEADGATE_SINK_FILES.
 */
export type SinkAllowlist = {
  readonly allowedHosts: readonly string[];
  readonly sinkFiles: ReadonlyMap<string, string>;
};

/**
 * Returns the setting that names a host or file outside the allowlist, or null. It is checked on saving and again on
 * sending, because the operator may narrow the list.
 */
export function findDisallowedTarget(
  settings: SinkSettings,
  reach: SinkAllowlist,
): { field: string; reason: string } | null {
  if (settings.type === "file" && !reach.sinkFiles.has(settings.file))
    return { field: "file", reason: "it is not a name in the server's HEADGATE_SINK_FILES" };
  const disallowed = addressesOf(settings).find(([, url]) => !isAllowedHost(reach.allowedHosts, url));
  return disallowed ? { field: disallowed[0], reason: `its host ${whyNotAllowed(disallowed[1])}` } : null;
}
