/**
 * Refuses a field that looks like a misspelling of one that the request lacks. Unknown fields are ignored, so a
 * misspelt optional field would otherwise silently count as absent, and a call would be judged with no session or no
 * arguments.
 */

import { isRecord } from "@headgate/common/json";
import { distance } from "fastest-levenshtein";
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { limits } from "../limits.ts";
import { type Problem, unprocessable } from "../refusal.ts";

/** Names for the same thing. Each may be written for any other of its line that a route has. */
const SYNONYMS = [
  "tool_params tool_input expected_params arguments argument args params param parameters input inputs kwargs " +
    "tool_args tool_arguments tool_parameters tool_inputs tool_kwargs tool_payload tool_data payload data body " +
    "function function_call function_args function_arguments function_params function_parameters function_input " +
    "func_args fn_args call_args call_arguments action_input action_args action_params input_data input_args " +
    "input_params arguments_json args_json",
  "tool_output tool_response tool_result output result response content payload data body",
  "session_id session session_key conversation_id conversation thread_id thread chat_id",
  "agent_key agent_id agent agent_name",
  "tool_name tool expected_tool",
  "route route_name server server_name mcp_server upstream",
  "resource expected_resource",
  "user_role role",
  "approval_grant grant",
  "approval_request_id approval_id",
  "tenant_id tenant",
  "tools allowed_tools",
  "role_permissions roles role permissions",
  "status state enabled disabled active",
  "ttl_seconds ttl expires_in",
  "timeout_seconds timeout",
  "scope_constraints constraints",
  "clearance_max clearance max_clearance",
  "if_version version expected_version if_match",
].map((line) => line.split(" ").map(normalised));

/** These fields may come in a header instead. */
const HEADER_OF_FIELD = new Map([
  ["agent_key", "x-agent-key"],
  ["user_role", "x-user-role"],
]);

/** A longer key resembles no field. */
const KEY_CHARS_MAX = 40;

type Field = {
  readonly name: string;
  readonly normalised: string;
  readonly synonyms: readonly string[];
  /** The fields of the object, or of each object in the list, that this field contains. */
  readonly inner: Fields | null;
};
type Fields = ReadonlyMap<string, Field>;

/** Checks the body and the query of each route that is added after this, before its schema does. */
export function refuseMisspellings(app: FastifyInstance): void {
  app.addHook("onRoute", (route) => {
    const [bodyFields, queryFields] = [fieldsOf(route.schema?.body), fieldsOf(route.schema?.querystring)];
    if (!bodyFields && !queryFields) return;
    const verbatimField = route.config?.verbatim;
    const earlierHooks = [route.preValidation ?? []].flat();
    route.preValidation = [
      ...earlierHooks,
      ({ body, query, verbatim, headers }, _reply, done) => {
        // A member that is kept as text is null in the parsed body, whatever it contains.
        const keptAsText = /^(null|""|\[\s*\]|\{\s*\})$/.test(verbatim ?? "null") ? undefined : verbatimField;
        const isFilled = (name: string) => name === keptAsText || Boolean(headers[HEADER_OF_FIELD.get(name) ?? ""]);
        const problem =
          findMisspelling(queryFields, query, "query") ?? findMisspelling(bodyFields, body, "body", isFilled);
        done(problem ? unprocessable(problem) : undefined);
      },
    ];
  });
}

/** The fields that a schema names. It gives null if it names none, as with a policy, which has checks of its own. */
function fieldsOf(schema: unknown): Fields | null {
  if (schema instanceof z.ZodPipe) return fieldsOf(schema.in);
  if (schema instanceof z.ZodArray) return fieldsOf(schema.element);
  const isWrapper = [z.ZodOptional, z.ZodNullable, z.ZodDefault, z.ZodPrefault].some((kind) => schema instanceof kind);
  if (isWrapper && schema instanceof z.ZodType && "innerType" in schema.def) return fieldsOf(schema.def.innerType);
  if (!(schema instanceof z.ZodObject)) return null;
  return new Map(
    Object.entries(schema.shape).map(([name, member]) => {
      const synonyms = SYNONYMS.find((names) => names.includes(normalised(name))) ?? [];
      return [name, { name, normalised: normalised(name), synonyms, inner: fieldsOf(member) }];
    }),
  );
}

/** Finds the first misspelt field. `isFilled` says which top-level fields have a value that `input` does not show. */
function findMisspelling(
  fields: Fields | null,
  input: unknown,
  part: string,
  isFilled?: (name: string) => boolean,
): Problem | null {
  let unknownKeys = 0;

  function search(known: Fields, value: unknown, loc: readonly PropertyKey[]): Problem | null {
    if (!isRecord(value)) return null;
    for (const key of Object.keys(value)) {
      const field = known.get(key);
      if (field) {
        const problem = field.inner && searchInside(field.inner, value[key], [...loc, key]);
        if (problem) return problem;
        continue;
      }
      unknownKeys += 1;
      if (unknownKeys > limits.unknownFieldsMax)
        return { loc: [part], msg: `has more than ${limits.unknownFieldsMax} unknown fields`, type: "too_big" };
      const meant = fieldsLike(known, key);
      if (!meant[0] || value[key] === null) continue;
      // If its value is empty, the key is harmless as long as the real field is present. If that is absent it is not:
      // `tool: []` may have been meant as `tools: []`.
      const isGiven = ({ name }: Field): boolean =>
        (value === input && isFilled?.(name)) || (isEmpty(value[key]) ? name in value : !isEmpty(value[name]));
      if (!meant.some(isGiven))
        return { loc: [...loc, key], msg: `unknown field; did you mean '${meant[0].name}'?`, type: "misspelt_field" };
    }
    return null;
  }

  function searchInside(known: Fields, value: unknown, loc: readonly PropertyKey[]): Problem | null {
    if (!Array.isArray(value)) return search(known, value, loc);
    for (const [index, item] of value.entries()) {
      const problem = search(known, item, [...loc, index]);
      if (problem) return problem;
    }
    return null;
  }

  return fields && search(fields, input, [part]);
}

/** The fields that a key may stand for: the same letters, or else a synonym, or else a typo. */
function fieldsLike(known: Fields, key: string): Field[] {
  if (key.length > KEY_CHARS_MAX) return [];
  const [written, fields] = [normalised(key), [...known.values()]];
  const tests = [
    (field: Field) => field.normalised === written,
    (field: Field) => field.synonyms.includes(written),
    (field: Field) => isTypo(written, field.normalised),
  ];
  const test = tests.find((each) => fields.some(each));
  return test ? fields.filter(test) : [];
}

/** Short names are often one letter away from another word, as `season` is from `reason`, so they get less leeway. */
function isTypo(written: string, name: string): boolean {
  const edits = distance(written, name);
  if (edits > 2) return false;
  const startsAlike = written[0] === name[0];
  if (edits === 1) return startsAlike || name.length >= 8;
  const hasSameLetters = [...written].sort().join() === [...name].sort().join();
  return hasSameLetters || (startsAlike && name.length >= 9);
}

function normalised(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

function isEmpty(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return value === undefined || value === null || value === "";
  for (const _ in value) return false;
  return true;
}
