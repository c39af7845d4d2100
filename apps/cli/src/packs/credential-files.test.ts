import { expect, test } from "vitest";
import { basePack } from "./pack.ts";

const regex = new RegExp(basePack().constants.credential_files?.replace("(?i)", "") ?? "", "i");

test.each([
  ...[
    ".env",
    "/app/.env.production.local",
    ".env.qa",
    ".env.bak",
    "prod.env",
    "private.env",
    "google.env",
    ".dev.vars",
  ],
  ...[
    ".envrc",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".vault-token",
    "secrets.yaml",
    "kubeconfig",
  ],
  ...["credentials", ".credentials.json", "id_rsa", "tls.key", "a.pem", "terraform.tfstate.backup", "prod.tfvars"],
  ...[
    "~/.ssh",
    "~/.ssh/work",
    "~/.ssh/id_gitlab",
    "~/.ssh/github",
    "~/.aws/config",
    "~/.docker",
    "~/.docker/config.json",
  ],
])("the base pack's regex matches %s", (path) => {
  expect(regex.test(path)).toBe(true);
});

test.each([
  ...[".env.example", ".env.local.sample", "example.env", "sample.env", ".env/bin/activate", "src/env.ts"],
  ...["~/.ssh/id_ed25519.pub", "/app/.docker/php/Dockerfile"],
])("the base pack's regex does not match %s", (path) => {
  expect(regex.test(path)).toBe(false);
});
