import { describe, expect, test } from "vitest";
import { CallReader, parseValuePath } from "./call-reader.ts";
import { isCredentialFile, isSecretVariable } from "./credentials.ts";
import type { ExtractorName } from "./extractor-names.ts";

const list = (text: string) => text.trim().split(/\s+/);

test.each(
  list(`
    .env .ENV .env.qa .env.bak .env~ .env-prod .env.production.local .env.local.php prod.env deploy/app.env.old .envrc
    .dev.vars .dev.vars.staging .flaskenv c:/app/.env. c:/app/.env::$DATA .netrc _netrc .npmrc .pypirc .pgpass .my.cnf
    .vault-token .git-credentials credentials /app/credentials.json gcp-credentials.json secrets.yaml .streamlit/secrets.toml
    client_secret_1.apps.json serviceAccountKey.json app-firebase-adminsdk-x.json kubeconfig prod.kubeconfig kubeconfig.yaml
    terraform.tfstate terraform.tfstate.backup terraform.tfstate.1700000000.backup prod.tfvars wp-config.php
    id_rsa id_ed25519_work server.key config/master.key privkey.pem ca-key.pem ca.key example.com.key deploy.pem a.p12 a.jks
    ~/.ssh ~/.ssh/work ~/.aws /home/dana/.aws/sso/cache/a.json /var/lib/ci/.aws/credentials ~/.kube/staging ~/.docker
    /srv/.docker/config.json ~/.config/gh/hosts.yml ~/.cargo/credentials.toml ~/.gem/credentials ~/.m2/settings.xml
    ~/.terraform.d/credentials.tfrc.json ~/.claude/.credentials.json /run/secrets/db secrets/db_password.txt /proc/self/environ
    default.env secrets.sh prod.secrets api_key.txt github_token.txt .token deploy_key .Renviron .pg_service.conf
  `),
)("%s holds credentials", (path) => {
  expect(isCredentialFile(path)).toBe(true);
});

test.each(
  list(`
    .env.example .env.local.example .env.sample .env.dist .env.template example.env env.example .dev.vars.example .env.d.ts
    .env/bin/activate src/env.ts process.env .environment secrets.example.yaml secrets.ts docs/secrets.md credentials.go
    internal/credentials terraform.tfvars.example locales/en/credentials.json chart/templates/secret.yaml
    id_ed25519.pub ~/.ssh/id_rsa.pub ~/.ssh/known_hosts ~/.ssh/config public.pem jwt_public.key pubkey.pem
    ca.pem corp-ca.pem cacert.pem fullchain.pem server-cert.pem /etc/ssl/certs/ISRG_X1.pem
    /app/.docker /app/.docker/php/Dockerfile /app/.aws/task-definition.json /app/.azure/pipelines.yml keyboard.ts
    .github/workflows/scan-secrets.yml sealed-secret.yaml tsconfig.env.json pkg/secrets/Makefile .env.defaults
    scan-secrets.sh tokens.txt deploy_key.pub
  `),
)("%s holds none", (path) => {
  expect(isCredentialFile(path)).toBe(false);
});

test.each(
  list(`
    OPENAI_API_KEY GITHUB_TOKEN TOKEN SECRET_KEY_BASE AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID PGPASSWORD DB_PASS MYSQL_PWD
    GH_PAT NPM_AUTH APIKEY DATABASE_URL SENTRY_DSN SLACK_WEBHOOK_URL TF_VAR_db_password API_KEY_PROD TOKEN_2 GPG_PASSPHRASE
    VAULT_SECRET_ID PROJECT_TOKEN NEW_TOKEN CACHE_TOKEN INPUT_KEY DATABASE_URL_UNPOOLED
  `),
)("$%s is a secret", (name) => {
  expect(isSecretVariable(name)).toBe(true);
});

test.each(
  list(`
    MAX_TOKENS MAX_OUTPUT_TOKENS TOKEN_LIMIT TOKENIZERS_PARALLELISM TOKEN_FILE SSH_KEY_PATH SECRET_NAME PASSWORD_MIN_LENGTH
    PUBLIC_KEY STRIPE_PUBLISHABLE_KEY CACHE_KEY SONAR_PROJECT_KEY GPG_KEY_ID SSH_AUTH_SOCK SKIP_AUTH PWD PATH KEYCHAIN key
    MAX_NEW_TOKENS NEXT_PAGE_TOKEN DATABASE_URL_FILE FIRST_PASS
  `),
)("$%s is none", (name) => {
  expect(isSecretVariable(name)).toBe(false);
});

describe("the extractors", () => {
  function viewed(extractor: ExtractorName, value: string | string[]) {
    const argument = new CallReader({ arguments: () => ({ value, cwd: "/app" }) }).read(
      parseValuePath("param", "value", extractor),
    );
    return argument.isUnreadable ? "unreadable" : argument.leaves;
  }

  test("credential_files keeps the credential files among the paths", () => {
    expect(viewed("credential_files", ["a.ts", "/app/src/../.env", "/app/.env.example"])).toStrictEqual(["/app/.env"]);
  });

  test.each([
    ["*.ts,.env", [".env"]],
    ["*.md **/.{npmrc,x}", ["**/.npmrc"]],
    ["*.pe?", ["*.pem"]],
    ["*.{ts,json,y*ml} !.env* **/*", []],
    ["{a,b}".repeat(20), "unreadable"],
  ])("credential_globs takes %j for %j", (globs, files) => {
    expect(viewed("credential_globs", globs)).toStrictEqual(files);
  });
});
