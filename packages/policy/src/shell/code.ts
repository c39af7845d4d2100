/**
 * Finds files and variables in text that is not parsed: a script in another language, or a command that could not be
 * followed.
 */
import { isCredentialFile, isSecretVariable } from "../arguments/credentials.ts";
import { resolvePath } from "../arguments/file-path.ts";
import { pathsMatching } from "./globs.ts";
import type { ShellState } from "./shell.ts";

/** A use of the environment, with the variable's name if one follows, and then a `=` if it is only being set. */
const ENVIRONMENT =
  /(?:\b(?:environb?|[gG]etenv|ENVIRON|(?:process|Bun|Deno)\.env)\b|(?<![\w"'.-])(?:\$_)?ENV\b(?!=\w| [A-Z]))(?:(?:\.(?:get|fetch|setdefault|pop))?[[({]\s*(?:\\?["'](\w+)\\?["']|([A-Z_]+)(?=\}))(?=\s*[\])},])[\]}]?|\??\.([A-Z]\w*|(?<=(?:process|Bun)\.env\??\.)[a-z]\w*\b(?!\()))?(\s*=(?![=~]))?/g;
/** After these, a script only tests that a variable is set, or starts a program with the environment. */
const BEFORE_A_TEST =
  /(?:["'] (?:not )?in |\b(?:bool|len|Boolean)\(|!|\bif (?:not )?|[(,] ?env ?[=:] ?(?:\{ ?(?:\*\*|\.\.\.))?)(?:os\.)?$/;
const GLOB_CALL = /glob(?:Sync)?\(["']([^"'\n]{1,200})["']/g;
const PATH = /(?<![\w./~)\]-])[\w./~-]+/g;
/** `row.key` and `Rails.env` are shaped like the names of files. */
const MEMBER = /^[A-Za-z_][\w.]*\.(?:key|env|pem|secrets?|credentials|keystore)\b/i;
const BEFORE_A_FILE = /(?:["'`@<]|\b(?:cat|head|tail|base64|source|cp|-T) )$/;
const BEFORE_A_LOOK = /\b(?:exists|existsSync|isfile|exist\?|file_exists)\(["']$/;
const BEFORE_A_SETTING = /(?:config|get)\(["']$/;
const BEFORE_AN_OPENING = /(?:open|Path|readFile(?:Sync)?|read|contents)\(["']$|\bcat $/;
/** How the scripts of these interpreters name the environment. */
const OWN_ENVIRONMENT: readonly (readonly [RegExp, RegExp])[] = [
  [/^i?python[\d.]*$/, /^(?:environ|getenv)/],
  [/^(?:node|deno|bun|tsx|ts-node)$/, /^(?:process|Bun|Deno)\./],
];
/** With these, a script may take any of its strings for a command, for code or for a list of files. */
const RUNS_TEXT = /system|exec|spawn|subprocess|popen|getoutput|eval|split\(|\$`/i;
const BEFORE_CHARS = 24;
const WORD_CHARS_MAX = 1024;

/**
 * Records a read of everything in a script that is shaped like a path, and of the variables that it takes from the
 * environment.
 */
export function readCode(shell: ShellState, texts: readonly string[], interpreter = ""): void {
  const runsText = texts.some((text) => RUNS_TEXT.test(text));
  // If the interpreter is known and the script runs no text, its strings are only data.
  const ownSyntax = runsText ? undefined : OWN_ENVIRONMENT.find(([names]) => names.test(interpreter))?.[1];
  for (const text of texts) {
    shell.spend(text.length);
    const textBefore = (index: number) => text.slice(Math.max(0, index - BEFORE_CHARS), index);
    for (const { 0: whole, 1: quoted, 2: bare, 3: member, 4: assignment, index } of text.matchAll(ENVIRONMENT)) {
      const name = quoted ?? bare ?? member?.toUpperCase();
      if ((name !== undefined && assignment) || ownSyntax?.test(whole) === false) continue;
      shell.withDisclosure(BEFORE_A_TEST.test(textBefore(index)) ? "nothing" : "all", () =>
        shell.readVariable(name ?? "*"),
      );
    }
    for (const [, pattern = ""] of text.matchAll(GLOB_CALL)) shell.read(pattern);
    for (const { 0: token, index } of text.matchAll(PATH)) {
      if (!/\w/.test(token) || !/[./]/.test(token)) continue;
      const before = textBefore(index);
      const isMember = MEMBER.test(token) && (!BEFORE_A_FILE.test(before) || BEFORE_A_SETTING.test(before));
      const isField = /^\.(?:key|token)$/.test(token) && !BEFORE_AN_OPENING.test(before);
      const after = text.slice(index + token.length, index + token.length + 2);
      const isInSentence = !token.includes("/") && (/[A-Za-z:] $/.test(before) || /^ [a-z]/.test(after));
      const isProse = ownSyntax !== undefined && isInSentence && !BEFORE_AN_OPENING.test(before);
      shell.withDisclosure(isMember || isField || isProse || BEFORE_A_LOOK.test(before) ? "nothing" : "all", () =>
        shell.read(token),
      );
    }
  }
}

/**
 * Records every credential that a command's text names. Uncertainty gives a session no lasting label, so a command that
 * could not be followed is assumed to read them all. This takes linear time, and so works past the limits of the
 * analysis.
 */
export function recordNamedCredentials(shell: ShellState, command: string, cwd: string): void {
  const note = (value: string) => {
    shell.reads.addPastLimit(value);
    if (shell.credentials.isUncertain || shell.flow.hasUnknownFile) shell.credentials.addPastLimit(value);
  };
  const text = command.replace(/["'\\\0]/g, "");
  for (const [, name = ""] of text.matchAll(/(?:\$\{?|\bprintenv )(\w+)/g))
    if (isSecretVariable(name)) note(`$${name}`);
  if (/(?:^|[;&|(`\n]) ?(?:env|printenv) ?(?:$|[;&|)`>\n])/.test(text)) note("$*");
  const folder = cwd.slice(-WORD_CHARS_MAX);
  for (const word of new Set(text.split(/[\s;&|<>(){}`=,:@]+/))) {
    if (!/[./_]|config|credentials/.test(word)) continue;
    const path = resolvePath(word.replace(/\*+/g, "*").slice(-WORD_CHARS_MAX), undefined);
    // Only the last step is tried as a glob, and only if it spells out part of a name.
    const name = path.slice(path.lastIndexOf("/") + 1);
    for (const match of /\w/.test(name) ? pathsMatching(name) : [name]) {
      const whole = path.slice(0, path.length - name.length) + match;
      if (isCredentialFile(whole)) note(resolvePath(whole, folder));
    }
    // Any other path may be in a folder that the policy names.
    if (word.includes("/") && shell.programs.isUncertain && shell.writes.isUncertain)
      shell.reads.add(resolvePath(path, folder));
  }
}
