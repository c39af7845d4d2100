/** The settings for connecting to Kafka, Redis and the Schema Registry, with their TLS files and logins. */

import { createPrivateKey, X509Certificate } from "node:crypto";
import { createSecureContext, type SecureContext } from "node:tls";
import { type KafkaLogOptions, SASL_MECHANISMS } from "@headgate/log";
import { z } from "zod";
import { readSettingFile } from "./secret-files.ts";
import { commaList, httpUrl, oneOf, onOrOff } from "./variables.ts";

const text = z.string().optional();

/** The environment variables for these connections. */
export const ConnectionVariables = z.object({
  HEADGATE_KAFKA_BROKERS: commaList
    .pipe(z.array(z.string().regex(/^[^\s/]+:\d+$/, "must be host:port, with commas between")))
    .optional(),
  HEADGATE_KAFKA_TLS: onOrOff.optional(),
  HEADGATE_KAFKA_CA_FILE: text,
  HEADGATE_KAFKA_CERT_FILE: text,
  HEADGATE_KAFKA_KEY_FILE: text,
  HEADGATE_KAFKA_SASL_MECHANISM: oneOf(SASL_MECHANISMS).optional(),
  HEADGATE_KAFKA_USERNAME: text,
  HEADGATE_KAFKA_PASSWORD: text,
  HEADGATE_REDIS_URL: z.url({ protocol: /^rediss?$/, error: "must be a redis:// or rediss:// URL" }).optional(),
  HEADGATE_REDIS_CA_FILE: text,
  HEADGATE_REDIS_CERT_FILE: text,
  HEADGATE_REDIS_KEY_FILE: text,
  HEADGATE_REDIS_USERNAME: text,
  HEADGATE_REDIS_PASSWORD: text,
  HEADGATE_SCHEMA_REGISTRY_URL: httpUrl.optional(),
  HEADGATE_SCHEMA_REGISTRY_USERNAME: text,
  HEADGATE_SCHEMA_REGISTRY_PASSWORD: text,
});

type Variables = z.infer<typeof ConnectionVariables>;
type Name = keyof Variables;

/**
 * Turns the variables into connection settings. A variable that would have no effect is refused, so that nobody relies
 * on it.
 */
export function readConnections(variables: Variables) {
  const requireFor = (needed: Name, ...dependents: Name[]): void => {
    const given = dependents.find((name) => variables[name]);
    if (given && !variables[needed]) throw new Error(`${given}: it needs ${needed} too`);
  };
  const login = ["HEADGATE_KAFKA_SASL_MECHANISM", "HEADGATE_KAFKA_USERNAME", "HEADGATE_KAFKA_PASSWORD"] as const;
  for (const name of login) requireFor(name, ...login);
  requireFor("HEADGATE_KAFKA_BROKERS", "HEADGATE_KAFKA_TLS", ...login, ...tlsFiles("KAFKA"));
  requireFor("HEADGATE_REDIS_URL", "HEADGATE_REDIS_USERNAME", "HEADGATE_REDIS_PASSWORD", ...tlsFiles("REDIS"));
  requireFor("HEADGATE_SCHEMA_REGISTRY_URL", "HEADGATE_SCHEMA_REGISTRY_USERNAME", "HEADGATE_SCHEMA_REGISTRY_PASSWORD");
  for (const [, cert, key] of [tlsFiles("KAFKA"), tlsFiles("REDIS")]) {
    requireFor(cert, key);
    requireFor(key, cert);
  }

  const redisUrl = urlWithLogin(variables, "REDIS");
  const registryUrl = urlWithLogin(variables, "SCHEMA_REGISTRY");
  if (registryUrl?.password && !registryUrl.username) {
    throw new Error("HEADGATE_SCHEMA_REGISTRY_USERNAME: a password for the registry needs it too");
  }
  const isKafkaTls = variables.HEADGATE_KAFKA_TLS ?? tlsFiles("KAFKA").some((name) => variables[name]);
  const kafkaSecurity: Pick<KafkaLogOptions, "tls" | "sasl"> = {
    tls: tlsFor(variables, "KAFKA", isKafkaTls, "HEADGATE_KAFKA_TLS is off"),
    sasl: saslIn(variables),
  };
  return {
    brokers: variables.HEADGATE_KAFKA_BROKERS,
    kafkaSecurity,
    redisUrl: redisUrl?.href,
    redisTls: tlsFor(variables, "REDIS", redisUrl?.protocol === "rediss:", "HEADGATE_REDIS_URL is not rediss://"),
    registryUrl: registryUrl?.href,
  };
}

function tlsFiles(server: "KAFKA" | "REDIS") {
  return [`HEADGATE_${server}_CA_FILE`, `HEADGATE_${server}_CERT_FILE`, `HEADGATE_${server}_KEY_FILE`] as const;
}

function saslIn(variables: Variables): KafkaLogOptions["sasl"] {
  const { HEADGATE_KAFKA_SASL_MECHANISM: mechanism } = variables;
  const { HEADGATE_KAFKA_USERNAME: username, HEADGATE_KAFKA_PASSWORD: password } = variables;
  return mechanism && username && password ? { mechanism, username, password } : undefined;
}

/**
 * Gives a server's URL with its login. The separate variables for the user and the password override those in the URL,
 * and need no escaping.
 */
function urlWithLogin(variables: Variables, server: "REDIS" | "SCHEMA_REGISTRY"): URL | undefined {
  const given = variables[`HEADGATE_${server}_URL`];
  if (given === undefined) return undefined;
  const url = new URL(given);
  const [username, password] = [variables[`HEADGATE_${server}_USERNAME`], variables[`HEADGATE_${server}_PASSWORD`]];
  if (username) url.username = encodeURIComponent(username);
  if (password) url.password = encodeURIComponent(password);
  try {
    decodeURIComponent(`${url.username}:${url.password}`);
  } catch {
    throw new Error(`HEADGATE_${server}_URL: write a % in its password as %25, or use HEADGATE_${server}_PASSWORD`);
  }
  return url;
}

function tlsFor(
  variables: Variables,
  server: "KAFKA" | "REDIS",
  isOn: boolean,
  off: string,
): SecureContext | undefined {
  const [caFile, certFile, keyFile] = tlsFiles(server);
  if (!isOn) {
    const given = tlsFiles(server).find((name) => variables[name]);
    if (given) throw new Error(`${given}: it would go unused, as ${off}`);
    return undefined;
  }
  // Parse the certificates here, because Node accepts any text as a CA, and then trusts nobody.
  const [ca, cert] = [caFile, certFile].map((name) =>
    readPem(name, variables[name], "a certificate", firstOfCertificates),
  );
  const key = readPem(keyFile, variables[keyFile], "a private key with no passphrase", createPrivateKey);
  if (cert && key && !cert.parsed.checkPrivateKey(key.parsed)) {
    throw new Error(`${keyFile}: this is not the key of the certificate in ${certFile}`);
  }
  return createSecureContext({ ca: ca?.pem, cert: cert?.pem, key: key?.pem });
}

/**
 * Parses a PEM file and gives its first certificate. It throws if any certificate is damaged, because Node would
 * silently drop that one and all after it.
 */
function firstOfCertificates(pem: string): X509Certificate {
  for (const [each] of pem.matchAll(/-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----)?/g))
    new X509Certificate(each);
  return new X509Certificate(pem);
}

function readPem<Parsed>(name: Name, path: string | undefined, what: string, parse: (pem: string) => Parsed) {
  if (path === undefined) return undefined;
  const pem = readSettingFile(name, path);
  try {
    return { pem, parsed: parse(pem) };
  } catch {
    throw new Error(`${name}: ${path} is not ${what}, in PEM form`);
  }
}
