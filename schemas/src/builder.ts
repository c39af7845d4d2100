/** Builds an Avro schema and its TypeScript type from one description, so that the two cannot drift apart. */
import { FIELD_ALIASES, RECORD_ALIASES } from "./aliases.ts";

type AvroJson = string | readonly AvroJson[] | { readonly type: AvroJson; readonly [attribute: string]: unknown };

/** An Avro schema whose values have the TypeScript type `Value`. */
export type Schema<Value> = {
  /** Avro defines a named type once and refers to it by name after that; `defined` holds the names so far. */
  readonly toAvro: (defined: Set<string>) => AvroJson;
  /** What a reader fills in when the writer's schema lacked this field. */
  readonly fallback?: { readonly value: unknown };
  /** Never set. It carries the type. */
  readonly sample?: Value;
};

/** The TypeScript type of a schema's values. */
export type Infer<S> = S extends Schema<infer Value> ? Value : never;

type Fields = Readonly<Record<string, Schema<unknown>>>;
type RecordOf<F extends Fields> = { readonly [Name in keyof F]: Infer<F[Name]> };
type NamedSchema<Name extends string, Value> = Schema<Value> & { readonly name: Name };
type Branch = NamedSchema<string, unknown>;
type Tagged<S> = S extends NamedSchema<infer Name, infer Value> ? { readonly kind: Name } & Value : never;

export const string: Schema<string> = { toAvro: () => "string" };
export const long: Schema<number> = { toAvro: () => "long" };
export const boolean: Schema<boolean> = { toAvro: () => "boolean" };
export const bytes: Schema<Buffer> = { toAvro: () => "bytes" };

/** A value or null. A field of this type can be added later, and reads as null in older records. */
export function nullable<Value>(schema: Schema<Value>): Schema<Value | null> {
  return { toAvro: (defined) => ["null", schema.toAvro(defined)], fallback: { value: null } };
}

/** An array. A field of this type can be added later, and reads as empty in older records. */
export function list<Value>(items: Schema<Value>): Schema<readonly Value[]> {
  return { toAvro: (defined) => ({ type: "array", items: items.toAvro(defined) }), fallback: { value: [] } };
}

export function enumeration<const Choice extends string>(name: string, symbols: readonly Choice[]): Schema<Choice> {
  return { toAvro: once(name, () => ({ type: "enum", name, symbols })) };
}

/** A named record. `doc` goes into the published schema. */
export function record<const Name extends string, F extends Fields>(
  name: Name,
  doc: string,
  fields: F,
): NamedSchema<Name, RecordOf<F>> {
  const toAvro = once(name, (defined) => ({
    type: "record",
    name,
    namespace: "headgate",
    ...aliased(RECORD_ALIASES[name]),
    doc,
    fields: Object.entries(fields).map(([field, schema]) => ({
      name: field,
      ...aliased(FIELD_ALIASES[name]?.[field]),
      type: schema.toAvro(defined),
      ...(schema.fallback && { default: schema.fallback.value }),
    })),
  }));
  return { name, toAvro };
}

/** A plain Avro union of two or more records. In memory each value names its record in `kind`. */
export function oneOf<Branches extends readonly [Branch, Branch, ...Branch[]]>(
  ...branches: Branches
): Schema<Tagged<Branches[number]>> {
  return { toAvro: (defined) => branches.map((branch) => branch.toAvro(defined)) };
}

function aliased(formerName: string | undefined): { aliases?: string[] } {
  return formerName === undefined ? {} : { aliases: [formerName] };
}

function once(name: string, define: Schema<unknown>["toAvro"]): Schema<unknown>["toAvro"] {
  return (defined) => (defined.has(name) ? name : define(defined.add(name)));
}
