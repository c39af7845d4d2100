/** Handlers for common programs that stay on the machine. */
import { posix } from "node:path";
import { find } from "./find.ts";
import { git } from "./git.ts";
import { ANY_HIDDEN } from "./globs.ts";
import { NAMES_ONLY } from "./local-programs.ts";
import {
  type Handler,
  handlersFor,
  hasOption,
  type Invocation,
  lineOf,
  mayBeOption,
  NO_OPTIONS,
  namesContents,
  parseOptions,
  readWords,
  recordExecOptions,
  valuesGiven,
  valuesOf,
  writeInto,
  writeWords,
} from "./options.ts";
import { defaultHandler } from "./other-programs.ts";
import {
  baseName,
  columns,
  date,
  decoded,
  folderListing,
  folderName,
  fullPath,
  isListing,
  number,
  programPath,
  report,
  reversed,
  someLines,
  temporaryFile,
  translated,
  withOutput,
} from "./outputs.ts";
import { setOf, UNKNOWN, type Word } from "./results.ts";
import { awk, jq, sed } from "./scripts.ts";
import { literal } from "./words.ts";
import { substituted } from "./wrappers.ts";

const OUTPUT = setOf("-o --output");

/** Handles a program that may print any file among its arguments. */
const printsFiles: Handler = ({ shell, name, args }) => {
  shell.recordProgram(name);
  readWords(shell, args);
};

/** Marks a program as one that copies what it reads into files of its own. */
function copying(handler: Handler): Handler {
  return (invocation) => {
    invocation.shell.makesCopies = true;
    return handler(invocation);
  };
}

/** Handles a program that reads its files, and prints only a fact about each, such as a checksum. */
const summarisesFiles: Handler = (invocation) =>
  invocation.shell.withDisclosure("nothing", () => printsFiles(invocation));

/** Adds the options with which a program runs another one, or reaches another machine. */
function withExecOptions(options: string, handler: Handler): Handler {
  const names = setOf(options);
  return (invocation) => {
    recordExecOptions(invocation.shell, invocation.name, invocation.args, names);
    return handler(invocation);
  };
}

/**
 * Records a program that shows nothing of its operands' contents, and returns them. An option's value may still be a
 * file that it reads.
 */
function namesOnly({ shell, name, args }: Invocation): readonly Word[] {
  shell.recordProgram(name);
  const { options, operands } = parseOptions(args, setOf("--files0-from"));
  readWords(shell, [
    ...options.flatMap(({ value }) => value ?? []),
    ...operands.filter(({ values }) => values.some((value) => value.startsWith("--"))),
  ]);
  return operands;
}

const inspects: Handler = (invocation) => void namesOnly(invocation);
/**
 * Handles a program that only inspects, unless an argument matches `doesMore`: `lsof -i @name` looks the name up, and
 * macOS's `arch` runs a command.
 */
function inspectsUnless(doesMore: RegExp, what: string): Handler {
  return (invocation) => {
    const { shell, name, args } = invocation;
    if (valuesOf(args).some((value) => doesMore.test(value))) shell.recordProgram(`${name} ${what}`);
    return inspects(invocation);
  };
}

const writesOperands: Handler = (invocation) => void writeWords(invocation.shell, namesOnly(invocation));

/**
 * Handles `rm`. Removing `.git` counts as a write of its contents only, since it leaves nothing that git would then
 * obey.
 */
const removes: Handler = (invocation) => {
  for (const path of valuesOf(namesOnly(invocation)))
    invocation.shell.write(path.replace(/(?<=^|\/)\.git\/?$/, ".git/*"));
};

const INSTALL_VALUED = setOf("-t -m -o -g --target-directory --mode --owner --group");

const copies: Handler = (invocation) => {
  const { shell, name, args } = invocation;
  shell.recordProgram(name);
  const folderOption = setOf("-t --target-directory");
  const parsed = parseOptions(args, name === "install" ? INSTALL_VALUED : folderOption);
  const [folder] = valuesGiven(parsed, folderOption);
  const target = folder ?? parsed.operands.at(-1);
  const sources = parsed.operands.filter((word) => word !== target || !word.isOne || parsed.operands.length === 1);
  readWords(shell, sources);
  if (name === "mv") writeWords(shell, sources);
  const copiesContents =
    name === "cp" && (hasOption(parsed, setOf("-T --no-target-directory")) || namesContents(sources));
  for (const path of target?.values ?? []) {
    if (copiesContents) shell.unpackInto(path);
    if (!folder && !/(?:^|\/)(?:\.{0,2}|~)$/.test(path)) shell.write(path);
    for (const source of sources.flatMap(({ values }) => values)) shell.write(`${path}/${posix.basename(source)}`);
  }
};

/** Handles a program that prints files, and whose `valued` options take counts and separators, not paths. */
function withText(valued: string): Handler {
  const texts = setOf(valued);
  return ({ shell, name, args }) => {
    shell.recordProgram(name);
    const { options, operands } = parseOptions(args, texts);
    readWords(shell, [...options.flatMap((option) => (!texts.has(option.name) && option.value) || []), ...operands]);
  };
}

const sort: Handler = (invocation) => {
  const parsed = parseOptions(invocation.args, setOf("-o -k -t --output"));
  recordExecOptions(invocation.shell, "sort", invocation.args, setOf("--compress-program"));
  writeWords(invocation.shell, valuesGiven(parsed, OUTPUT));
  return printsFiles(invocation);
};

/** Handles a program whose second operand is its output. */
const converts: Handler = (invocation) => {
  writeWords(invocation.shell, parseOptions(invocation.args, setOf("-f -s -w -l -c -g")).operands.slice(1));
  return printsFiles(invocation);
};

const PATTERN = setOf("-e --regexp");
const PATTERN_FILE = setOf("-f --file --files");
const SEARCH_TEXT = "-e -A -B -C -m --regexp --exclude --exclude-dir --color --max-count";

function search(valued: string, running: string): Handler {
  const [texts, runs] = [setOf(SEARCH_TEXT), setOf(running)];
  const takesValue = setOf(`${SEARCH_TEXT.replace("--color", "")} -f --file ${valued}`);
  return ({ shell, name, args, input }) => {
    shell.recordProgram(name);
    const parsed = parseOptions(args, takesValue);
    recordExecOptions(shell, name, args, runs);
    const has = (names: ReadonlySet<string>) => hasOption(parsed, names);
    const [first] = parsed.operands;
    const isPattern = first?.isOne && !has(PATTERN) && !parsed.options.some((option) => PATTERN_FILE.has(option.name));
    // If the pattern turns out to be an option, the next operand only becomes the pattern.
    const files = parsed.operands.slice(isPattern && !first.values.some((value) => /^-./.test(value)) ? 1 : 0);
    const given = parsed.options.flatMap((option) => (option.value && !texts.has(option.name) ? [option.value] : []));
    // A search of all that `find` came upon is no different from `grep -r`.
    for (const path of valuesOf([...files, ...given])) {
      const isSweep = path.endsWith(`/${ANY_HIDDEN}`) && !/(?:^|\/)\.[a-z]/i.test(path);
      if (path.startsWith("!")) continue;
      shell.withDisclosure(isSweep ? "nothing" : "all", () => readWords(shell, [literal(path)]));
    }
    const searchesFolder = has(setOf("-r -R --recursive")) || (name === "rg" && !shell.flow.isPiped);
    if (searchesFolder && files.length === 0) for (const folder of shell.folders) shell.flow.recordRead(folder);
    if (parsed.operands.some(mayBeOption)) return undefined;
    if (has(setOf("-c --count")) && files.length <= 1) return ["0"];
    if (has(setOf("-l -L --files-with-matches")) && (files.length > 0 || name === "rg")) {
      return ["./*", ...[...files, ...given].flatMap(({ values }) => values)];
    }
    const namesEachLine =
      (name === "rg" || has(setOf("-r -R"))) && !has(setOf("-h -I --no-filename --heading -A -B -C"));
    if (namesEachLine && !shell.flow.isPiped && !valuesOf(files).some((path) => /\w\.\w+$/.test(path))) {
      return ["./*", ...valuesOf([...files, ...given])].map((path) => `${path}:${UNKNOWN}`);
    }
    const selects = isListing(input) ? /^-[viEFwxePom]$/ : /^-[viEFwxe]$/;
    return files.length === 0 && parsed.options.every((option) => selects.test(option.name)) && name !== "rg"
      ? input
      : undefined;
  };
}

const TAR_VALUED = setOf("-C --exclude --directory --strip-components");
const TAR_RUNNING =
  "-I -F --to-command --use-compress-program --checkpoint-action --rsh-command --rmt-command --info-script --new-volume-script";

const tar: Handler = ({ shell, name, args }) => {
  shell.recordProgram(name);
  // The first word's letters are options, even with no dash.
  const words = args.map((word, at) =>
    at === 0 && /^[a-zA-Z]+$/.test(word.text ?? "") ? literal(`-${word.text}`) : word,
  );
  recordExecOptions(shell, name, words, setOf(TAR_RUNNING));
  if (valuesOf(words).some((value) => /^(?:-\w*f|--f\w*=)?[^/-][^/]*:/.test(value)))
    shell.recordProgram("tar (remote)");
  const parsed = parseOptions(words, TAR_VALUED);
  const { options, operands } = parsed;
  const extracts = hasOption(parsed, setOf("-x --extract --get")) && !hasOption(parsed, setOf("-O --to-stdout"));
  // A `-C` does not apply to the members that are named before it, and `-P` lets a member name any path.
  const folderAt = words.findIndex(({ values }) => /^(?:-[a-eg-z]*C|--directory)/.test(values[0] ?? ""));
  const namedBefore = parseOptions(words.slice(0, folderAt), TAR_VALUED).operands.length;
  if (extracts && (folderAt < 0 || namedBefore > Number(hasOption(parsed, setOf("-f"))))) shell.unpackInto(".");
  if (extracts && hasOption(parsed, setOf("-P --absolute-names"))) shell.unpackInto("~");
  shell.inSubshell(() => {
    for (const folder of valuesGiven(parsed, setOf("-C --directory"))) {
      shell.enter(folder.values);
      shell.confirmFolder(true);
      if (extracts) shell.unpackInto(".");
    }
    readWords(shell, [
      ...options.flatMap((option) => (!/^--(?:exclude|strip-components)$/.test(option.name) && option.value) || []),
      ...operands,
    ]);
    if (extracts) {
      writeInto(shell, ["."]);
      // The first operand is the archive, and the others are the files to take from it.
      writeWords(
        shell,
        operands.slice(1).filter(({ text }) => text !== undefined),
      );
    }
  });
};

/** Handles `zip`. The words after `-x` are names to leave out. */
const zip: Handler = (invocation) => {
  let isLeftOut = false;
  const args = invocation.args.filter(({ text }) => {
    if (text?.startsWith("-")) isLeftOut = text === "-x" || text === "--exclude";
    return !isLeftOut;
  });
  return withExecOptions("-T --unzip-command", printsFiles)({ ...invocation, args });
};

const unzip: Handler = (invocation) => {
  const parsed = parseOptions(invocation.args, setOf("-d -P"));
  const given = valuesOf(valuesGiven(parsed, setOf("-d")));
  const folders = hasOption(parsed, setOf("-l -t -p -c -v -Z")) ? [] : given.length > 0 ? given : ["."];
  writeInto(invocation.shell, folders);
  // With `-:`, a member may lead out of the folder.
  for (const folder of hasOption(parsed, setOf("-:")) ? ["~"] : folders) invocation.shell.unpackInto(folder);
  return zip(invocation);
};

const fd: Handler = (invocation) => {
  const { shell, args, run } = invocation;
  shell.recordProgram("fd");
  const start = args.findIndex(({ text }) => /^(?:-[xX]|--exec(?:-batch)?)$/.test(text ?? ""));
  const own = start < 0 ? args : args.slice(0, start);
  recordExecOptions(shell, "fd", own, setOf("-x -X --exec --exec-batch"));
  const parsed = parseOptions(own, setOf("-e -t -d -E --extension --type --max-depth --exclude"));
  const [pattern, ...roots] = parsed.operands;
  const extensions = valuesOf(valuesGiven(parsed, setOf("-e --extension"))).map((extension) => `*.${extension}`);
  const part = /^[\w.^$\\-]{3,}$/.test(pattern?.text ?? "") ? [`*${pattern?.text?.replace(/[\\^$]/g, "")}*`] : ["*"];
  const hidden =
    hasOption(parsed, setOf("-H -u --hidden --unrestricted")) && extensions.length === 0 ? [ANY_HIDDEN] : [];
  const names = [...(extensions.length > 0 ? extensions : part), ...hidden];
  shell.spend(0, names.length * roots.length);
  const found = [".", ...valuesOf(roots)].flatMap((root) => names.map((name) => `${root}/${name}`));
  if (start < 0) return found;
  const command = args.slice(start + 1).map((word) => substituted(invocation, word, "{}", found));
  run([...command, { values: found, isOne: false }]);
  return undefined;
};

/** Handles a program that neither shows nor passes on a private key, unless its arguments match `showsKey`. */
function usesKeys(showsKey: RegExp): Handler {
  return (invocation) =>
    invocation.shell.withDisclosure(showsKey.test(lineOf(invocation.args)) ? "all" : "nothing", () =>
      defaultHandler(invocation),
    );
}

/** Handles `ps`. With `e`, it shows each process's environment. */
const ps: Handler = (invocation) => {
  if (/^(?:[a-z]*e[a-z]*|-\w*E\w*)(?: |$)| (?:eww|e|-E)(?: |$)/.test(lineOf(invocation.args)))
    invocation.shell.readVariable("*");
  return inspects(invocation);
};

const printenv: Handler = ({ shell, args }) => {
  shell.recordProgram("printenv");
  const names = parseOptions(args, NO_OPTIONS).operands.flatMap(({ values }) => values);
  for (const name of names.length > 0 && !names.includes("") ? names : ["*"]) shell.readVariable(name);
};

const dd: Handler = (invocation) => {
  const values = invocation.args.flatMap((word) => word.values);
  for (const value of values) if (value.startsWith("of=")) invocation.shell.write(value.slice(3));
  return printsFiles(invocation);
};

export const PROGRAMS: ReadonlyMap<string, Handler> = new Map([
  ...handlersFor(NAMES_ONLY, withOutput(report, inspects)),
  ...handlersFor(
    "lsof netstat ss hostname",
    withOutput(report, inspectsUnless(/@|\.[a-z]|\0|(?:^| )(?:dst|src|-F|--filter)/i, "(host)")),
  ),
  ["arch", withOutput(report, inspectsUnless(/./, "(command)"))],
  ["uuidgen", withOutput(report, inspects)],
  ...handlersFor("wc seq nproc expr", withOutput(number, inspects)),
  ...handlersFor(
    "md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum",
    withOutput(report, summarisesFiles),
  ),
  ...handlersFor("nl tac paste join comm column fold fmt expand unexpand pr strings od hexdump cmp", printsFiles),
  ...handlersFor("iconv shuf dos2unix base32", copying(printsFiles)),
  ...handlersFor("gzip gunzip zcat bzip2 bunzip2 bzcat xz unxz xzcat zstd", copying(printsFiles)),
  ["rm", removes],
  ...handlersFor("unlink touch chmod chown chgrp truncate tee", writesOperands),
  ...handlersFor("cp mv ln install", copies),
  ...handlersFor("head tail", withOutput(someLines(/^(?:-n|[-+]?\d+|-n\+?\d+)$/), withText("-n -c"))),
  ...handlersFor("grep egrep fgrep zgrep", search("--include", "")),
  ...handlersFor("awk gawk mawk", awk),
  ...handlersFor("sed gsed", sed),
  ...handlersFor("jq yq", jq),
  ...handlersFor("realpath readlink", withOutput(fullPath, inspects)),
  ["zip", copying(zip)],
  ["unzip", copying(unzip)],
  ["diff3", withExecOptions("--diff-program", printsFiles)],
  // On macOS, whose file names ignore case, this runs `pwd`.
  ["PWD", withOutput(({ shell }) => shell.folders, inspects)],
  ["ls", withOutput(folderListing, inspects)],
  ["which", withOutput(programPath, inspects)],
  ["basename", withOutput(baseName, inspects)],
  ["dirname", withOutput(folderName, inspects)],
  ["mktemp", withOutput(temporaryFile, inspects)],
  ["date", withOutput(date, withText("-d -v --date"))],
  ["ps", withOutput(report, ps)],
  ["cat", withOutput(someLines(/^-$/), printsFiles)],
  ["sort", withOutput(someLines(/^(?:-[urnzVhf]+|-[kt].*|\d[\d,]*)$/), sort)],
  ["uniq", withOutput(someLines(/^-[udc]$/), converts)],
  ["cut", withOutput(columns, withText("-b -c -d -f"))],
  ["tr", withOutput(translated, inspects)],
  ["base64", withOutput(decoded, copying(printsFiles))],
  ["rev", withOutput(reversed, printsFiles)],
  ["rg", search("-g -t -T -r --glob --iglob --type --replace", "--pre --hostname-bin")],
  ["diff", withText("-x -U -I --exclude")],
  ["tree", withText("-I -L -P")],
  ["split", copying(withExecOptions("--filter", printsFiles))],
  [
    "file",
    (invocation) =>
      (/(?:^| )-(?:\w*[fm]|-files|-magic)/.test(lineOf(invocation.args)) ? printsFiles : summarisesFiles)(invocation),
  ],
  ["ssh-keygen", usesKeys(/(?:^| )-\w*[ip]/)],
  ["ssh-add", usesKeys(/\?/)],
  ["openssl", usesKeys(/^(?!(?:x509|req|verify|gen\w+|dhparam|dgst) )/)],
  ["xxd", converts],
  ["printenv", printenv],
  ["dd", dd],
  ["fd", fd],
  ["find", find],
  ["git", git],
  ...handlersFor("tar gtar bsdtar", copying(tar)),
]);
