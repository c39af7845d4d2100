/** Handlers for programs that are made to move data over the network. Each tells an upload from a download. */
import { readCode } from "./code.ts";
import {
  type Handler,
  handlersFor,
  hasOption,
  type Invocation,
  isOneOf,
  mayBeOption,
  namesContents,
  type Option,
  parseOptions,
  readWords,
  valuesGiven,
  valuesOf,
  writeInto,
  writeWords,
} from "./options.ts";
import { hasUnknown, placeholder, setOf, UNKNOWN, type Word } from "./results.ts";
import type { ShellState } from "./shell.ts";
import { literal, SUBSTITUTED_FILE } from "./words.ts";

const THIS_MACHINE = String.raw`(?:(?:[\w-]+\.)?localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1\])`;
const LOOPBACK_HOST = new RegExp(`^(?:${THIS_MACHINE}|::1)$`, "i");
const LOOPBACK_URL = new RegExp(String.raw`^(?:https?://)?${THIS_MACHINE}(?::(?:\d*|\$\{\w*PORT\}))?(?:[/?#]|$)`, "i");
const STANDARD_INPUT = /^(?:[-.]|\/dev\/(?:stdin|fd\/\d+)|\/proc\/self\/fd\/\d+)$/;
/** `host:path`, `user@host:path` or a URL. */
const REMOTE_PATH = /^[^/]*:|^\0|^\$\{/;

export function isLoopback(host: string): boolean {
  return LOOPBACK_HOST.test(host);
}

/** Whether all the URLs lead to this machine. They do not if the command sets a proxy, which would get the request. */
function isLocalRequest(shell: ShellState, urls: readonly Word[]): boolean {
  const hasProxy = shell.variables.names.some((name) => /^(?!no_)\w*(?:proxy|curl_home|wgetrc)$/i.test(name));
  return !hasProxy && urls.length > 0 && valuesOf(urls).every((url) => LOOPBACK_URL.test(url));
}

/** Records a read of the files. If `leaves`, they are uploaded, and so is any file's text that is in an argument. */
function send({ shell, args, input }: Invocation, paths: readonly string[], leaves: boolean): void {
  const [, files] = shell.flow.track(() => {
    for (const path of paths) if (!STANDARD_INPUT.test(path)) shell.read(path);
  });
  if (!leaves) return;
  shell.flow.sendFiles(files);
  shell.flow.sendWords(valuesOf(args).map((value) => (value.includes(SUBSTITUTED_FILE) ? UNKNOWN : value)));
  if (paths.some((path) => STANDARD_INPUT.test(path))) shell.flow.sendInput(input);
}

/** Marks the reads as uncertain if an unknown word could be an option that names a file. */
function checkUnknownOptions(shell: ShellState, operands: readonly Word[]): void {
  if (!operands.some(mayBeOption)) return;
  shell.reads.markUncertain();
  // One word cannot be both the file and the address.
  if (operands.length > 1 || !operands[0]?.isOne) shell.credentials.markUncertain();
}

function readWithoutDisclosure(shell: ShellState, words: readonly Word[]): void {
  shell.withDisclosure("nothing", () => readWords(shell, words));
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
const CURL_REROUTES = setOf(
  "-x -K --proxy --preproxy --config --resolve --connect-to --socks4 --socks4a --socks5 --socks5-hostname --url --unix-socket --doh-url --alt-svc",
);
const CURL_FORMS = setOf("-F --form --data-urlencode --url-query --variable");
const CURL_VALUED = new Set(
  [CURL_UPLOADS, CURL_LOGINS, CURL_JARS, CURL_OUTPUTS, CURL_BODIES, CURL_TEXTS, CURL_REROUTES, CURL_FORMS].flatMap(
    (names) => [...names],
  ),
);

/** The files that an option's value names, as in `-d @body.json` and `-F 'file=@a.xlsx;type=a/b'`. */
function curlFilesIn({ name, value }: Option): string[] {
  if (!value || CURL_TEXTS.has(name) || CURL_OUTPUTS.has(name) || CURL_LOGINS.has(name) || CURL_JARS.has(name))
    return [];
  if (isOneOf(name, CURL_UPLOADS))
    return value.values.flatMap((path) => /^\{(.*)\}$/s.exec(path)?.[1]?.split(",") ?? path);
  return value.values.flatMap((text) => markedFilesIn(text, CURL_BODIES.has(name) ? /^@(.*)/s : MARKED_FILE));
}

const MARKED_FILE = /^[^\s=@<:{]*=?[@<]([^;]*)/;

function markedFilesIn(text: string, mark: RegExp): string[] {
  return text.startsWith(UNKNOWN) ? [UNKNOWN] : (mark.exec(text)?.[1]?.replaceAll('"', "").split(",") ?? []);
}

const curl: Handler = (invocation) => {
  const { shell, args } = invocation;
  shell.recordProgram("curl");
  const parsed = parseOptions(args, CURL_VALUED);
  const { options, operands } = parsed;
  const given = (names: ReadonlySet<string>) => options.flatMap(({ name, value }) => (names.has(name) && value) || []);
  readWithoutDisclosure(shell, given(CURL_LOGINS));
  readWords(
    shell,
    given(CURL_JARS).filter(({ values }) => !values.every((value) => value.includes("="))),
  );
  for (const format of valuesOf(given(setOf("-w --write-out"))))
    if (format.startsWith("@")) shell.read(format.slice(1));
  writeWords(shell, given(CURL_OUTPUTS));
  writeInto(shell, valuesOf(given(setOf("--output-dir"))));
  checkUnknownOptions(shell, operands);
  for (const url of valuesOf([...operands, ...given(setOf("--url"))]).filter((value) => /^file:/i.test(value))) {
    shell.read(/[%{]/.test(url) ? UNKNOWN : url.slice("file:".length));
  }
  for (const variable of valuesOf(given(setOf("--variable")))) {
    if (variable.startsWith("%")) shell.readVariable(variable.slice(1).replace(/\W.*/s, ""));
  }
  // An option that is not listed, or is abbreviated, leaves its value among the operands.
  const isAbbreviated = options.some(({ name }) => !CURL_VALUED.has(name) && isOneOf(name, CURL_UPLOADS));
  const strays = valuesOf(operands).filter((value) => !value.startsWith(UNKNOWN) && !value.includes("://"));
  const files = [
    ...options.flatMap(curlFilesIn),
    ...(isAbbreviated ? strays : strays.flatMap((value) => markedFilesIn(value, MARKED_FILE))),
  ];
  const isLocal = !options.some(({ name }) => changesDestination(name)) && isLocalRequest(shell, operands);
  send(invocation, files, !isLocal);
  return isLocal && files.length === 0 ? [placeholder("curl")] : undefined;
};

function changesDestination(name: string): boolean {
  return (
    CURL_REROUTES.has(name) || (!CURL_VALUED.has(name) && isOneOf(name, CURL_REROUTES)) || name.startsWith("--expand-")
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

const wget: Handler = (invocation) => {
  const { shell, args } = invocation;
  shell.recordProgram("wget");
  const parsed = parseOptions(args, WGET_VALUED);
  writeWords(shell, valuesGiven(parsed, WGET_OUTPUTS));
  writeInto(shell, valuesOf(valuesGiven(parsed, setOf("-P --directory-prefix"))));
  checkUnknownOptions(shell, parsed.operands);
  readWords(shell, valuesGiven(parsed, setOf("--load-cookies")));
  const isAbbreviated = parsed.options.some(({ name, value }) => !value && isOneOf(name, WGET_UPLOADS));
  const files = [
    ...valuesOf(valuesGiven(parsed, WGET_UPLOADS)),
    ...valuesOf(valuesGiven(parsed, WGET_COMMANDS)).flatMap(
      (command) => /^(?:[\w-]*(?:file|input) *= *|(?=\0))(.*)/is.exec(command)?.[1] ?? [],
    ),
    ...(isAbbreviated ? valuesOf(parsed.operands).filter((value) => !value.includes("://")) : []),
  ];
  const mayReroute = hasOption(parsed, setOf("-e -i --execute --input-file --config"));
  send(invocation, files, mayReroute || !isLocalRequest(shell, parsed.operands));
};

/** HTTPie and xh take `field@file`, and send what is piped to them. */
const httpie: Handler = (invocation) => {
  const { shell, name, args } = invocation;
  shell.recordProgram(name);
  const parsed = parseOptions(
    args,
    setOf("-a -A -o -p --auth --output --print --session --timeout --verify --cert --cert-key"),
  );
  const [url, ...items] = parsed.operands.filter(({ text }, at) => at > 0 || !/^[A-Z]+$/.test(text ?? ""));
  checkUnknownOptions(shell, parsed.operands);
  const files = valuesOf(items).flatMap((item) => markedFilesIn(item, /^[^=:@]*(?::?=|:|==)?@([^;]*)/));
  const isLocal =
    url &&
    !hasOption(parsed, setOf("--proxy")) &&
    (/^:\d*(?:\/|$)/.test(url.text ?? "") || isLocalRequest(shell, [url]));
  send(invocation, [...files, "-"], !isLocal);
};

const netcat: Handler = (invocation) => {
  const { shell, name, args } = invocation;
  shell.recordProgram(name);
  const parsed = parseOptions(args, setOf("-w -p -s -i -q -x -X -G -e -c --proxy --exec --sh-exec"));
  const [host] = parsed.operands;
  const commands = valuesOf(valuesGiven(parsed, setOf("-e -c --exec --sh-exec")));
  const isLocal = host?.values.every(isLoopback) && !hasOption(parsed, setOf("-x -l --proxy --listen"));
  const [, files] = shell.flow.track(() => readCode(shell, commands));
  if (!isLocal) shell.flow.sendFiles(commands.length > 0 ? [...files, UNKNOWN] : []);
  send(invocation, ["-"], !isLocal);
};

const socat: Handler = (invocation) => {
  invocation.shell.recordProgram("socat");
  const addresses = valuesOf(invocation.args).filter((value) => !/^-./.test(value));
  const sockets = addresses.filter((value) => /^(?:tcp|udp|openssl|ssl|unix|socks|proxy)[\w-]*:/i.test(value));
  const others = addresses.filter((value) => !sockets.includes(value));
  readCode(invocation.shell, others);
  const files = others.map((value) => (/^std(?:io|in|out)$/i.test(value) ? "-" : value.replace(/^\w+:|,.*/gs, "")));
  send(invocation, files, !sockets.every((value) => isLoopback(value.split(":")[1] ?? "")) || sockets.length === 0);
};

const SSH_VALUED = setOf("-i -p -l -o -F -J -L -R -D -b -c -E -e -m -O -S -W -w");

const ssh: Handler = (invocation) => {
  const { shell, args } = invocation;
  shell.recordProgram("ssh");
  const parsed = parseOptions(args, SSH_VALUED, true);
  const [, ...rest] = parsed.operands;
  const more = parseOptions(rest, SSH_VALUED, true);
  const options = [...parsed.options, ...more.options];
  // A mistake in the file of settings is printed with its line.
  for (const { name, value } of options)
    (name === "-F" ? readWords : readWithoutDisclosure)(shell, value ? [value] : []);
  const settings = valuesOf(options.flatMap(({ name, value }) => (name === "-o" && value) || []));
  // The files of the remote command are the other machine's, but a credential that it prints is one all the same.
  readCode(shell, [...valuesOf(more.operands), ...settings.filter((setting) => /command/i.test(setting))]);
  for (const setting of settings) if (/^sendenv/i.test(setting)) shell.readVariable("*");
  send(invocation, ["-"], true);
};

const COPY_VALUED =
  setOf(`-i -P -o -F -J -S -l -c -e -f --rsh --exclude --include --filter --exclude-from --port --chmod
  --rsync-path --profile --region --endpoint-url --acl --cache-control --content-type --config`);
const RSYNC_VALUED = new Set([...COPY_VALUED].filter((name) => !/^-[iPoFJSlc]$/.test(name)));

/**
 * Handles `scp`, `rsync` and the clouds' `cp`, where a local source with a remote target is an upload. It returns
 * whether another machine is involved.
 */
export function copyBetweenMachines(invocation: Invocation, args: readonly Word[]): boolean {
  const { shell, name } = invocation;
  const parsed = parseOptions(args, name === "rsync" ? RSYNC_VALUED : COPY_VALUED);
  const isRemote = ({ values }: Word) => values.some((value) => REMOTE_PATH.test(value));
  const listed = parsed.options.filter((option) => /^--(?:files-from|read-batch)/.test(option.name));
  readWithoutDisclosure(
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
  // A file that is fetched may be a credential of the other machine.
  for (const path of files) if (/^[^/]*:(?!\/\/)/.test(path)) shell.read(path.slice(path.indexOf(":") + 1));
  const target = targets.at(-1);
  if (target && !isRemote(target)) {
    writeWords(shell, [target]);
    const syncs = name === "rclone" || invocation.args.some(({ text }) => /^(?:r?sync|--recursive)$/.test(text ?? ""));
    if (syncs || namesContents(sources)) for (const path of target.values) shell.unpackInto(path);
  }
  return args.some(isRemote) || hasOption(parsed, setOf("-e --rsh --daemon"));
}

const remoteCopy: Handler = (invocation) => {
  const { shell, name, args } = invocation;
  const isRemote = copyBetweenMachines(invocation, args);
  shell.recordProgram(name, name === "rsync" && !isRemote);
};

/** Handles an FTP client, whose commands come on standard input, in an argument or from a file. */
const fileTransfer: Handler = (invocation) => {
  const { shell, name, args, input } = invocation;
  shell.recordProgram(name);
  const parsed = parseOptions(args, setOf("-b -f -i -P -o -F -u -e"));
  const commands = [...valuesOf(args), ...(shell.flow.isPiped ? input : [])].join(" ").split(/[;\n]/);
  const put = commands.flatMap(
    (command) => /\b(?:[mr]e?put|put|send|append|mirror) (.*)/.exec(command)?.[1]?.split(/\s+/) ?? [],
  );
  const hidden = commands.some(hasUnknown) ? [UNKNOWN] : [];
  const scripts = valuesOf(valuesGiven(parsed, setOf("-b -f")));
  send(invocation, [...put.map((path) => path.replace(/["']/g, "")), ...scripts, ...hidden], true);
};

const mail: Handler = (invocation) => {
  const { shell, name, args } = invocation;
  shell.recordProgram(name);
  const parsed = parseOptions(args, setOf("-s -a -A -c -b -r -f -i -q -H --attach --subject"));
  const others = valuesOf(parsed.operands).filter((value) => /[./]/.test(value) && !value.includes("@"));
  send(invocation, [...valuesOf(valuesGiven(parsed, setOf("-a -A -i -q -H --attach"))), ...others, "-"], true);
};

/** Handles a DNS look-up. The name that is looked up reaches whoever runs its domain. */
const lookUp: Handler = (invocation) => {
  const { shell, name, args } = invocation;
  shell.recordProgram(name);
  const lists = name === "dig" ? valuesGiven(parseOptions(args, setOf("-f")), setOf("-f")) : [];
  if (valuesOf(args).some(hasUnknown)) shell.read(UNKNOWN);
  send(invocation, [...valuesOf(lists), "-"], true);
};

/** Records an upload of each of these files, and of standard input. */
export function uploadWords(invocation: Invocation, words: readonly Word[]): void {
  send(invocation, valuesOf([...words, literal("-")]), true);
}

export const SENDERS: ReadonlyMap<string, Handler> = new Map([
  ["curl", curl],
  ["wget", wget],
  ["socat", socat],
  ["ssh", ssh],
  ...handlersFor("http https xh xhs", httpie),
  ...handlersFor("nc ncat netcat telnet", netcat),
  ...handlersFor("scp rsync", remoteCopy),
  ...handlersFor("sftp ftp lftp tftp", fileTransfer),
  ...handlersFor("mail mailx sendmail mutt msmtp", mail),
  ...handlersFor("dig nslookup host ping ping6 traceroute whois", lookUp),
]);
