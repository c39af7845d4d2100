/** As much of JSON Schema as the policy's uses. */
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

/** Where a lone item may stand for a list, there are two. */
export function formsOf(schema: JsonSchema): readonly JsonSchema[] {
  return schema.anyOf ?? [schema];
}

/** The empty schema, for what the language does not have. */
export function schemaBelow(schema: JsonSchema, step: Step): JsonSchema {
  for (const { items, properties = {}, additionalProperties } of formsOf(schema)) {
    const named = Object.hasOwn(properties, step) ? properties[step] : additionalProperties;
    const found = typeof step === "number" ? items : named;
    if (typeof found === "object") return found;
  }
  return {};
}
