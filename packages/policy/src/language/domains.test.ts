import { expect, test } from "vitest";
import { domainsOf, validatePolicy } from "../index.ts";

test("a policy's domains are those of its conditions, their exceptions and its trusted list, each once", () => {
  const { policy } = validatePolicy({
    apps: { mail: { tools: "mail_*" } },
    trusted_domains: ["acme.example", "Bücher.example"],
    exposure_rules: [{ apps: "mail", param: "*", domain_not_in: "ACME.example", exposure: "external" }],
    rules: [
      {
        id: "out",
        source: { min_classification: "confidential" },
        destination: { apps: "mail" },
        unless: [{ param: "to", domain_in: "auditor.example" }],
      },
    ],
  });
  expect(domainsOf(policy)).toStrictEqual(["acme.example", "auditor.example", "xn--bcher-kva.example"]);
});
