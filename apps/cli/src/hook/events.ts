/**
 * What the command hook does for each event. It keeps one rule: no call is judged until the server has recorded all that
 * the model was shown. An output that cannot be recorded is withheld, or else is kept and reported before the next call.
 */
import { randomUUID } from "node:crypto";
import { messageOf } from "@headgate/common/errors";
import { canWithhold, unjudgedCall, unrecordedOutput, unrecordedPrompt } from "@headgate/front/hook-failures";
import { type Fields, fieldsOf, parseFields, textOf } from "./json.ts";
import { post, type Reply, type Route, type Server } from "./server.ts";
import { SessionFiles } from "./session-files.ts";
import { followTranscripts, hasTranscript } from "./transcript.ts";
import { hasPlaceholder, SKILL_COMMAND_RAN } from "./transcript-rows.ts";

type Options = Server & { readonly vouch: string; readonly failsOpen: boolean };

/** One run of the hook. `body` is its input as text, and `input` is the same, parsed. */
type Run = {
  readonly body: string;
  readonly input: Fields;
  readonly hook: { readonly event: string; readonly tool: string };
  readonly options: Options;
};

const FAILURES = { call: unjudgedCall, output: unrecordedOutput, prompt: unrecordedPrompt };

/** Handles one hook event, and returns what to print for Claude Code. */
export async function answerHook(route: Route, body: string, options: Options): Promise<Fields> {
  const input = parseFields(body) ?? {};
  const hook = { event: textOf(input.hook_event_name), tool: textOf(input.tool_name) };
  try {
    if (!textOf(input.session_id)) return FAILURES[route]("The hook's input is not JSON that names a session", hook);
    return await { call: judgeCall, output: recordOutput, prompt: recordPrompt }[route]({ body, input, hook, options });
  } catch (error) {
    return FAILURES[route](messageOf(error), hook);
  }
}

async function judgeCall({ body, input, hook, options }: Run): Promise<Fields> {
  const files = new SessionFiles(textOf(input.session_id));
  if (hook.event === "PreSkillShellCommand") files.write("state", SKILL_COMMAND_RAN);
  await followTranscripts(input, files);
  const failure = await reportPending(files, options);
  if (failure?.kind === "refused") return unjudgedCall(textOf(failure.answer.systemMessage), hook);
  const reply = failure ?? (await post(options, "call", hook, body));
  if (reply.kind === "unreachable") return options.failsOpen ? {} : unjudgedCall(reply.cause, hook);
  const id = textOf(input.tool_use_id);
  if (id && !reply.answer.hookSpecificOutput) files.write("allowed", id);
  return reply.answer;
}

/** Reports the outputs that the server lacks. Returns the first reply that is not a success, if there is one. */
async function reportPending(files: SessionFiles, server: Server): Promise<Reply | null> {
  for (const id of files.pendingIds()) {
    const pending = files.readPending(id);
    if (!pending) continue;
    const reply = await post(
      server,
      "output",
      pending.isShown ? { shown: "true" } : { transcript: "followed" },
      pending.body,
    );
    if (reply.kind !== "done") return reply;
    files.markHandled(id);
  }
  return null;
}

async function recordOutput({ body, input, hook, options }: Run): Promise<Fields> {
  const files = new SessionFiles(textOf(input.session_id));
  const id = textOf(input.tool_use_id) || randomUUID();
  const query = { ...hook, ...(hasTranscript(input) && { transcript: "followed" }) };
  const reply = await post(options, "output", query, body);
  const isShownAnyway = !canWithhold(hook) || (reply.kind === "unreachable" && options.failsOpen);
  if (reply.kind !== "done" && isShownAnyway) {
    files.keepPending(id, { body, isShown: true });
    return { systemMessage: "Headgate could not record a tool's output, and will try again before the next call." };
  }
  const answer = reply.kind === "unreachable" ? unrecordedOutput(reply.cause, hook) : reply.answer;
  if (hasPlaceholder(fieldsOf(answer.hookSpecificOutput).updatedToolOutput)) files.write("replaced", id);
  files.markHandled(id);
  return answer;
}

async function recordPrompt({ body, options }: Run): Promise<Fields> {
  const reply = await post(options, "prompt", { vouch: options.vouch }, body);
  return reply.kind === "unreachable" ? unrecordedPrompt(reply.cause) : reply.answer;
}
