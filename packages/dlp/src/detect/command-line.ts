/** Finds passwords and keys that a command line gives as options, as `ps`, `set -x`, logs and scripts show them. */

import { kindOfName } from "../field-kinds.ts";
import type { Findings } from "../findings.ts";
import { endOf, matchFrom, someMatch } from "../matches.ts";
import { WholeValueReader } from "../read/whole-value.ts";
import { isArgumentPassword, isSecretUnder, valuesOf } from "./secret-values.ts";

/**
 * A short option means a password only to some programs: `-p` is a port to most. Each entry has the programs, and the
 * option up to where the password starts. A space in an option stands for the blanks between two arguments.
 */
const SHORT_OPTIONS: readonly (readonly [programs: string, option: string])[] = [
  ["sshpass", "-p ?"],
  // A word after a space is a database or an archive to these.
  ["mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlsh mycli", "-p"],
  ["mariadb mariadb-dump mariadb-admin mariadb-import 7z 7za 7zz rar unrar", "-p"],
  ["mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat cqlsh cypher-shell couchbase-cli", "-p ?"],
  ["rabbitmqadmin rdesktop beeline mydumper myloader ncftp ncftpput ncftpget useradd usermod", "-p ?"],
  ["redis-cli redis-benchmark valkey-cli keydb-cli", "-a "],
  ["sqlcmd bcp osql tsql mssql-cli mosquitto_pub mosquitto_sub ipmitool zip unzip", "-P ?"],
  ["ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd security", "-w ?"],
  ["ssh-keygen", "-[NP] "],
  ["openssl", "-k "],
  ["twine", "-p "],
  ["curl", String.raw`(?:-[a-zA-Z]{0,6}[uU] ?|--(?:proxy-)?user[ =])["']?[^\s:"']{0,64}:(?!//)`],
  ["http https xh", String.raw`(?:-a |--auth[ =])["']?[^\s:"']{0,64}:`],
  ["smbclient rpcclient smbget", String.raw`(?:-U ?|--user[ =])["']?[^\s%"']{1,64}%`],
  ["lftp", String.raw`-u ["']?[^\s,"']{1,64},`],
  ["xfreerdp xfreerdp3", "/p:"],
  ["htpasswd", String.raw`-[a-zA-Z]{0,4}b[a-zA-Z]{0,4}(?: [^\s|&;<>]{1,256}){1,2} `],
  ["gh", String.raw`secret set [\w-]{1,64} (?:-b ?|--body[ =])`],
];
/** These take `-p` for a password after `login`, and for a port or a project elsewhere. */
const WITH_LOGIN = "az docker podman buildah nerdctl skopeo helm oras crane regctl oc cf ibmcloud fly";

const BLANKS = String.raw`(?:(?:[ \t]|\\\r?\n){1,64})`;
const optionPattern = (option: string): RegExp =>
  new RegExp(
    option.replace(/\[[^\]]*\]| /g, (piece) => (piece === " " ? BLANKS : piece)),
    "y",
  );
const OPTIONS = new Map(
  SHORT_OPTIONS.flatMap(([programs, option]) =>
    programs.split(" ").map((name) => [name, optionPattern(option)] as const),
  ),
);
const LOGIN_OPTION = optionPattern("-p[ =]?");
const LOGIN_PROGRAMS = new Set(WITH_LOGIN.split(" "));
const PROGRAM = new RegExp(
  `(?<![\\w.]|[A-Za-z-]-)(?:${[...OPTIONS.keys(), ...LOGIN_PROGRAMS].join("|")})(?=(?:\\.exe)?[ \\t])`,
  "g",
);
const NEXT_ARGUMENT = /(?:[ \t]|\\\r?\n)+(?![|;]|&&)(?=(\S{1,256}))/y;
const END_OF_ARGUMENT = /\S*/y;
const ARGUMENT = /"([^"\n]{0,128})|'([^'\n]{0,128})|([^\s"'`]{0,128})/y;

/**
 * A long option before its value, which may be the next item of a list in YAML. Two spaces do not match, since they
 * start a description in a help text.
 */
const LONG_OPTION = /(?<![^\s"'])--?([A-Za-z][\w.-]{2,48})(?: (?:\\\r?\n[ \t]*)?|["']?\r?\n[ \t]*- )(?=[^\s-])/g;
/** These options take no value, so the word after them is something else. */
const SWITCH = /^(?:no|ask|prompt|show|hide|skip|reset|with|use|force|require|generate|print|stdin)-/;
const PIPED =
  /\b(?:echo(?: -n)?|printf(?: ["']?%s(?:\\n)?["']?)?) (?:["']?[\w.-]{1,32}:(?=\S{1,130} ?\| ?(?:sudo )?chpasswd)|(?=\S{1,130} ?\|[^\n|]{0,200}(?:--password-stdin|--with-token|sudo -S|passwd --stdin)))/g;
const MAY_CONTAIN_OPTION = /[ \t]-[A-Za-z-]|^--|\/p:|chpasswd/;

export function findCommandSecrets(text: string, findings: Findings): void {
  if (findings.isSettled("secret") || !MAY_CONTAIN_OPTION.test(text)) return;
  // Each search goes through the text in order, so each needs a reader of its own.
  const [long, short, piped] = [new WholeValueReader(text), new WholeValueReader(text), new WholeValueReader(text)];
  /** Adds the argument at `start` if it is a secret, and returns whether the tag is settled. */
  const check = (whole: WholeValueReader, start: number, isSecret: (value: string) => boolean): boolean => {
    const [, double, single, bare = ""] = matchFrom(ARGUMENT, text, start) ?? [];
    const value = double ?? single ?? bare.replace(/[,;)]+$/, "");
    return isSecret(value) && findings.add("secret", () => valuesOf([value, whole.word(start, value)]));
  };
  const isSettled = someMatch(LONG_OPTION, text, (match) => {
    const kind = kindOfName(match[1] ?? "");
    if (kind === undefined || SWITCH.test(match[1] ?? "")) return false;
    const isSecret = (value: string) => !value.startsWith("pass:") && isSecretUnder(kind, value.split(" ")[0] ?? "");
    return check(long, endOf(match), isSecret);
  });
  if (isSettled || someShortOption(text, (start) => check(short, start, isArgumentPassword))) return;
  if (text.includes("|")) someMatch(PIPED, text, (match) => check(piped, endOf(match), isArgumentPassword));
}

/** Goes through the arguments of each known program, and gives `accept` the start of each password. */
function someShortOption(text: string, accept: (start: number) => boolean): boolean {
  for (let program = matchFrom(PROGRAM, text, 0); program; ) {
    let option = OPTIONS.get(program[0]);
    let mayLogIn = LOGIN_PROGRAMS.has(program[0]);
    let end = endOfArgument(text, program.index);
    for (let next = matchFrom(NEXT_ARGUMENT, text, end); next; next = matchFrom(NEXT_ARGUMENT, text, end)) {
      const match = option && matchFrom(option, text, endOf(next));
      if (match && accept(endOf(match))) return true;
      end = endOfArgument(text, endOf(next));
      // One program may run another, as `docker exec db mysql` does. The name may be a host's too, as in `-h mongo`.
      const name = /[\w-]*$/.exec(next[1]?.slice(-32) ?? "")?.[0] ?? "";
      const isValue = /\s--?[\w-]{1,32}$/.test(text.slice(Math.max(0, next.index - 36), next.index));
      if (option === undefined || !isValue || /^["']/.test(next[1] ?? "")) option = OPTIONS.get(name) ?? option;
      mayLogIn ||= LOGIN_PROGRAMS.has(name);
      if (mayLogIn && name === "login") option = LOGIN_OPTION;
      if (text[end - 1] === ";") break;
    }
    program = matchFrom(PROGRAM, text, end);
  }
  return false;
}

function endOfArgument(text: string, start: number): number {
  return start + (matchFrom(END_OF_ARGUMENT, text, start)?.[0].length ?? 0);
}

/** Reads a list of arguments, such as a container's `Cmd`, as the line that a shell would be given. */
export function findArgumentSecrets(items: readonly string[], findings: Findings): void {
  findCommandSecrets(items.map(quoted).join(" "), findings);
}

function quoted(item: string): string {
  if (!/\s/.test(item)) return item;
  return item.includes("'") ? `"${item}"` : `'${item}'`;
}
