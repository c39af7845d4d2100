/** Navigates the policy's JSON Schema, which the server publishes. */

/** The part of JSON Schema that the policy's schema uses. */
export type JsonSchema = {
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly default?: unknown;
  readonly enum?: readonly string[];
  readonly anyOf?: readonly JsonSchema[];
  readonly items?: JsonSchema;
  readonly properties?: Readonly<Record<string, JsonSchema>>;
  readonly additionalProperties?: JsonSchema | boolean;
};

export type Step = string | number;

/** Lists the forms that a value may take. There are two where a single item may stand for a list. */
export function formsOf(schema: JsonSchema): readonly JsonSchema[] {
  return schema.anyOf ?? [schema];
}

/** Returns the schema of a field or an item, or the empty schema if the language does not have it. */
export function schemaBelow(schema: JsonSchema, step: Step): JsonSchema {
  for (const { items, properties = {}, additionalProperties } of formsOf(schema)) {
    const named = Object.hasOwn(properties, step) ? properties[step] : additionalProperties;
    const found = typeof step === "number" ? items : named;
    if (typeof found === "object") return found;
  }
  return {};
}
