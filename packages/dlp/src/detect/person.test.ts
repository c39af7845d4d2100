import { expect, test } from "vitest";
import { expectMasked } from "../testing/masking.ts";
import { tagsOf } from "../testing/outputs.ts";

const name = "Ann Lee";
const email = "ann.lee@mail.example.org";
const phone = "+1 415 555 2671";

test.each(
  [
    { name, email, phone },
    { name: "José Núñez", dob: "9 March 1984" },
    { name: "王伟", email, phone },
    { FirstName: "Ann", Email: email, MobilePhone: "4155552671" },
    { name: { first: "Ann", last: "Lee" }, contact: { email, phone } },
    { name, phone, address: { street: "12 Elm Street", city: "Reno" } },
    { name, emails: [{ value: email }], phoneNumbers: [{ value: phone, type: "work" }] },
    { email, birthDate: "1984-03-09T00:00:00Z" },
    { Item: { name: { S: name }, email: { S: email }, phone_e164: { S: phone } } },
    `cn: ${name}\nmail: ${email}\ntelephoneNumber: ${phone}`,
    { holder: name, iban: "DE89 3704 0044 0532 0130 00" },
    { employee: name, salary: 91000 },
    { patient: name, diagnosis: "asthma" },
    { passport_number: "K1234567" },
    { ssn: "912-70-4399" },
    { columns: ["name", "email", "phone"], rows: [[name, email, phone]] },
    `name,email,phone\n${name},${email},${phone}`,
    `Name: ${name}\nE-mail: ${email}\nTel: ${phone}`,
    `Name: ${name}, Email: ${email}, Phone: ${phone}`,
    `- email: ${email}\n  name: ${name}\n  phone: '${phone}'`,
    `| Name | ${name} |\n| Date of birth | 03/09/1984 |`,
    `{'name': '${name}', 'email': '${email}', 'phone': '${phone}'}`,
    "Driver's license: D123-4567-8901",
    "Her passport number is 536904399.",
    `Patient ${name}, DOB 03/09/1984, came in today`,
    `${name} was born on March 9, 1984. Reach her on ${phone}.`,
    `${name} lives at 12 Elm Street, Reno. Write to ${email}.`,
  ].map((value) => [value]),
)("personal: %j", async (value) => {
  expect(await tagsOf(value)).toStrictEqual(["PII"]);
  const details = "Ann Lee José Núñez 王伟 ann. .org 415 2671 1984 March Elm DE89 0130 91000 asthma 4567 8901 4399";
  await expectMasked(value, details.split(" "));
});

test.each(
  [
    email,
    phone,
    { name, email },
    { from: { name, email }, to: [{ name: "Bob Roy", email: "bob@acme.com" }], date: "2026-03-09" },
    { reporter: { name, email }, organization: { phone } },
    [{ name }, { email }, { phone }],
    { name: "Blue Door", email: "info@bluedoor.example", phone },
    { name: "Blue Door", phone, address: "12 Elm Street", rating: 4.5 },
    { name: "Acme Inc", iban: "DE89370400440532013000" },
    { name: "Web Server", address: "10.0.0.1", email },
    { title: "Engineer", salary: 91000, email },
    { first_name: "string", email: "string", date_of_birth: "YYYY-MM-DD", passport: "^0.7.0" },
    `Thanks,\n${name}\nAcme, 12 Elm Street\nPhone: ${phone}\nEmail: ${email}`,
    `commit 1f2e3d4\nAuthor: ${name} <${email}>\nDate:   Mon Mar 9 2026\n\n    Add phone field`,
    `- name: ${name}\n  email: ${email}\n- name: Bob Roy\n  phone: ${phone}`,
    "Ada Lovelace (born 10 December 1815) was a mathematician.",
    "Pay to IBAN DE89370400440532013000",
    "Renew your passport 2026-03-09",
  ].map((value) => [value]),
)("not personal: %j", async (value) => expect(await tagsOf(value)).toStrictEqual([]));
