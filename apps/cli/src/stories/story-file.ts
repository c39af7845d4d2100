/** Reads a file of stories, with errors that give the line. */

import { dirname, resolve } from "node:path";
import { Failure } from "@headgate/common/errors";
import { isRecord } from "@headgate/common/json";
import { parseYaml } from "@headgate/policy/file";
import { type Document, isPair, isScalar, type LineCounter, visit } from "yaml";
import { z } from "zod";
import { type Recipe, recipeSchema } from "../packs/making.ts";
import { displayName, readSmallFile } from "../policy-file.ts";
import { plainErrorMessage } from "../schema-errors.ts";
import { positionsIn } from "./positions.ts";
import { fields, STEP_SCHEMAS, type Step, type Story, TEXT_FIELDS } from "./steps.ts";

const LISTED_MAX = 20;
/** Each use of an anchor counts for what it holds, so that a few lines cannot expand to millions. */
const ALIASES_MAX = 10_000;
const STORIES = "must give each story's name, and under it a list of steps";

const fileSchema = fields({
  policy: z.string().min(1, "must not be empty").optional(),
  init: recipeSchema.optional(),
  stories: z.custom<Record<string, unknown>>(isRecord, STORIES),
}).refine(({ policy, init }) => !(policy && init), { path: ["init"], error: "give this or policy, not both" });

type Path = readonly PropertyKey[];

export type StoryFile = {
  readonly name: string;
  /** The path is absolute. */
  readonly policyPath: string | undefined;
  readonly recipe: Recipe | undefined;
  readonly stories: readonly Story[];
};

export async function readStoryFile(path: string): Promise<StoryFile> {
  const { policy, recipe, stories, errors } = await readSmallFile(path, parseStories);
  if (errors.length > 0) {
    const more = errors.length > LISTED_MAX ? [`and ${errors.length - LISTED_MAX} more`] : [];
    throw new Failure(`${displayName(path)}: invalid stories`, [...errors.slice(0, LISTED_MAX), ...more]);
  }
  return { name: displayName(path), policyPath: policy && resolve(dirname(path), policy), recipe, stories };
}

function parseStories(bytes: Uint8Array) {
  const { document, lineCounter } = parseYaml(bytes);
  const positionOf = positionsIn(document, lineCounter);
  const problems: { path: Path; message: string }[] = [];

  function refuse(path: Path, message: string): undefined {
    problems.push({ path, message });
  }

  function check<Value>(shape: z.ZodType<Value>, value: unknown, at: Path): Value | undefined {
    const { data, error } = shape.safeParse(value, { error: plainErrorMessage });
    for (const issue of error?.issues ?? []) {
      const path = [...at, ...issue.path];
      if (issue.code !== "unrecognized_keys") refuse(path, `${issue.path.join(".") || "the file"}: ${issue.message}`);
      else for (const key of issue.keys) refuse([...path, key], `unknown field '${key}' (${issue.message})`);
    }
    return data;
  }

  function stepOf(written: unknown, at: Path): Step | undefined {
    if (written === "clear" || written === "wait") return refuse(at, "write it as in 'clear: main' or 'wait: 2h'");
    // `- call:crm_get` is one string to YAML, and would pass as a tool that no app matches.
    if (typeof written === "string" && /[\s:]/.test(written)) {
      return refuse(at, "a tool's name alone has no space or colon in it. Write 'call: NAME', with the space");
    }
    const value = typeof written === "string" ? { call: written } : written;
    const shape = Object.entries(STEP_SCHEMAS).find(([kind]) => isRecord(value) && kind in value)?.[1];
    if (!shape) return refuse(at, "a step needs call, prompt, wait or clear. Only its first field has a dash");
    const step = check<z.output<typeof shape>>(shape, value, at);
    return step && { ...step, line: positionOf(at).line };
  }

  function storyOf(name: string, written: unknown): Story | undefined {
    const at = ["stories", name];
    if (!Array.isArray(written)) return refuse(at, "a story must be a list of steps");
    const steps = written.flatMap((step, index) => stepOf(step, [...at, index]) ?? []);
    if (steps.length < written.length) return undefined;
    if (!steps.some((step) => "call" in step && (step.expect || step.masked !== undefined)))
      refuse(at, `the story '${name}' expects nothing`);
    const sessions = new Set<string>();
    for (const [index, step] of steps.entries()) {
      if ("call" in step) sessions.add(step.session);
      if ("clear" in step && !sessions.has(step.clear)) {
        refuse([...at, index], `clear: no earlier call is in the session '${step.clear}'`);
      }
    }
    return { name, line: positionOf(at).line, steps };
  }

  fixAmbiguousScalars(document, lineCounter);
  const root: unknown = document.toJS({ maxAliasCount: ALIASES_MAX });
  if (isRecord(root) && !("stories" in root) && ("rules" in root || "apps" in root)) {
    throw new Error("this is a policy, not a file of stories. Name a policy with --policy");
  }
  const file = check(fileSchema, root, []);
  const written = Object.entries(file?.stories ?? {});
  if (file && written.length === 0) refuse(["stories"], "stories: there are none");
  const stories = written.flatMap(([name, steps]) => storyOf(name, steps) ?? []).sort((a, b) => a.line - b.line);
  const errors = problems
    .map(({ path, message }) => ({ ...positionOf(path), message }))
    .sort((a, b) => a.line - b.line || a.col - b.col)
    .map(({ line, col, message }) => `line ${line}, column ${col}: ${message}`);
  return { policy: file?.policy, recipe: file?.init, stories, errors };
}

function fixAmbiguousScalars(document: Document, lineCounter: LineCounter): void {
  visit(document, {
    Scalar(_key, scalar, path) {
      // An unquoted `#`, as in `channel: #general`, starts a comment.
      if (scalar.source === "" && scalar.value === null && /^\S/.test(scalar.comment ?? "")) {
        const { line } = lineCounter.linePos(scalar.range?.[0] ?? 0);
        throw new Error(`line ${line}: # starts a comment: put the value in quotes`);
      }
      const [_stories, _story, field] = path.filter(isPair).map(({ key }) => isScalar(key) && key.value);
      if (["number", "boolean"].includes(typeof scalar.value) && TEXT_FIELDS.includes(field))
        scalar.value = scalar.source;
    },
  });
}
