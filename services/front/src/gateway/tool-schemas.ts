import type { Json, JsonObject, Signature } from "@headgate/engine";
import type { Tool } from "@modelcontextprotocol/server";

/** A client checks values against these schemas, so where a token stands they must say so. */
export function withReferences(tool: Tool, { takes, issues }: Signature): object {
  if (takes.length + issues.length === 0) return tool;
  const { inputSchema, outputSchema, ...rest }: JsonObject = JSON.parse(JSON.stringify(tool));
  const input = takes.reduce(
    (schema, { param, kind }) => withToken(schema, param.split("."), kind) ?? schema,
    inputSchema,
  );
  // One that cannot be followed to the field is left out, as it might refuse the token.
  const output = issues.reduce((schema, { field, kind }) => withToken(schema, field.split("."), kind), outputSchema);
  return { ...rest, inputSchema: input, outputSchema: output };
}

function withToken(schema: Json | undefined, steps: readonly string[], kind: string): Json | undefined {
  if (!isObject(schema)) return undefined;
  const [step, ...rest] = steps;
  if (isObject(schema.items)) {
    const items = withToken(schema.items, step === "*" ? rest : steps, kind);
    return items && { ...schema, items };
  }
  if (step === undefined) {
    const allowsNull = [schema.type, schema.anyOf]
      .flat()
      .some((type) => type === "null" || (isObject(type) && type.type === "null"));
    const description =
      `${schema.description ?? ""} A ${kind} reference (ref1_...), exactly as a result gave it.`.trim();
    return schema.anyOf && JSON.stringify(schema.anyOf).includes('"array"')
      ? undefined
      : { type: allowsNull ? ["string", "null"] : "string", description };
  }
  const { properties } = schema;
  const inner =
    isObject(properties) && Object.hasOwn(properties, step) ? withToken(properties[step], rest, kind) : undefined;
  return isObject(properties) && inner ? { ...schema, properties: { ...properties, [step]: inner } } : undefined;
}

function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
