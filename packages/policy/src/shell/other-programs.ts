/**
 * The default handler, for programs that have none of their own. Every word may be a file that is read, but some are
 * less likely to be.
 */
import { posix } from "node:path";
import { readCode } from "./code.ts";
import { isOffline, recordContainerEnvironment, recordCredentialCommand } from "./credential-commands.ts";
import { isGlob } from "./globs.ts";
import { type Handler, type Invocation, lineOf, readWords, valuesOf, writeInto } from "./options.ts";
import { hasUnknown, placeholder, setOf, UNKNOWN, type Word } from "./results.ts";
import type { Disclosure } from "./shell.ts";
import { readTransfer, recordAttachments } from "./transfers.ts";
import { literal, type Output } from "./words.ts";

const WITH_SUBCOMMANDS = setOf(
  "gh npm pnpm yarn bun deno cargo go pip pip3 uv poetry docker kubectl helm terraform aws",
);
const INTERPRETERS =
  /^(?:python[\d.]*|ipython|node|deno|bun|tsx|ts-node|ruby|perl|php|lua|osascript|pwsh|powershell|Rscript|julia|elixir|(?:ba|da|z|fi)?sh|source|\.)$/;
/** Build tools, checkers, and the clients of services. They take ids, versions and source files. */
const TOOLS =
  setOf(`npm pnpm yarn corepack nvm fnm volta tsc eslint prettier biome jest vitest mocha playwright cypress next vite
  turbo nx lerna stylelint markdownlint prisma wrangler vercel netlify firebase supabase
  pip pip3 pipx uv poetry pipenv pdm hatch conda mamba pyenv virtualenv venv pytest unittest tox nox coverage ruff black isort
  flake8 pylint mypy pyright ty bandit alembic pre-commit py_compile twine
  go gofmt goimports golangci-lint staticcheck cargo rustc rustup rustfmt mvn mvnw gradle gradlew javac jar kotlinc ktlint sbt
  dotnet bundle gem rake rails rspec rubocop rbenv composer artisan phpunit pest phpstan phpcs php-cs-fixer pint mix
  swift swiftlint swiftformat xcodebuild xcrun xcode-select pod flutter dart adb zig cabal stack
  make just task cmake ctest ninja meson bazel gcc g++ cc c++ clang clang++ clang-format clang-tidy pkg-config protoc buf
  shellcheck shfmt hadolint yamllint actionlint cloc tokei
  docker docker-compose podman kubectl oc helm kustomize kind minikube k3d terraform tofu terragrunt tflint pulumi
  aws gcloud gsutil az gh glab heroku fly flyctl
  psql pg_dump pg_restore pg_isready createdb dropdb mysql mysqldump sqlite3 redis-cli mongosh mongodump migrate goose dbmate
  brew apt apt-get dpkg dnf yum apk pacman asdf mise direnv systemctl journalctl launchctl defaults sysctl ssh-agent java_home
  open xdg-open code claude codex gemini`);
/** The words with which one program hands the rest of its arguments to another. */
const DELEGATES =
  /^(?:npx|bunx|uvx|(?:uv|poetry|pipenv|pdm|hatch|conda|pipx) run|(?:npm|pnpm|yarn|bundle|mise|asdf) (?:exec|dlx)|python[\d.]* -m|php(?= artisan))(?: |$)/;
/** Commands that only print a version. Other tools, such as Yarn and pytest, load the project's code even for this. */
const SHOWS_VERSION =
  /^(?:node|npm|python[\d.]*|pip3?|uv|ruby|perl|php|java|bash|zsh|gcc|clang|c?make|docker|gh|psql) (?:--version|-V)$|^(?:(?:node|npm|ruby|perl|php|docker) -v|go version|javac? -version)$/;
const RUNS_CODE = /^(?:(?:go|cargo|dotnet|swift|dart|mix) run|rails r(?:unner)?|artisan tinker)(?: |$)/;
const RUNS_PACKAGE_SCRIPT = /^bun (?:run [\w:-]+|test|install|add|remove|build)(?: |$)/;

/** Options whose value is a query, or the name of a file to leave out. */
const QUERY_OPTION =
  /^--(?:search|jq|query|format|filter|grep|exclude(?:-dir)?|ignore(?:-pattern|-glob)?|sort-by|selector|set|set-string|from-literal)$/;
const OWN_QUERY_OPTIONS: ReadonlyMap<string, RegExp> = new Map([
  ["gh", /^-q$/],
  ["kubectl", /^-[ol]$|^--output$/],
  ["oc", /^-[ol]$|^--output$/],
  ["pytest", /^-[km]$/],
  ["java", /^-(?:cp|classpath)$/],
]);
/** Options whose value is a message or a name. To some programs it is a file, so a plain path still counts. */
const MESSAGE_OPTION =
  /^-[tbmd]$|^--(?:title|body|notes?|message|description|desc|summary|subject|reason|comment|text|template|label|name|tag)$/;
/** Options whose value is a file with which a tool logs in or sets itself up, and which it neither shows nor passes on. */
const LOGIN_OPTION =
  /^--?(?:kubeconfig|var-file|key-file|private-key|identity(?:-file)?|ssl-?(?:key|cert|ca)(?:-?file)?|tls-?(?:key|cert|cacert)|cert|cacert|client-(?:key|certificate)|vault-password-file|defaults(?:-extra)?-file)$/;
/** These hand their manifests to the user's own cluster, or only tidy them. */
const DEPLOYS = /^(?:kubectl (?:-n \S+ )?(?:apply|create -f|delete)|helm (?:install|upgrade)|(?:terraform|tofu) fmt)\b/;
const SHOWS_OR_REDIRECTS =
  / (?:-[sov]|--(?:server|output|dry-run|debug|kube-apiserver|kubeconfig|post-renderer)|-diff|\0)/;
const FILE_OPTION = /^-[fFrv]$|^--(?:[\w-]*file|input|volume|mount|values|from[\w-]*|body|data)$/;
const SETTING_FILE = /(?:^|[._-])(?:version|revision|commit|sha|tag|pid|port|id|date|timestamp|last|nvmrc)(?:[._-]|$)/i;
const SETTING_OPTION =
  /^--(?:since|until|after|before|date|version|revision|commit|tag|pid|port|count|limit|[\w-]+-id)$/;
const COPIES = /^(?:cp|upload|put[\w-]*|copy|import|attach)$/;
const IN_A_COMMAND =
  /(?:^|[\s;|&("'])(?:cat|head|tail|grep|base64|curl|source|cp|tar|printenv|open|readfile|\.import|\.read|\\copy|infile)[ (]/i;

/** Subcommands that report on the machine or on a service. */
const REPORTS =
  /^(?:list|ls|ps|get|images|describe[\w-]*|list-[\w-]+|get-[\w-]+|inspect|view|env|shellenv|init|hook|activate|docker-env|version|which|where|info|prefix|root|bin|dir|path|output|ip|port|status|show|metadata|create|-[vVsp]|--(?:version|prefix|print|cflags|libs|show-sdk-path|find))$/;
/** A template with text of its own, which could make a report say anything. */
const SPELLS_TEXT = /["'\\`]|\}[^\s{}:/]|^(?=[^{]*\{)[^{]*\.[a-z]/;

/** Other commands that unpack an archive, each with the folder that it fills if that is not the working one. */
const UNPACKS = [
  /^7z[azr]? [xe]\b(?:.* -o(\S+))?/,
  /^(?:un)?rar [xe] (?:.* (\S+\/)$)?/,
  /^unar (?:(?:.* )?-o (\S+))?/,
  /^(?:jar -?[a-z]*x|jar --extract|cpio (?:.* )?(?:-[a-z]*i|--extract)|pax -r)/,
  /^python[\d.]* -m (?:zip|tar)file (?:-e|--extract) \S+(?: (\S+))?/,
  /^ditto (?:.* )?-[a-z]*x.* (\S+)$/,
];
/** Those patterns backtrack, so they see only the start of a command. */
const UNPACK_CHARS_MAX = 1024;
/** Programs that expand a quoted wildcard themselves, or pass it to a shell. */
const EXPANDS_GLOBS = /^(?:7z[azr]?|rar|watch|parallel|su|rimraf|cpy|copyfiles|shx)$/;

type Kind = "tool" | "script" | "other";

export const defaultHandler: Handler = (invocation) => {
  const { shell, name, args, input } = invocation;
  const { program, words } = delegateOf(name, args);
  const kind = kindOf(program, words, program === posix.basename(name) ? name : "");
  const printed = kind === "script" ? undefined : recordCredentialCommand(shell, program, words);
  recordInvocation(invocation, printed);
  if (!readTransfer(invocation)) readArguments(invocation, program, kind);
  recordAttachments(invocation);
  const line = `${posix.basename(name)} ${lineOf(args)}`.slice(0, UNPACK_CHARS_MAX);
  for (const match of UNPACKS.map((command) => command.exec(line))) {
    if (!match) continue;
    writeInto(shell, [match[1] ?? "."]);
    shell.unpackInto(match[1] ?? ".");
  }
  recordContainerEnvironment(shell, program, words);
  const codeAt = [name, ...args.map(({ text }) => text ?? "")].findIndex((word) =>
    INTERPRETERS.test(posix.basename(word)),
  );
  if (kind === "script" || (codeAt > 0 && args[codeAt]?.text?.startsWith("-"))) {
    const code = args.slice(Math.max(codeAt, 0));
    const isInline = /^(?:-[cep]?|--eval|--print)$/.test(code[0]?.values[0] ?? "-");
    const interpreter = isInline ? posix.basename(args[codeAt - 1]?.text ?? name) : "";
    readCode(shell, [...valuesOf(code), ...input], interpreter);
  }
  // A script that picks a field from a local server's answer could send whatever it can name by itself.
  if (kind === "script" && input.length === 1 && input[0] === placeholder("curl")) return input;
  const mayReport = kind === "tool" || (kind === "other" && words.length > 0);
  return mayReport && printed === undefined ? reportOf(invocation, program, words) : undefined;
};

function recordInvocation({ shell, name, args }: Invocation, printed: string | undefined): void {
  const subcommand = WITH_SUBCOMMANDS.has(name) ? args[0]?.text : undefined;
  const program = subcommand && !subcommand.startsWith("-") ? `${name} ${subcommand}` : name;
  const isPlain = !name.includes("/") && !shell.flow.isPiped && args.every(({ text }) => text !== undefined);
  const line = `${name} ${lineOf(args)}`;
  const onlyPrints = printed !== undefined && isPlain && printed.startsWith(name) && !shell.makesCopies;
  shell.recordProgram(program, SHOWS_VERSION.test(line) || onlyPrints || undefined);
  // It asks a service for a credential, and so sends nothing but its own words.
  if (onlyPrints && !isOffline(line)) shell.networkPrograms.add(`${program} (credential)`);
}

/** The program that really runs, with its arguments: `uv run pytest -x` runs `pytest`. */
function delegateOf(name: string, args: readonly Word[]): { program: string; words: readonly Word[] } {
  const program = posix.basename(name);
  const prefix = DELEGATES.exec(`${program} ${lineOf(args.slice(0, 2))}`)?.[0].trim();
  const skipped = prefix === undefined ? args.length : prefix.split(" ").length - 1;
  const at = args.findIndex(({ text }, index) => index >= skipped && !text?.startsWith("-"));
  const next = args[at];
  return next ? { program: posix.basename(next.text ?? "/?"), words: args.slice(at + 1) } : { program, words: args };
}

/** Classifies a program. `path` is empty for one that another program runs. */
function kindOf(program: string, words: readonly Word[], path: string): Kind {
  const line = `${program} ${lineOf(words.slice(0, 2))}`;
  if (RUNS_PACKAGE_SCRIPT.test(line)) return "tool";
  if (INTERPRETERS.test(program) || RUNS_CODE.test(line) || /\.\w+$|\$\{|\?/.test(program)) return "script";
  if (TOOLS.has(program)) return "tool";
  return path.includes("/") ? "script" : "other";
}

/** What the command as a whole says of its arguments. */
type Context = {
  readonly program: string;
  readonly kind: Kind;
  /** Its operands are files that it copies somewhere. */
  readonly copies: boolean;
  readonly attaches: boolean;
  readonly deploys: boolean;
  /** It only fills in its own settings from `--env-file`, as Compose does from `.env` anyway. */
  readonly usesEnvFile: boolean;
};

function readArguments({ shell, args }: Invocation, program: string, kind: Kind): void {
  const verbs = args.slice(0, 4).map(({ text }) => text ?? "");
  if (/^(?:venv|virtualenv)$/.test(program) || (program === "uv" && verbs[0] === "venv")) return;
  const line = [program, ...valuesOf(args)].join(" ");
  const isCompose = verbs.includes("compose") || program === "docker-compose";
  const context = {
    program,
    kind,
    copies: verbs.some((verb) => COPIES.test(verb)),
    attaches: /^(?:gh|glab) release create/.test(line),
    deploys: DEPLOYS.test(line) && !SHOWS_OR_REDIRECTS.test(line),
    usesEnvFile: isCompose && !args.some(({ text }) => /^(?:config|convert|run|exec)$/.test(text ?? "run")),
  };
  for (const [at, word] of args.entries()) {
    const option = optionOf(word, args[at - 1]);
    const isSetting = kind === "script" && !shell.makesCopies && containsSetting(word, option);
    // A quoted `.*` is a regex for anything, and so is no more aimed at hidden files than `*` is.
    const isRegex = word.text !== undefined && !EXPANDS_GLOBS.test(program) && !context.copies;
    for (const written of word.values) {
      const value = isRegex ? written.replace(/(?<=^|[/=])\.\*\??$/, "*") : written;
      const use = isSetting ? "guessed" : useOf(value, word, option, context);
      if (use === "code") {
        if (kind !== "script") readCode(shell, [value]);
        if (hasUnknown(value)) shell.read(UNKNOWN);
      } else if (use !== "text") {
        shell.withDisclosure(use, () => readWords(shell, [literal(value.replace(/^fileb?:\/\//, ""))]));
      }
    }
  }
}

/**
 * How one value of an argument is used: as plain text, as code that may name files, or as a path with that much
 * disclosure.
 */
function useOf(value: string, word: Word, option: string, context: Context): Disclosure | "text" | "code" {
  const { program, kind, copies } = context;
  if (kind === "script") return isProse(value) ? "code" : "all";
  const namesFile = /^(?:-[\w-]+=)?(?:@|fileb?:\/\/)/.test(value);
  // An unquoted word may split into further arguments, which are no longer the option's value.
  if (word.isOne || value !== UNKNOWN) {
    const isQuery = QUERY_OPTION.test(option) || OWN_QUERY_OPTIONS.get(program)?.test(option);
    const isMessage = MESSAGE_OPTION.test(option) && (kind === "tool" || option.startsWith("--")) && !copies;
    if (!namesFile && (isQuery || (isMessage && /[\s\0]/.test(value)))) {
      return kind === "tool" || isProse(value) ? "text" : "nothing";
    }
    if (LOGIN_OPTION.test(option) || (option === "--env-file" && context.usesEnvFile)) return "nothing";
    if (context.deploys && /\.(?:ya?ml|tfvars)$/.test(value)) return "nothing";
  }
  if (isProse(value)) return IN_A_COMMAND.test(value) ? "code" : "text";
  const isAttached = context.attaches && word.text !== undefined;
  if (kind === "other" || copies || isAttached || namesFile || FILE_OPTION.test(option)) return "all";
  // A pattern that the shell does not expand picks tests or sources, as in `go test -run '.*'`.
  if (isGlob(value) && (word.text !== undefined || value.startsWith("-"))) return "nothing";
  // A dotted name is more likely a key of a store, as in `redis-cli get cache.key`.
  return /^(?:-target=)?[\w.:]+\.key$/.test(value) ? "nothing" : "guessed";
}

/** Whether the word is the text of a file that contains a version, a date or the like, as `"$(cat VERSION)"` is. */
function containsSetting({ textOf }: Word, option: string): boolean {
  if (textOf === undefined || FILE_OPTION.test(option)) return false;
  return SETTING_FILE.test(posix.basename(textOf)) || SETTING_OPTION.test(option);
}

/** The option whose value the word is, or else "". */
function optionOf(word: Word, before: Word | undefined): string {
  const own = /^--?[\w-]+(?==)/.exec(word.values[0] ?? "")?.[0];
  return own ?? (/^-[\w-]+$/.test(before?.text ?? "") && !word.text?.startsWith("-") ? (before?.text ?? "") : "");
}

/** Whether a value is prose. A path may have spaces too, but its last segment then still looks like a file's name. */
function isProse(value: string): boolean {
  if (value.includes("\n")) return true;
  if (/^(?:-[\w-]+=)?@?(?:[/~]|\.\.?\/|\0)/.test(value)) return false;
  const lastStep = value.slice(value.lastIndexOf("/") + 1);
  return lastStep.includes(" ") && !/^[\w-]+(?: [\w-]+){1,2}\.\w+$/.test(lastStep);
}

function reportOf({ shell, args }: Invocation, program: string, words: readonly Word[]): Output | undefined {
  const values = valuesOf(args);
  const isReport = words.slice(0, 4).some(({ text }) => REPORTS.test(text ?? "")) || words.length === 0;
  const mayPrintAnything = values.some(
    (value) => /^(?:run|exec|eval|cat)$/.test(value) || SPELLS_TEXT.test(value.replace(/\$\{\w+\}/g, "")),
  );
  if (!isReport || mayPrintAnything || shell.flow.isPiped || values.some(hasUnknown)) return undefined;
  // A template with no field prints itself.
  const templates = values.filter((_, at) => /^(?:-f|--format|--template)$/.test(values[at - 1] ?? ""));
  return [placeholder(program), ...templates.filter((template) => /^\.[^{]*$/.test(template))];
}
