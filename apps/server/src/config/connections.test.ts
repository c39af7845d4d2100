import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { newAuthority } from "../../../../infra/src/testing/certificates.ts";
import { readConfig } from "./config.ts";

const folder = mkdtempSync(join(tmpdir(), "headgate-connections-"));
afterAll(() => rmSync(folder, { recursive: true }));
const authority = await newAuthority(folder, "ours");
const [ann, bob] = [await authority.issue("ann"), await authority.issue("bob")];

function saved(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

function read(short) {
  const variables = Object.entries(short).map(([name, value]) => [`HEADGATE_${name}`, value]);
  return readConfig(Object.fromEntries(variables), "kafka", "0");
}

const KAFKA_BROKERS = "kafka:9093";
const REDIS_URL = "redis://redis";
const caPem = readFileSync(authority.cert, "utf8");

test.each([
  ["bare", "pä ss"],
  ["echo", "pä ss\n"],
  ["Notepad", "\uFEFFpä ss\r\n"],
  ["PowerShell", Buffer.from("\uFEFFpä ss\r\n", "utf16le")],
])("a secret's file is read as %s saves it", (name, bytes) => {
  const { redisUrl } = read({ REDIS_URL: "redis://ann:old@redis", REDIS_PASSWORD_FILE: saved(name, bytes) });
  expect(redisUrl).toBe("redis://ann:p%C3%A4%20ss@redis");
});

test.each([
  [{ ADMIN_KEY: "a", ADMIN_KEY_FILE: "b" }, "HEADGATE_ADMIN_KEY: set it or HEADGATE_ADMIN_KEY_FILE, and not both"],
  [{ ADMIN_KEY_FILE: "hunter2" }, /^HEADGATE_ADMIN_KEY_FILE: cannot read the file that it names \(ENOENT[a-z: ]*\)$/],
  [{ ADMIN_KEY_FILE: saved("empty", "\n") }, "the file that it names is empty"],
  [{ KAFKA_TLS: "on" }, "HEADGATE_KAFKA_TLS: it needs HEADGATE_KAFKA_BROKERS too"],
  [{ KAFKA_BROKERS, KAFKA_USERNAME: "ann", KAFKA_PASSWORD: "x" }, "it needs HEADGATE_KAFKA_SASL_MECHANISM too"],
  [{ KAFKA_BROKERS, KAFKA_SASL_MECHANISM: "GSSAPI" }, /HEADGATE_KAFKA_SASL_MECHANISM: .*scram-sha-512/],
  [{ KAFKA_BROKERS, KAFKA_TLS: "off", KAFKA_CA_FILE: authority.cert }, "unused, as HEADGATE_KAFKA_TLS is off"],
  [{ KAFKA_BROKERS, KAFKA_CA_FILE: ann.key }, "is not a certificate, in PEM form"],
  [{ KAFKA_BROKERS, KAFKA_CA_FILE: saved("cut", caPem + caPem.slice(0, 300)) }, "is not a certificate, in PEM form"],
  [{ KAFKA_BROKERS, KAFKA_CERT_FILE: ann.cert }, "it needs HEADGATE_KAFKA_KEY_FILE too"],
  [{ KAFKA_BROKERS, KAFKA_CERT_FILE: ann.cert, KAFKA_KEY_FILE: bob.key }, "this is not the key of the certificate"],
  [{ REDIS_URL, REDIS_CA_FILE: authority.cert }, "unused, as HEADGATE_REDIS_URL is not rediss://"],
  [{ REDIS_URL: "redis://:100%@redis" }, "write a % in its password as %25"],
  [{ SCHEMA_REGISTRY_URL: "http://registry", SCHEMA_REGISTRY_PASSWORD: "x" }, "HEADGATE_SCHEMA_REGISTRY_USERNAME"],
])("settings that cannot work are refused: %#", (short, reason) => {
  expect(() => read(short)).toThrow(reason);
});
