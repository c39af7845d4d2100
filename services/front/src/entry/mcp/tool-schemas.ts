/** Rewrites a tool's JSON schemas, so that reference tokens and masking placeholders pass the client's validation. */

import { isRecord } from "@headgate/common/json";
import { foldName, type Json, type JsonObject, type ToolReferences } from "@headgate/policy";
import type { Tool } from "@modelcontextprotocol/server";

const BRANCHES = ["anyOf", "oneOf", "allOf"];
/**
 * The most schema nodes that are visited for one path. Definitions may refer to themselves, and to each other many
 * times over.
 */
const VISITS_MAX = 500;

type Search = { readonly root: Json; readonly kind: string; visitsLeft: number };

/** Returns the tool with schemas that accept a reference token wherever the policy puts one. */
export function withReferences(tool: Tool, { takes, issues }: ToolReferences): object {
  if (takes.length + issues.length === 0) return tool;
  const { inputSchema = {}, outputSchema, ...rest }: JsonObject = JSON.parse(JSON.stringify(tool));
  const [params, fields] = [
    new Map(takes.map(({ param, kind }) => [param, kind])),
    new Map(issues.map(({ field, kind }) => [field, kind])),
  ];
  return {
    ...rest,
    inputSchema: withTokens(inputSchema, params),
    outputSchema: outputSchema && loosen(withTokens(outputSchema, fields)),
  };
}

/** Returns the tool with an output schema that accepts a placeholder for any text or number of a masked result. */
export function withPlaceholders(tool: object): JsonObject {
  const { outputSchema, ...rest }: JsonObject = JSON.parse(JSON.stringify(tool));
  return outputSchema ? { ...rest, outputSchema: loosen(outputSchema) } : rest;
}

function withTokens(root: Json, kinds: ReadonlyMap<string, string>): Json {
  return [...kinds].reduce(
    (schema, [path, kind]) => withToken(schema, path.split("."), { root, kind, visitsLeft: VISITS_MAX }),
    root,
  );
}

function withToken(schema: Json, steps: readonly string[], search: Search): Json {
  if (!isRecord(schema) || schema.type === "null" || search.visitsLeft-- <= 0) return schema;
  const { $ref, ...beside } = schema;
  const target = definitionAt($ref, search.root);
  // The definition is copied, because other fields may share it.
  if (target) return withToken({ ...target, ...beside }, steps, search);

  const [step, ...rest] = steps;
  const hasBranches = BRANCHES.some((key) => Array.isArray(schema[key]));
  if (step === undefined && !hasBranches && !isRecord(schema.items)) {
    const note = `A ${search.kind} reference (ref1_...), exactly as a result gave it.`;
    const description = typeof schema.description === "string" ? `${schema.description} ${note}` : note;
    return { type: [schema.type].flat().includes("null") ? ["string", "null"] : "string", description };
  }
  const members = Object.entries(schema).map(([key, inner]): [string, Json] => {
    if (BRANCHES.includes(key) && Array.isArray(inner)) {
      // Branches that differed only in the id's type now all fit.
      return [key === "oneOf" ? "anyOf" : key, inner.map((each) => withToken(each, steps, search))];
    }
    if (key === "items") return [key, withToken(inner, step === "*" ? rest : steps, search)];
    if (key === "additionalProperties" && step === "*") return [key, withToken(inner, rest, search)];
    if (key !== "properties") return [key, inner];
    const isNamed = (name: string): boolean =>
      step === "*" || (step !== undefined && foldName(name) === foldName(step));
    return [key, mapMembers(inner, (each, name) => (isNamed(name) ? withToken(each, rest, search) : each))];
  });
  return Object.fromEntries(members);
}

function definitionAt(pointer: Json | undefined, root: Json): JsonObject | undefined {
  if (typeof pointer !== "string" || !pointer.startsWith("#/")) return undefined;
  let found: Json | undefined = root;
  for (const key of pointer.split("/").slice(1)) found = isRecord(found) ? found[key] : undefined;
  return isRecord(found) ? found : undefined;
}

/**
 * Keeps only a schema's structure, without its constraints. An id may recur in any text or number of a result, and a
 * token then replaces it there too.
 */
function loosen(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(loosen);
  if (!isRecord(schema)) return schema;
  const members = Object.entries(schema).flatMap(([key, inner]): [string, Json][] => {
    switch (key) {
      case "type": {
        const types = [inner].flat();
        const isNumeric = types.includes("number") || types.includes("integer");
        return [[key, isNumeric ? [...new Set([...types, "string"])] : inner]];
      }
      case "properties":
      case "$defs":
      case "definitions":
        return [[key, mapMembers(inner, loosen)]];
      case "oneOf":
        return [["anyOf", loosen(inner)]];
      case "anyOf":
      case "allOf":
      case "items":
      case "prefixItems":
        return [[key, loosen(inner)]];
      default:
        return /^(\$.*|title|description|required)$/.test(key) ? [[key, inner]] : [];
    }
  });
  return Object.fromEntries(members);
}

function mapMembers(value: Json, map: (member: Json, name: string) => Json): Json {
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([name, member]) => [name, map(member, name)]))
    : value;
}
