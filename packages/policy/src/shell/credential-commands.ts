/** Recognises commands that print a credential, such as `gh auth token`. */
import { isSecretVariable } from "../arguments/credentials.ts";
import { lineOf, parseOptions, valuesOf } from "./options.ts";
import { setOf, type Word } from "./results.ts";
import type { ShellState } from "./shell.ts";

/** Lists of patterns. A program prints a credential if, for some list, each pattern matches one of its arguments. */
type Forms = readonly (readonly RegExp[])[];

function forms(...lines: string[]): Forms {
  return lines.map((line) => line.split(" ").map((word) => new RegExp(`^(?:${word})$`)));
}

const KUBECTL = forms(
  String.raw`get (?:\S*,)?secrets?(?:[/,]\S*)? (?:-o|--output)?=?(?:yaml|json|(?:jsonpath|go-template|template|custom-columns)\b.*)|--template.*`,
  "config view --raw.*|--flatten.*",
  "create token",
  "view-secret",
  "whoami -t|--show-token",
);

const PRINTING: ReadonlyMap<string, Forms> = new Map(
  Object.entries({
    gh: forms("auth token|git-credential", "auth status -t|--show-token"),
    glab: forms("auth status -t|--show-token", "config get token"),
    git: forms("credential fill", "credential-.* get"),
    aws: forms(
      "configure export-credentials",
      "sts get-session-token|get-federation-token|assume-role.*",
      "get-login(?:-password)?|get-authorization-token|get-role-credentials|generate-db-auth-token|create-access-key",
      "eks get-token",
      "secretsmanager (?:batch-)?get-secret-value",
      "ssm --with-decryption",
      "kms decrypt",
    ),
    "aws-vault": forms("export"),
    gcloud: forms(
      "print-(?:access|identity|refresh)-token",
      "secrets versions access",
      "config config-helper",
      "get-key-string",
    ),
    az: forms(
      "get-access-token|show-connection-string|create-for-rbac|list-keys|--expose-token",
      "keyvault secret show",
      "keys list",
      "credential show|reset",
    ),
    kubectl: KUBECTL,
    oc: KUBECTL,
    vault: forms("kv get", "read", "print token", "token create|lookup"),
    op: forms("read|inject", "item|document get"),
    bw: forms("get|export|unlock", "list items"),
    pass: forms("(?!ls$|list$|find$|init$|insert$|git$|rm$|-).*"),
    gopass: forms("show|cat"),
    security: forms("find-(?:generic|internet)-password -[a-z]*[wg][a-z]*", "dump-keychain|export"),
    "secret-tool": forms("lookup|search"),
    keyring: forms("get"),
    doppler: forms("secrets"),
    infisical: forms("secrets|export"),
    sops: forms("-d|--decrypt|decrypt"),
    gpg: forms("--export-secret-(?:sub)?keys?"),
    "ansible-vault": forms("view"),
    heroku: forms("auth:token|config|authorizations:create|(?:pg|redis):credentials.*"),
    fly: forms("auth token", "tokens create"),
    flyctl: forms("auth token", "tokens create"),
    npm: forms("token create"),
    rails: forms("credentials:(?:show|fetch)"),
    terraform: forms("state pull"),
    tofu: forms("state pull"),
    pulumi: forms("--show-secrets"),
  }),
);
/** These print one setting, whose name says whether it is a secret. */
const GETS_A_SETTING = /(?:^| )(?:config(?:ure)? (?:--)?get|config(?= [^ ]+$)|config:get|output|getenv)(?: |$)/;
/** These take the credential from the machine, and ask no server for it. */
const OFFLINE =
  /^(?:gh auth token|aws configure get|kubectl config view|security find-[\w-]+|secret-tool lookup|pass show)(?: |$)/;

/** If the command prints a credential, records that and returns a name for the command. */
export function recordCredentialCommand(shell: ShellState, program: string, args: readonly Word[]): string | undefined {
  const values = valuesOf(args);
  if (values.includes("--help")) return undefined;
  const operands = values.filter((value) => !value.startsWith("-"));
  const isPrinted =
    PRINTING.get(program)?.some((form) => form.every((word) => values.some((value) => word.test(value)))) ||
    (program.includes("-credential-") && values.includes("get")) ||
    (GETS_A_SETTING.test(operands.join(" ")) && operands.slice(1).some(namesSecret));
  if (!isPrinted) return undefined;
  const command = [program, ...operands.filter((word) => /^[a-z][a-z:-]*$/.test(word)).slice(0, 2)].join(" ");
  shell.readCredential(command);
  return command;
}

const CONTAINER_VALUED =
  setOf(`-e -u -w -v -p -c -n --env --env-file --user --workdir --volume --publish --name --network
  --platform --mount --index --container --namespace --context`);
const PRINTS_VARIABLES = /^(?:(?:\S*\/)?(?:ba)?sh -l?c )?(?:\S*\/)?(?:env(?= *(?:$|[|;]))|printenv\b((?: \w+)*))/;

/** Records a read of a container's environment, as in `docker exec app env`, since that has its service's secrets. */
export function recordContainerEnvironment(shell: ShellState, program: string, args: readonly Word[]): void {
  if (!/^(?:docker|podman|(?:docker|podman)-compose|kubectl|oc)$/.test(program)) return;
  // A new container has no variables but those that Compose or an option gives it.
  const isGivenAny = /(?:^|[ -])(?:compose|-e|--env)\b/.test(`${program} ${lineOf(args)}`);
  const verbAt = args.findIndex(({ text }) => text === "exec" || (text === "run" && isGivenAny));
  if (verbAt < 0) return;
  const rest = args.slice(verbAt + 1);
  const endAt = rest.findIndex(({ text }) => text === "--");
  const command = endAt < 0 ? parseOptions(rest, CONTAINER_VALUED, true).operands.slice(1) : rest.slice(endAt + 1);
  const printed = PRINTS_VARIABLES.exec(lineOf(command));
  if (printed) for (const name of (printed[1]?.trim() || "*").split(" ")) shell.readVariable(name);
}

function namesSecret(setting: string): boolean {
  return isSecretVariable(setting.replace(/\W/g, "_").toUpperCase());
}

export function isOffline(line: string): boolean {
  return OFFLINE.test(line);
}
