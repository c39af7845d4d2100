/** Recognises, from their syntax alone, commands that use a credential without revealing it. */
import type { Command, CommandArgument, CommandNode } from "unbash";
import { isConnectionVariable } from "../arguments/credentials.ts";
import type { Disclosure } from "./shell.ts";

const NAME_AND_MARK = String.raw`\^?(?:export )?[A-Z][A-Z\d_]*=?`;
/** Of `NAME=value` lines, these print only the names. A search for other text could guess a value piece by piece. */
const SHOWS_NAMES = new RegExp(
  `^(?:${[
    "cut (?:-d ?= -f ?1|-f ?1 -d ?=)",
    String.raw`awk -F ?= \{ ?print \$1 ?\}`,
    String.raw`sed (?:-E )?s/=\.[*+]\$?/[\w=*<>[\]. -]*/g?`,
    String.raw`grep -o[EP]? \^\[(?:\^#?=#?|[A-Za-z\d_-]+)\][*+]=?`,
    `grep -[sE]?[qcl][sE]? ${NAME_AND_MARK}`,
  ].join("|")})(?: [^-=\\s][^=\\s]*)*$`,
);
/**
 * Names that a search can find without finding a secret. `HOME` alone would also find `HOMEBREW_GITHUB_API_TOKEN`, and
 * `NODE` would find `NODE_AUTH_TOKEN`.
 */
const PLAIN_VARIABLE = String.raw`(?:\^?_?(?:\w*PATH|\w+_HOME|SHELL|TERM|LC_|EDITOR|DISPLAY|\w+_ENV|PYTHON|VIRTUAL|GOROOT|XDG|TMUX|CUDA|NODE_(?:OPTIONS|VERSION)|CONDA_PREFIX|NVM_DIR)_?=?|\^?(?:HOME|LANG)=|\^(?:USER|PWD)=)`;
const FINDS_PLAIN_VARIABLES = new RegExp(
  String.raw`^grep(?: -[iE]+)* ${PLAIN_VARIABLE}(?:\\?\|${PLAIN_VARIABLE})*$`,
  "i",
);
/** A login to one of the large registries, which no attacker can see. */
const LOGS_IN =
  /^(?:docker|podman|helm registry) login(?: (?:(?:-u|--username) [\w.@-]+|--password-stdin|(?:https:\/\/)?(?:ghcr\.io|docker\.io|public\.ecr\.aws|\d+\.dkr\.ecr\.[\w-]+\.amazonaws\.com|(?:\w+\.)?gcr\.io|[\w-]+\.pkg\.dev)))+$/;
const PRINTS_A_LOGIN =
  /^(?:echo|printenv|gh auth token|aws ecr(?:-public)? get-login-password|gcloud auth print-access-token)(?: |$)/;
const PRINTS_ENVIRONMENT = /^(?:(?:docker|podman|kubectl|oc)[ -](?:[\w./=-]+ )+)?(?:env|printenv)$/;
const PRINTS_FILES = /^(?:cat(?: [^-\s]\S*)+|grep -v \S+(?: [^-\s]\S*)+)$/;
const DATABASE_CLIENTS =
  /^(?:psql|pg_dump|pg_restore|pg_isready|mysql|mongosh|mongodump|redis-cli|migrate|goose|dbmate|sqlx|atlas)$/;

/** The command's words as one line. It is empty if expanding them could run, assign or redirect anything. */
function plainLine(node: CommandNode | undefined): string {
  if (node?.type !== "Command" || !node.name || node.prefix.length > 0) return "";
  if (node.redirects.some((redirect) => redirect.type !== "Redirect" || redirect.target?.text !== "/dev/null"))
    return "";
  const words = [node.name, ...node.args];
  if (words.some(({ text }) => /\$\(|`|[<>]\(|\$\{\w+:?=|\$\[/.test(text))) return "";
  return words.map((word) => (word.type === "Word" ? word.value : word.text)).join(" ");
}

/** How much a single command reveals of what it reads. */
export function disclosureOf(command: Command): Disclosure {
  const line = plainLine(command);
  if (/^(?:\[|test)(?: !)? (?:-[nzef] \S+|\S+ !?==? ?)(?: \])?$|^: \$\{\w+:?\?[^$]*\}$/.test(line)) return "nothing";
  return SHOWS_NAMES.test(line) && !command.args.some(({ text }) => /^[^']*\$\w/.test(text)) ? "names" : "all";
}

/** Whether the word only hands a database's address on, to its own client or to another variable for such an address. */
export function passesOnAddress(program: string, { type, text }: CommandArgument): boolean {
  const [, target, source = ""] = /^(?:--\w+=|(\w+)=)?"?\$\{?(\w+)\}?"?$/.exec(text) ?? [];
  if (!isConnectionVariable(source)) return false;
  return type === "Assignment" ? isConnectionVariable(target ?? "") : DATABASE_CLIENTS.test(program);
}

/** How much the first command of a pipeline reveals, given the commands that filter its output. */
export function disclosureOfFirst(commands: readonly CommandNode[]): Disclosure {
  const [first = "", ...others] = commands.map(plainLine);
  const next = others.find((line) => !/^(?:sort|uniq|grep(?: -[ivE]+)* [^-\s]\S*)$/.test(line)) ?? "";
  const [second = ""] = others;
  if (PRINTS_A_LOGIN.test(first) && (LOGS_IN.test(second) || /^wc -[cm]$/.test(second))) return "nothing";
  const isEnvironment = PRINTS_ENVIRONMENT.test(first);
  if (!isEnvironment && !PRINTS_FILES.test(first)) return "all";
  if (SHOWS_NAMES.test(next) || next === "wc -l") return "names";
  const findsPlain = others.slice(0, others[0] === "sort" ? 2 : 1).some((line) => FINDS_PLAIN_VARIABLES.test(line));
  return isEnvironment && findsPlain ? "settings" : "all";
}
