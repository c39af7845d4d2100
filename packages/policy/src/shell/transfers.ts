/** Recognises the subcommands with which the clients of services, such as `aws` and `gh`, upload files. */
import { type Invocation, lineOf, parseOptions, valuesGiven, valuesOf } from "./options.ts";
import { setOf, type Word } from "./results.ts";
import { copyBetweenMachines, uploadWords } from "./senders.ts";
import { literal } from "./words.ts";

/** For each program, its subcommands that take sources and a target. */
const COPYING: ReadonlyMap<string, RegExp> = new Map([
  ["aws", /(?:^| )s3 (?:cp|mv|sync)$/],
  ["gcloud", /(?:^| )storage (?:cp|mv|rsync)$/],
  ["gsutil", /(?:^| )(?:cp|mv|rsync)$/],
  ["rclone", /(?:^| )(?:(?:copy|move)(?:to)?|(?:bi)?sync)$/],
  ["s3cmd", /(?:^| )(?:put|sync)$/],
  ["azcopy", /(?:^| )(?:copy|cp|sync)$/],
]);
const GLOBAL_VALUED = setOf("--profile --region --endpoint-url --output --project --account --configuration --config");
/** How far among the operands a subcommand is looked for, since an unknown option leaves its value there. */
const SUBCOMMAND_WORDS_MAX = 16;

/** Handles the command if all that it does is to move files, and returns whether it did. */
export function readTransfer(invocation: Invocation): boolean {
  const { name, args } = invocation;
  const operands = parseOptions(args, GLOBAL_VALUED).operands.slice(0, SUBCOMMAND_WORDS_MAX);
  const verb = operands.find((_, at) => COPYING.get(name)?.test(lineOf(operands.slice(Math.max(0, at - 1), at + 1))));
  const line = `${name} ${lineOf(args)}`;
  if (verb) copyBetweenMachines(invocation, args.slice(args.indexOf(verb) + 1));
  else if (/^gh gist (?:create|new|edit)\b/.test(line)) {
    const valued = setOf("-d -f -a --desc --filename --add");
    const parsed = parseOptions(args.slice(args[1]?.text === "edit" ? 3 : 2), valued);
    uploadWords(invocation, [...parsed.operands, ...valuesGiven(parsed, setOf("-a --add"))]);
  } else if (/^(?:openssl s_client|rclone(?: \S+)* rcat)\b/.test(line)) uploadWords(invocation, []);
  else return false;
  return true;
}

/** Records an upload of the files that go along with a request to a service. */
export function recordAttachments(invocation: Invocation): void {
  const files = attachmentsOf(invocation);
  if (files.length > 0) uploadWords(invocation, files);
}

const RELEASE_VALUED = setOf(
  "-R -t -n -F --repo --title --notes --notes-file --notes-start-tag --target --discussion-category",
);

function attachmentsOf({ name, args }: Invocation): Word[] {
  const has = (verb: RegExp) => args.some(({ text }) => verb.test(text ?? ""));
  const given = (options: string) => valuesGiven(parseOptions(args, setOf(options)), setOf(options));
  if (name === "aws" && has(/^(?:put-object|upload-part)$/)) return given("--body");
  if (name === "az" && has(/^storage$/) && has(/^upload(?:-batch)?$/)) return given("-f -s --file --source");
  if (name !== "gh") return [];
  const { operands } = parseOptions(args, RELEASE_VALUED);
  // A label may follow an asset's name.
  if (/^release (?:upload|create|new)$/.test(lineOf(operands.slice(0, 2))))
    return valuesOf(operands.slice(3)).map((asset) => literal(asset.replace(/(?<=.)#.*/s, "")));
  if (operands[0]?.text !== "api") return [];
  // The text of a comment or a query is the agent's own work, as it is with `gh pr create --body-file`.
  const fields = valuesOf(given("-F --field")).flatMap(
    (field) => /^(?!(?:body|query|[\w[\]]*\[body\])=)[^=]*=@(.*)/s.exec(field)?.[1] ?? [],
  );
  const storesFiles = valuesOf(operands).some((path) => /(?:^|\/)(?:gists|contents|blobs|assets)\b/.test(path));
  return [...fields.map(literal), ...(storesFiles ? given("--input") : [])];
}
