import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readConfig } from "./config.ts";

const reading = (variables) => () => readConfig(variables, "embedded", "0");
const ADVICE = "Set it to the output of `openssl rand -hex 24`.";

test.for([
  "password123456",
  "P@ssw0rd12345678",
  "administrator7391",
  "Headgate2026!",
  "changemechangeme",
  "Summer2024!Summer2024!",
  "a".repeat(500),
  "0123456789abcdef0123456789abcdef",
  "qwertyuiopasdfgh",
  "admin-1234567890",
])("the key %s is refused, and is not shown", (key) => {
  expect(reading({ HEADGATE_ADMIN_KEY: key })).toThrow(
    new Error(
      `HEADGATE_ADMIN_KEY: could be guessed, since it is a common password, a word, a repeat or a sequence. ${ADVICE}`,
    ),
  );
});

test.for([
  "hg_admin_...",
  "your-admin-key-here",
  "<YOUR_API_KEY>",
  "headgate-admin-key",
  "headgate-admin-key-1",
  "changeme-please",
])("the placeholder %s is refused", (key) => {
  expect(reading({ HEADGATE_ADMIN_KEY: key })).toThrow("HEADGATE_ADMIN_KEY: could be guessed");
});

test.for([
  "the-next-key",
  "made-up-admin-key-for-these-cases-0001",
  "test-admin-key",
  "test-runtime-key",
  "admin-2609230017",
  "admin-20481932",
  "xkqjwhzpvmbtrd",
  "correct-horse-battery-staple",
  "0f3a9c51d7e24b68a1c0d95e7b3f2a64",
])("the key %s is accepted", (key) => {
  expect(reading({ HEADGATE_ADMIN_KEY: key })().front.firstTenant.admin).toBe(key);
});

test.for(["ADMIN", "RUNTIME", "OPERATOR"])("a short %s key is refused, from a file too", (role) => {
  const folder = mkdtempSync(join(tmpdir(), "headgate-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "key"), "admin\n");
  const name = `HEADGATE_${role}_KEY`;
  const error = new Error(`${name}: could be guessed, since it is shorter than 12 characters. ${ADVICE}`);
  expect(reading({ [name]: "admin" })).toThrow(error);
  expect(reading({ [`${name}_FILE`]: join(folder, "key") })).toThrow(error);
});

test("one key cannot have two roles", () => {
  const key = "0f3a9c51d7e24b68a1c0d95e7b3f2a64";
  expect(reading({ HEADGATE_RUNTIME_KEY: key, HEADGATE_OPERATOR_KEY: key })).toThrow("keys must differ");
});
