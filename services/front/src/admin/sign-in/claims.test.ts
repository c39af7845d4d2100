import { expect, test } from "vitest";
import { trustedValues } from "./claims.ts";

const [ADA, BOSS, PHONE] = ["ada@acme.example", "boss@acme.example", "+15550100"];

test.for([
  ["a verified address", "email", [{ email: ADA, email_verified: true }], [ADA]],
  ["Entra's flag", "email", [{ email: ADA, xms_edov: true }], [ADA]],
  ["no flag", "email", [{ email: ADA }], []],
  ["a flag that is neither true nor false", "email", [{ email: ADA, email_verified: "no" }], []],
  ["userinfo verifies the same address", "email", [{ email: ADA }, { email: ADA, email_verified: true }], [ADA]],
  ["userinfo verifies another address", "email", [{ email: BOSS }, { email: ADA, email_verified: true }], []],
  ["the token's flag has no address", "email", [{ email_verified: true }, { email: BOSS }], []],
  ["the two disagree", "email", [true, false].map((email_verified) => ({ email: ADA, email_verified })), []],
  ["a list of addresses", "emails", [{ emails: [BOSS, ADA], email: ADA, email_verified: true }], [ADA]],
  ["a namespaced address", "https://acme.example/email", [{ "https://acme.example/email": BOSS }], []],
  ["a nested address", "profile.email", [{ profile: { email: ADA, email_verified: true } }], [ADA]],
  ["an unverified number", "phone_number", [{ phone_number: PHONE, email_verified: true }], []],
  ["a verified number", "phone_number", [{ phone_number: PHONE, phone_number_verified: "true" }], [PHONE]],
  ["a copy of an unverified address", "upn", [{ upn: BOSS.toUpperCase(), email: BOSS, email_verified: false }], []],
  ["a login name from a provider with no flags", "upn", [{ upn: ADA, email: ADA }], [ADA]],
  [
    "groups beside an unverified address",
    "groups",
    [{ groups: ["legal"], email: ADA, email_verified: false }],
    ["legal"],
  ],
])("the values that count: %s", ([, claim, sets, values]) => {
  expect(trustedValues({ sub: "1", sets }, claim)).toStrictEqual(values);
});
