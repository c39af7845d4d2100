/** What common programs that stay on the machine do with their arguments. */
import { posix } from "node:path";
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
  printing,
  programPath,
  report,
  reversed,
  someLines,
  temporaryFile,
  translated,
} from "./filters.ts";
import { find } from "./find.ts";
import { HOLE } from "./findings.ts";
import { git } from "./git.ts";
import { ANY_HIDDEN } from "./globs.ts";
import { NAMES_ONLY } from "./local-programs.ts";
import {
  eachOf,
  hasOption,
  type Invocation,
  lineOf,
  mayBeOption,
  NO_OPTIONS,
  noteRunning,
  parseOptions,
  type Reader,
  readWords,
  setOf,
  valuesGiven,
  valuesOf,
  writeInto,
  writeWords,
} from "./options.ts";
import { anyProgram } from "./other-programs.ts";
import { awk, jq, sed } from "./scripts.ts";
import { literal, type Word } from "./words.ts";
import { substituted } from "./wrappers.ts";

const OUTPUT = setOf("-o --output");

/** Any of its words may be a file that it prints. */
const shows: Reader = ({ shell, name, args }) => {
  shell.runs(name);
  readWords(shell, args);
  return undefined;
};

/** It puts what it reads into files of its own. */
function packing(reader: Reader): Reader {
  return (invocation) => {
    invocation.shell.makesCopies = true;
    return reader(invocation);
  };
}

/** It reads its files, and prints only a fact about each. */
const measures: Reader = (invocation) => invocation.shell.disclosing("nothing", () => shows(invocation));

/** With one of these options it runs another program, or reaches another machine. */
function running(options: string, reader: Reader): Reader {
  const names = setOf(options);
  return (invocation) => {
    noteRunning(invocation.shell, invocation.name, invocation.args, names);
    return reader(invocation);
  };
}

/** It shows nothing of what its operands hold. An option's value may still be a file that it reads. */
function namesOnly({ shell, name, args }: Invocation): readonly Word[] {
  shell.runs(name);
  const { options, operands } = parseOptions(args, setOf("--files0-from"));
  readWords(shell, [
    ...options.flatMap(({ value }) => value ?? []),
    ...operands.filter(({ values }) => values.some((value) => value.startsWith("--"))),
  ]);
  return operands;
}

const looks: Reader = (invocation) => void namesOnly(invocation);
/** With such arguments it does more than look: `lsof -i @name` looks the name up, and macOS's `arch` runs a command. */
function unless(doesMore: RegExp, what: string): Reader {
  return (invocation) => {
    const { shell, name, args } = invocation;
    if (valuesOf(args).some((value) => doesMore.test(value))) shell.runs(`${name} ${what}`);
    return looks(invocation);
  };
}

const changes: Reader = (invocation) => void writeWords(invocation.shell, namesOnly(invocation));

/** What goes is all that a repository's folder holds. Nothing takes its place that git would then obey. */
const removes: Reader = (invocation) => {
  for (const path of valuesOf(namesOnly(invocation)))
    invocation.shell.write(path.replace(/(?<=^|\/)\.git\/?$/, ".git/*"));
  return undefined;
};

const INSTALL_VALUED = setOf("-t -m -o -g --target-directory --mode --owner --group");

const copies: Reader = (invocation) => {
  const { shell, name, args } = invocation;
  shell.runs(name);
  const folderOption = setOf("-t --target-directory");
  const parsed = parseOptions(args, name === "install" ? INSTALL_VALUED : folderOption);
  const [folder] = valuesGiven(parsed, folderOption);
  const target = folder ?? parsed.operands.at(-1);
  const sources = parsed.operands.filter((word) => word !== target || !word.isOne || parsed.operands.length === 1);
  readWords(shell, sources);
  if (name === "mv") writeWords(shell, sources);
  for (const path of target?.values ?? []) {
    if (!folder && !/(?:^|\/)(?:\.{0,2}|~)$/.test(path)) shell.write(path);
    for (const source of sources.flatMap(({ values }) => values)) shell.write(`${path}/${posix.basename(source)}`);
  }
  return undefined;
};

/** The values of these options are counts and separators, and no paths. */
function withText(valued: string): Reader {
  const texts = setOf(valued);
  return ({ shell, name, args }) => {
    shell.runs(name);
    const { options, operands } = parseOptions(args, texts);
    readWords(shell, [...options.flatMap((option) => (!texts.has(option.name) && option.value) || []), ...operands]);
    return undefined;
  };
}

const sort: Reader = (invocation) => {
  const parsed = parseOptions(invocation.args, setOf("-o -k -t --output"));
  noteRunning(invocation.shell, "sort", invocation.args, setOf("--compress-program"));
  writeWords(invocation.shell, valuesGiven(parsed, OUTPUT));
  return shows(invocation);
};

/** Its second operand is its output. */
const converts: Reader = (invocation) => {
  writeWords(invocation.shell, parseOptions(invocation.args, setOf("-f -s -w -l -c -g")).operands.slice(1));
  return shows(invocation);
};

const PATTERN = setOf("-e --regexp");
const PATTERN_FILE = setOf("-f --file --files");
const SEARCH_TEXT = "-e -A -B -C -m --regexp --exclude --exclude-dir --color --max-count";

function search(valued: string, running: string): Reader {
  const [texts, runs] = [setOf(SEARCH_TEXT), setOf(running)];
  const takesValue = setOf(`${SEARCH_TEXT.replace("--color", "")} -f --file ${valued}`);
  return ({ shell, name, args, input }) => {
    shell.runs(name);
    const parsed = parseOptions(args, takesValue);
    noteRunning(shell, name, args, runs);
    const has = (names: ReadonlySet<string>) => hasOption(parsed, names);
    const [first] = parsed.operands;
    const isPattern = first?.isOne && !has(PATTERN) && !parsed.options.some((option) => PATTERN_FILE.has(option.name));
    // A pattern that turns out to be an option only makes a pattern of the next operand.
    const files = parsed.operands.slice(isPattern && !first.values.some((value) => /^-./.test(value)) ? 1 : 0);
    const given = parsed.options.flatMap((option) => (option.value && !texts.has(option.name) ? [option.value] : []));
    // A search of all that `find` came upon is no different from `grep -r`.
    for (const path of valuesOf([...files, ...given])) {
      const isSweep = path.endsWith(`/${ANY_HIDDEN}`) && !/(?:^|\/)\.[a-z]/i.test(path);
      if (path.startsWith("!")) continue;
      shell.disclosing(isSweep ? "nothing" : "all", () => readWords(shell, [literal(path)]));
    }
    if (parsed.operands.some(mayBeOption)) return undefined;
    if (has(setOf("-c --count")) && files.length <= 1) return ["0"];
    if (has(setOf("-l -L --files-with-matches")) && (files.length > 0 || name === "rg")) {
      return ["./*", ...[...files, ...given].flatMap(({ values }) => values)];
    }
    const namesEachLine =
      (name === "rg" || has(setOf("-r -R"))) && !has(setOf("-h -I --no-filename --heading -A -B -C"));
    if (namesEachLine && !shell.flow.isPiped && !valuesOf(files).some((path) => /\w\.\w+$/.test(path))) {
      return ["./*", ...valuesOf([...files, ...given])].map((path) => `${path}:${HOLE}`);
    }
    const selects = isListing(input) ? /^-[viEFwxePom]$/ : /^-[viEFwxe]$/;
    return files.length === 0 && parsed.options.every((option) => selects.test(option.name)) && name !== "rg"
      ? input
      : undefined;
  };
}

const TAR_RUNNING =
  "-I -F --to-command --use-compress-program --checkpoint-action --rsh-command --rmt-command --info-script --new-volume-script";

const tar: Reader = ({ shell, name, args }) => {
  shell.runs(name);
  // The first word's letters are options, even with no dash.
  const words = args.map((word, at) =>
    at === 0 && /^[a-zA-Z]+$/.test(word.text ?? "") ? literal(`-${word.text}`) : word,
  );
  noteRunning(shell, name, words, setOf(TAR_RUNNING));
  if (valuesOf(words).some((value) => /^(?:-\w*f|--f\w*=)?[^/-][^/]*:/.test(value))) shell.runs("tar (remote)");
  const { options, operands } = parseOptions(words, setOf("-C --exclude --directory"));
  shell.apart(() => {
    for (const { name: option, value } of options)
      if (value && /^(?:-C|--directory)$/.test(option)) shell.enter(value.values);
    readWords(shell, [
      ...options.flatMap((option) => (option.name !== "--exclude" && option.value) || []),
      ...operands,
    ]);
    const has = (names: RegExp) => options.some((option) => names.test(option.name));
    if (has(/^(?:-x|--extract|--get)$/) && !has(/^(?:-O|--to-stdout)$/)) {
      writeInto(shell, ["."]);
      // The first operand is the archive, and the others are the files to take from it.
      writeWords(
        shell,
        operands.slice(1).filter(({ text }) => text !== undefined),
      );
    }
  });
  return undefined;
};

/** The words after `-x` are names to leave out. */
const zip: Reader = (invocation) => {
  let isLeftOut = false;
  const args = invocation.args.filter(({ text }) => {
    if (text?.startsWith("-")) isLeftOut = text === "-x" || text === "--exclude";
    return !isLeftOut;
  });
  return running("-T --unzip-command", shows)({ ...invocation, args });
};

const unzip: Reader = (invocation) => {
  const parsed = parseOptions(invocation.args, setOf("-d -P"));
  const folders = valuesOf(valuesGiven(parsed, setOf("-d")));
  if (!hasOption(parsed, setOf("-l -t -p -c -v -Z"))) writeInto(invocation.shell, folders.length > 0 ? folders : ["."]);
  return zip(invocation);
};

const fd: Reader = (invocation) => {
  const { shell, args, run } = invocation;
  shell.runs("fd");
  const start = args.findIndex(({ text }) => /^(?:-[xX]|--exec(?:-batch)?)$/.test(text ?? ""));
  const own = start < 0 ? args : args.slice(0, start);
  noteRunning(shell, "fd", own, setOf("-x -X --exec --exec-batch"));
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

/** Without these options, it neither shows nor passes on a private key that it is given. */
function usesKeys(showsKey: RegExp): Reader {
  return (invocation) =>
    invocation.shell.disclosing(showsKey.test(lineOf(invocation.args)) ? "all" : "nothing", () =>
      anyProgram(invocation),
    );
}

/** With `e`, it shows each process's environment. */
const ps: Reader = (invocation) => {
  if (/^(?:[a-z]*e[a-z]*|-\w*E\w*)(?: |$)| (?:eww|e|-E)(?: |$)/.test(lineOf(invocation.args)))
    invocation.shell.readVariable("*");
  return looks(invocation);
};

const printenv: Reader = ({ shell, args }) => {
  shell.runs("printenv");
  const names = parseOptions(args, NO_OPTIONS).operands.flatMap(({ values }) => values);
  for (const name of names.length > 0 && !names.includes("") ? names : ["*"]) shell.readVariable(name);
  return undefined;
};

const dd: Reader = (invocation) => {
  const values = invocation.args.flatMap((word) => word.values);
  for (const value of values) if (value.startsWith("of=")) invocation.shell.write(value.slice(3));
  return shows(invocation);
};

export const PROGRAMS: ReadonlyMap<string, Reader> = new Map([
  ...eachOf(NAMES_ONLY, printing(report, looks)),
  ...eachOf(
    "lsof netstat ss hostname",
    printing(report, unless(/@|\.[a-z]|\0|(?:^| )(?:dst|src|-F|--filter)/i, "(host)")),
  ),
  ["arch", printing(report, unless(/./, "(command)"))],
  ["uuidgen", printing(report, looks)],
  ...eachOf("wc seq nproc expr", printing(number, looks)),
  ...eachOf(
    "md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum",
    printing(report, measures),
  ),
  ...eachOf("nl tac paste join comm column fold fmt expand unexpand pr strings od hexdump cmp", shows),
  ...eachOf("iconv shuf dos2unix base32", packing(shows)),
  ...eachOf("gzip gunzip zcat bzip2 bunzip2 bzcat xz unxz xzcat zstd", packing(shows)),
  ["rm", removes],
  ...eachOf("unlink touch chmod chown chgrp truncate tee", changes),
  ...eachOf("cp mv ln install", copies),
  ...eachOf("head tail", printing(someLines(/^(?:-n|[-+]?\d+|-n\+?\d+)$/), withText("-n -c"))),
  ...eachOf("grep egrep fgrep zgrep", search("--include", "")),
  ...eachOf("awk gawk mawk", awk),
  ...eachOf("sed gsed", sed),
  ...eachOf("jq yq", jq),
  ...eachOf("realpath readlink", printing(fullPath, looks)),
  ["zip", packing(zip)],
  ["unzip", packing(unzip)],
  ["diff3", running("--diff-program", shows)],
  // On macOS, whose file names ignore case, this runs `pwd`.
  ["PWD", printing(({ shell }) => shell.folders, looks)],
  ["ls", printing(folderListing, looks)],
  ["which", printing(programPath, looks)],
  ["basename", printing(baseName, looks)],
  ["dirname", printing(folderName, looks)],
  ["mktemp", printing(temporaryFile, looks)],
  ["date", printing(date, withText("-d -v --date"))],
  ["ps", printing(report, ps)],
  ["cat", printing(someLines(/^-$/), shows)],
  ["sort", printing(someLines(/^(?:-[urnzVhf]+|-[kt].*|\d[\d,]*)$/), sort)],
  ["uniq", printing(someLines(/^-[udc]$/), converts)],
  ["cut", printing(columns, withText("-b -c -d -f"))],
  ["tr", printing(translated, looks)],
  ["base64", printing(decoded, packing(shows))],
  ["rev", printing(reversed, shows)],
  ["rg", search("-g -t -T -r --glob --iglob --type --replace", "--pre --hostname-bin")],
  ["diff", withText("-x -U -I --exclude")],
  ["tree", withText("-I -L -P")],
  ["split", packing(running("--filter", shows))],
  [
    "file",
    (invocation) => (/(?:^| )-(?:\w*[fm]|-files|-magic)/.test(lineOf(invocation.args)) ? shows : measures)(invocation),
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
  ["tar", packing(tar)],
]);
