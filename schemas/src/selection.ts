/** Names the parts of a value that a reader wants, so that the rest of its bytes can be skipped. */
import avro from "avsc";

type Tagged = { readonly kind: string };

/**
 * The parts to read. `true` takes a part whole. A record is selected by field and a union by kind, through any list or
 * null around it.
 */
export type Selection<Value> = true | Within<NonNullable<Value>>;

type Within<Value> = [Value] extends [readonly (infer Item)[]]
  ? Selection<Item>
  : [Value] extends [Tagged]
    ? { readonly [Branch in Value as Branch["kind"]]?: Fields<Omit<Branch, "kind">> }
    : Fields<Value>;

type Fields<Value> = { readonly [Name in keyof Value]?: Selection<Value[Name]> };

/** The type of what a selection reads. Of a union's member that was not selected, only `kind` is left. */
export type Selected<Value, S> = S extends true
  ? Value
  : Value extends null
    ? null
    : Value extends readonly (infer Item)[]
      ? readonly Selected<Item, S>[]
      : Value extends Tagged
        ? Pick<Value, "kind"> & (Value["kind"] extends keyof S ? Picked<Value, S[Value["kind"]]> : unknown)
        : Picked<Value, S>;

type Picked<Value, S> = { readonly [Name in keyof S & keyof Value]: Selected<Value[Name], S[Name]> };

/** The reader's schema for a selection. Avro gives a name one definition, so a record can be selected in one way only. */
export function selectedSchema(whole: avro.Type, selection: unknown): string {
  const defined = new Map<string, unknown>();

  function narrow(type: avro.Type, wanted: unknown): unknown {
    if (type instanceof avro.types.ArrayType) return { type: "array", items: narrow(type.itemsType, wanted) };
    if (type instanceof avro.types.UnwrappedUnionType) return type.types.map((each) => narrow(each, wanted));
    if (type instanceof avro.types.WrappedUnionType)
      return type.types.map((each) => narrow(each, partOf(wanted, kindOf(each)) ?? {}));
    if (!type.name) return type.schema();
    const own = type instanceof avro.types.RecordType ? wanted : true;
    if (defined.has(type.name)) {
      if (defined.get(type.name) !== own) throw new Error(`${type.name} is selected in two ways`);
      return type.name;
    }
    defined.set(type.name, own);
    if (!(type instanceof avro.types.RecordType)) return type.schema();
    const fields = type.fields
      .filter(({ name }) => partOf(wanted, name))
      .map((field) => ({
        name: field.name,
        aliases: field.aliases,
        type: narrow(field.type, partOf(wanted, field.name)),
        default: field.defaultValue(),
      }));
    return { type: "record", name: type.name, aliases: type.aliases, fields };
  }
  return JSON.stringify(narrow(whole, selection));
}

/** The `kind` of a union's branch: its record's name, without the namespace. */
export function kindOf(branch: avro.Type): string {
  return branch.name?.split(".").at(-1) ?? "";
}

/** What a selection wants of one field or branch. */
export function partOf(wanted: unknown, name: string): unknown {
  return wanted === true || Reflect.get(Object(wanted), name);
}
