/** Programs that are made to move data over the network. Each reader tells an upload from a download. */
import { readCode } from "./code.ts";
import { HOLE, hasHole, placeholder } from "./findings.ts";
import {
  eachOf,
  hasOption,
  type Invocation,
  isAmong,
  mayBeOption,
  type Option,
  parseOptions,
  type Reader,
  readWords,
  setOf,
  valuesGiven,
  valuesOf,
  writeInto,
  writeWords,
} from "./options.ts";
import type { Shell } from "./shell.ts";
import { literal, SUBSTITUTED_FILE, type Word } from "./words.ts";

const THIS_MACHINE = String.raw`(?:(?:[\w-]+\.)?localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1\])`;
const LOOPBACK_HOST = new RegExp(`^(?:${THIS_MACHINE}|::1)$`, "i");
const LOOPBACK_URL = new RegExp(String.raw`^(?:https?://)?${THIS_MACHINE}(?::(?:\d*|\$\{\w*PORT\}))?(?:[/?#]|$)`, "i");
const STANDARD_INPUT = /^(?:[-.]|\/dev\/(?:stdin|fd\/\d+)|\/proc\/self\/fd\/\d+)$/;
/** `host:path`, `user@host:path` or a URL. */
const REMOTE_PATH = /^[^/]*:|^\0|^\$\{/;

export function isLoopback(host: string): boolean {
  return LOOPBACK_HOST.test(host);
}

/** A proxy that the command sets would get the request in place of this machine. */
function staysHere(shell: Shell, urls: readonly Word[]): boolean {
  const hasProxy = shell.variables.names.some((name) => /^(?!no_)\w*(?:proxy|curl_home|wgetrc)$/i.test(name));
  return !hasProxy && urls.length > 0 && valuesOf(urls).every((url) => LOOPBACK_URL.test(url));
}

/** Reads the files. If `leaves`, they go to another machine, and so does any file's text that is in an argument. */
function send({ shell, args, input }: Invocation, paths: readonly string[], leaves: boolean): void {
  const [, files] = shell.flow.track(() => {
    for (const path of paths) if (!STANDARD_INPUT.test(path)) shell.read(path);
  });
  if (!leaves) return;
  shell.flow.sendFiles(files);
  shell.flow.sendWords(valuesOf(args).map((value) => (value.includes(SUBSTITUTED_FILE) ? HOLE : value)));
  if (paths.some((path) => STANDARD_INPUT.test(path))) shell.flow.sendInput(input);
}

/** A word that is not known could be an option that names a file. */
function doubtOptions(shell: Shell, operands: readonly Word[]): void {
  if (!operands.some(mayBeOption)) return;
  shell.reads.doubt();
  // One word cannot be both the file and the address.
  if (operands.length > 1 || !operands[0]?.isOne) shell.credentials.doubt();
}

function readUnseen(shell: Shell, words: readonly Word[]): void {
  shell.disclosing("nothing", () => readWords(shell, words));
}

const CURL_UPLOADS = setOf("-T -K --upload-file --config");
const CURL_LOGINS = setOf("-E --cert --key --cacert --capath");
const CURL_JARS = setOf("-b --cookie --netrc-file");
const CURL_OUTPUTS = setOf("-o -D -c --output --dump-header --cookie-jar");
const CURL_BODIES = setOf("-d -H --data --data-binary --data-ascii --json --header --proxy-header --url");
const CURL_TEXTS =
  setOf(`-X -u -A -e -w -m -r -C -y -Y -z --request --user --user-agent --referer --write-out --max-time --range
  --connect-timeout --retry --retry-delay --retry-max-time --max-redirs --limit-rate --data-raw --form-string --proto
  --oauth2-bearer --noproxy --output-dir --continue-at`);
const CURL_DETOURS = setOf(
  "-x -K --proxy --preproxy --config --resolve --connect-to --socks4 --socks4a --socks5 --socks5-hostname --url --unix-socket --doh-url --alt-svc",
);
const CURL_FORMS = setOf("-F --form --data-urlencode --url-query --variable");
const CURL_VALUED = new Set(
  [CURL_UPLOADS, CURL_LOGINS, CURL_JARS, CURL_OUTPUTS, CURL_BODIES, CURL_TEXTS, CURL_DETOURS, CURL_FORMS].flatMap(
    (names) => [...names],
  ),
);

/** The files that an option's value names, as in `-d @body.json` and `-F 'file=@a.xlsx;type=a/b'`. */
function curlFilesIn({ name, value }: Option): string[] {
  if (!value || CURL_TEXTS.has(name) || CURL_OUTPUTS.has(name) || CURL_LOGINS.has(name) || CURL_JARS.has(name))
    return [];
  if (isAmong(name, CURL_UPLOADS))
    return value.values.flatMap((path) => /^\{(.*)\}$/s.exec(path)?.[1]?.split(",") ?? path);
  return value.values.flatMap((text) => markedFilesIn(text, CURL_BODIES.has(name) ? /^@(.*)/s : MARKED_FILE));
}

const MARKED_FILE = /^[^\s=@<:{]*=?[@<]([^;]*)/;

function markedFilesIn(text: string, mark: RegExp): string[] {
  return text.startsWith(HOLE) ? [HOLE] : (mark.exec(text)?.[1]?.replaceAll('"', "").split(",") ?? []);
}

const curl: Reader = (invocation) => {
  const { shell, args } = invocation;
  shell.runs("curl");
  const parsed = parseOptions(args, CURL_VALUED);
  const { options, operands } = parsed;
  const given = (names: ReadonlySet<string>) => options.flatMap(({ name, value }) => (names.has(name) && value) || []);
  readUnseen(shell, given(CURL_LOGINS));
  readWords(
    shell,
    given(CURL_JARS).filter(({ values }) => !values.every((value) => value.includes("="))),
  );
  for (const format of valuesOf(given(setOf("-w --write-out"))))
    if (format.startsWith("@")) shell.read(format.slice(1));
  writeWords(shell, given(CURL_OUTPUTS));
  writeInto(shell, valuesOf(given(setOf("--output-dir"))));
  doubtOptions(shell, operands);
  for (const url of valuesOf([...operands, ...given(setOf("--url"))]).filter((value) => /^file:/i.test(value))) {
    shell.read(/[%{]/.test(url) ? HOLE : url.slice("file:".length));
  }
  for (const variable of valuesOf(given(setOf("--variable")))) {
    if (variable.startsWith("%")) shell.readVariable(variable.slice(1).replace(/\W.*/s, ""));
  }
  // An option that is not listed, or is abbreviated, leaves its value among the operands.
  const isAbbreviated = options.some(({ name }) => !CURL_VALUED.has(name) && isAmong(name, CURL_UPLOADS));
  const strays = valuesOf(operands).filter((value) => !value.startsWith(HOLE) && !value.includes("://"));
  const files = [
    ...options.flatMap(curlFilesIn),
    ...(isAbbreviated ? strays : strays.flatMap((value) => markedFilesIn(value, MARKED_FILE))),
  ];
  const isHere = !options.some(({ name }) => isDetour(name)) && staysHere(shell, operands);
  send(invocation, files, !isHere);
  return isHere && files.length === 0 ? [placeholder("curl")] : undefined;
};

function isDetour(name: string): boolean {
  return (
    CURL_DETOURS.has(name) || (!CURL_VALUED.has(name) && isAmong(name, CURL_DETOURS)) || name.startsWith("--expand-")
  );
}

const WGET_UPLOADS = setOf("-i --post-file --body-file --input-file --config");
const WGET_COMMANDS = setOf("-e --execute");
const WGET_OUTPUTS = setOf("-O -o -a --output-document --output-file");
const WGET_VALUED = new Set([
  ...[...WGET_UPLOADS, ...WGET_COMMANDS, ...WGET_OUTPUTS],
  ...setOf(
    "-P -T -t -U -w -l -A -R --directory-prefix --header --post-data --body-data --method --timeout --tries --user-agent",
  ),
]);

const wget: Reader = (invocation) => {
  const { shell, args } = invocation;
  shell.runs("wget");
  const parsed = parseOptions(args, WGET_VALUED);
  writeWords(shell, valuesGiven(parsed, WGET_OUTPUTS));
  writeInto(shell, valuesOf(valuesGiven(parsed, setOf("-P --directory-prefix"))));
  doubtOptions(shell, parsed.operands);
  readWords(shell, valuesGiven(parsed, setOf("--load-cookies")));
  const isAbbreviated = parsed.options.some(({ name, value }) => !value && isAmong(name, WGET_UPLOADS));
  const files = [
    ...valuesOf(valuesGiven(parsed, WGET_UPLOADS)),
    ...valuesOf(valuesGiven(parsed, WGET_COMMANDS)).flatMap(
      (command) => /^(?:[\w-]*(?:file|input) *= *|(?=\0))(.*)/is.exec(command)?.[1] ?? [],
    ),
    ...(isAbbreviated ? valuesOf(parsed.operands).filter((value) => !value.includes("://")) : []),
  ];
  const mayDetour = hasOption(parsed, setOf("-e -i --execute --input-file --config"));
  send(invocation, files, mayDetour || !staysHere(shell, parsed.operands));
  return undefined;
};

/** HTTPie and xh take `field@file`, and send what is piped to them. */
const httpie: Reader = (invocation) => {
  const { shell, name, args } = invocation;
  shell.runs(name);
  const parsed = parseOptions(
    args,
    setOf("-a -A -o -p --auth --output --print --session --timeout --verify --cert --cert-key"),
  );
  const [url, ...items] = parsed.operands.filter(({ text }, at) => at > 0 || !/^[A-Z]+$/.test(text ?? ""));
  doubtOptions(shell, parsed.operands);
  const files = valuesOf(items).flatMap((item) => markedFilesIn(item, /^[^=:@]*(?::?=|:|==)?@([^;]*)/));
  const isHere =
    url && !hasOption(parsed, setOf("--proxy")) && (/^:\d*(?:\/|$)/.test(url.text ?? "") || staysHere(shell, [url]));
  send(invocation, [...files, "-"], !isHere);
  return undefined;
};

const netcat: Reader = (invocation) => {
  const { shell, name, args } = invocation;
  shell.runs(name);
  const parsed = parseOptions(args, setOf("-w -p -s -i -q -x -X -G -e -c --proxy --exec --sh-exec"));
  const [host] = parsed.operands;
  const commands = valuesOf(valuesGiven(parsed, setOf("-e -c --exec --sh-exec")));
  const isHere = host?.values.every(isLoopback) && !hasOption(parsed, setOf("-x -l --proxy --listen"));
  const [, files] = shell.flow.track(() => readCode(shell, commands));
  if (!isHere) shell.flow.sendFiles(commands.length > 0 ? [...files, HOLE] : []);
  send(invocation, ["-"], !isHere);
  return undefined;
};

const socat: Reader = (invocation) => {
  invocation.shell.runs("socat");
  const addresses = valuesOf(invocation.args).filter((value) => !/^-./.test(value));
  const sockets = addresses.filter((value) => /^(?:tcp|udp|openssl|ssl|unix|socks|proxy)[\w-]*:/i.test(value));
  const others = addresses.filter((value) => !sockets.includes(value));
  readCode(invocation.shell, others);
  const files = others.map((value) => (/^std(?:io|in|out)$/i.test(value) ? "-" : value.replace(/^\w+:|,.*/gs, "")));
  send(invocation, files, !sockets.every((value) => isLoopback(value.split(":")[1] ?? "")) || sockets.length === 0);
  return undefined;
};

const SSH_VALUED = setOf("-i -p -l -o -F -J -L -R -D -b -c -E -e -m -O -S -W -w");

const ssh: Reader = (invocation) => {
  const { shell, args } = invocation;
  shell.runs("ssh");
  const parsed = parseOptions(args, SSH_VALUED, true);
  const [, ...rest] = parsed.operands;
  const more = parseOptions(rest, SSH_VALUED, true);
  const options = [...parsed.options, ...more.options];
  // A mistake in the file of settings is printed with its line.
  for (const { name, value } of options) (name === "-F" ? readWords : readUnseen)(shell, value ? [value] : []);
  const settings = valuesOf(options.flatMap(({ name, value }) => (name === "-o" && value) || []));
  // The files of the remote command are the other machine's, but a credential that it prints is one all the same.
  readCode(shell, [...valuesOf(more.operands), ...settings.filter((setting) => /command/i.test(setting))]);
  for (const setting of settings) if (/^sendenv/i.test(setting)) shell.readVariable("*");
  send(invocation, ["-"], true);
  return undefined;
};

const COPY_VALUED =
  setOf(`-i -P -o -F -J -S -l -c -e -f --rsh --exclude --include --filter --exclude-from --port --chmod
  --rsync-path --profile --region --endpoint-url --acl --cache-control --content-type --config`);
const RSYNC_VALUED = new Set([...COPY_VALUED].filter((name) => !/^-[iPoFJSlc]$/.test(name)));

/** `scp`, `rsync` and the cloud's `cp`: a local source with a remote target is an upload. */
export function copyBetweenMachines(invocation: Invocation, args: readonly Word[]): boolean {
  const { shell, name } = invocation;
  const parsed = parseOptions(args, name === "rsync" ? RSYNC_VALUED : COPY_VALUED);
  const isRemote = ({ values }: Word) => values.some((value) => REMOTE_PATH.test(value));
  const listed = parsed.options.filter((option) => /^--(?:files-from|read-batch)/.test(option.name));
  readUnseen(
    shell,
    parsed.options.flatMap((option) => (option.name !== "--exclude" && option.value) || []),
  );
  const sources = parsed.operands.filter((word, at, all) => at < all.length - 1 || !word.isOne || at === 0);
  const targets = parsed.operands.slice(1);
  const files = valuesOf([...sources, ...listed.flatMap(({ value }) => value ?? [])]);
  const leaves = targets.some(isRemote) || sources.some((word) => !word.isOne && isRemote(word));
  send(
    invocation,
    files.filter((path) => !/^[^/\0]*:/.test(path)).map((path) => (path === "." ? "./" : path)),
    leaves,
  );
  // What is fetched is the other machine's credential.
  for (const path of files) if (/^[^/]*:(?!\/\/)/.test(path)) shell.read(path.slice(path.indexOf(":") + 1));
  const target = targets.at(-1);
  if (target && !isRemote(target)) writeWords(shell, [target]);
  return args.some(isRemote) || hasOption(parsed, setOf("-e --rsh --daemon"));
}

const remoteCopy: Reader = (invocation) => {
  const { shell, name, args } = invocation;
  const isRemote = copyBetweenMachines(invocation, args);
  shell.runs(name, name === "rsync" && !isRemote);
  return undefined;
};

/** Its commands come on standard input, in an argument or from a file. */
const fileTransfer: Reader = (invocation) => {
  const { shell, name, args, input } = invocation;
  shell.runs(name);
  const parsed = parseOptions(args, setOf("-b -f -i -P -o -F -u -e"));
  const commands = [...valuesOf(args), ...(shell.flow.isPiped ? input : [])].join(" ").split(/[;\n]/);
  const put = commands.flatMap(
    (command) => /\b(?:[mr]e?put|put|send|append|mirror) (.*)/.exec(command)?.[1]?.split(/\s+/) ?? [],
  );
  const hidden = commands.some(hasHole) ? [HOLE] : [];
  const scripts = valuesOf(valuesGiven(parsed, setOf("-b -f")));
  send(invocation, [...put.map((path) => path.replace(/["']/g, "")), ...scripts, ...hidden], true);
  return undefined;
};

const mail: Reader = (invocation) => {
  const { shell, name, args } = invocation;
  shell.runs(name);
  const parsed = parseOptions(args, setOf("-s -a -A -c -b -r -f -i -q -H --attach --subject"));
  const others = valuesOf(parsed.operands).filter((value) => /[./]/.test(value) && !value.includes("@"));
  send(invocation, [...valuesOf(valuesGiven(parsed, setOf("-a -A -i -q -H --attach"))), ...others, "-"], true);
  return undefined;
};

/** The name that is looked up reaches whoever runs its domain. */
const lookUp: Reader = (invocation) => {
  const { shell, name, args } = invocation;
  shell.runs(name);
  const lists = name === "dig" ? valuesGiven(parseOptions(args, setOf("-f")), setOf("-f")) : [];
  if (valuesOf(args).some(hasHole)) shell.read(HOLE);
  send(invocation, [...valuesOf(lists), "-"], true);
  return undefined;
};

/** For a tool's subcommand that sends each of these files, or else its input. */
export function uploadWords(invocation: Invocation, words: readonly Word[]): void {
  send(invocation, valuesOf([...words, literal("-")]), true);
}

export const SENDERS: ReadonlyMap<string, Reader> = new Map([
  ["curl", curl],
  ["wget", wget],
  ["socat", socat],
  ["ssh", ssh],
  ...eachOf("http https xh xhs", httpie),
  ...eachOf("nc ncat netcat telnet", netcat),
  ...eachOf("scp rsync", remoteCopy),
  ...eachOf("sftp ftp lftp tftp", fileTransfer),
  ...eachOf("mail mailx sendmail mutt msmtp", mail),
  ...eachOf("dig nslookup host ping ping6 traceroute whois", lookUp),
]);
