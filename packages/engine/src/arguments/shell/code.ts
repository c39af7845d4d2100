/** Finds files and variables in text that is not parsed: a script in another language, or a command that is in doubt. */
import { isCredentialFile, isSecretVariable } from "../credentials.ts";
import { resolvePath } from "../file-path.ts";
import { pathsMatching } from "./globs.ts";
import type { Shell } from "./shell.ts";

/** The environment, with the variable's name if one follows, and then a `=` if that is only being set. */
const ENVIRONMENT =
  /(?:\b(?:environb?|[gG]etenv|ENVIRON|(?:process|Bun|Deno)\.env)\b|(?<![\w"'-])(?:\$_)?ENV\b(?![ =]\w))(?:(?:\.(?:get|fetch|setdefault|pop))?[[({]\s*(?:\\?["'](\w+)\\?["']|([A-Z_]+)(?=\}))(?=\s*[\])},])[\]}]?|\??\.([A-Z]\w*|npm_\w+))?(\s*=(?![=~]))?/g;
const PATH = /(?<![\w./~)\]-])[\w./~-]+/g;
/** `row.key` and `Rails.env` are shaped like the names of files. */
const MEMBER = /^[A-Za-z_][\w.]*\.(?:key|env|pem|secrets?|credentials|keystore)\b/;
const BEFORE_A_FILE = /(?:["'`@<]|\b(?:cat|head|tail|base64|source|cp|-T) )$/;
const BEFORE_A_SETTING = /(?:config|get)\(["']$/;
const BEFORE_CHARS = 8;
const WORD_CHARS_MAX = 1024;

/** Whatever in the script is shaped like a path, and the variables that it takes from the environment. */
export function readCode(shell: Shell, texts: readonly string[]): void {
  for (const text of texts) {
    shell.spend(text.length);
    for (const [, quoted, bare, member, assignment] of text.matchAll(ENVIRONMENT)) {
      const name = quoted ?? bare ?? member;
      if (name === undefined || !assignment) shell.readVariable(name ?? "*");
    }
    for (const { 0: token, index } of text.matchAll(PATH)) {
      if (!/\w/.test(token) || !/[./]/.test(token)) continue;
      const before = text.slice(Math.max(0, index - BEFORE_CHARS), index);
      const isMember = MEMBER.test(token) && (!BEFORE_A_FILE.test(before) || BEFORE_A_SETTING.test(before));
      shell.disclosing(isMember || token === ".key" ? "nothing" : "all", () => shell.read(token));
    }
  }
}

/**
 * Doubt gives a session no lasting label, so a command in doubt is taken to read every credential that it names. This
 * takes time in proportion to the text, and so works past the limits of a reading.
 */
export function noteMentions(shell: Shell, command: string, cwd: string): void {
  const note = (value: string) => {
    shell.reads.addUrgent(value);
    if (shell.credentials.isInDoubt || shell.flow.hasHiddenFile) shell.credentials.addUrgent(value);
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
    // A folder that the policy names may be among the others.
    if (word.includes("/") && shell.programs.isInDoubt && shell.writes.isInDoubt)
      shell.reads.add(resolvePath(path, folder));
  }
}
