/** Generates a fast reader for a schema, or for a selection of its fields. */

import avro from "avsc";
import type { Cursor } from "./cursor.ts";
import { Program } from "./program.ts";
import { kindOf, partOf } from "./selection.ts";

const { ArrayType, EnumType, RecordType, UnwrappedUnionType, WrappedUnionType } = avro.types;

const PRIMITIVES: Readonly<Record<string, { readonly read: string; readonly skip: string }>> = {
  null: { read: "null", skip: "null" },
  boolean: { read: "cursor.boolean()", skip: "cursor.boolean()" },
  long: { read: "cursor.long()", skip: "cursor.skipLong()" },
  string: { read: "cursor.string()", skip: "cursor.skipBytes()" },
  bytes: { read: "cursor.bytes()", skip: "cursor.skipBytes()" },
};

const EACH_ITEM = "for (let left = cursor.block(); left > 0; left = left - 1 || cursor.block())";

/** Compiles the reader of a selection. It stops after the last field that is selected. */
export function compileReader<Value>(whole: avro.Type, selection: unknown): (cursor: Cursor) => Value {
  if (!(whole instanceof RecordType)) throw new Error("only a record can be selected from");
  const source = new Source();
  const fields = whole.fields.slice(0, whole.fields.findLastIndex(({ name }) => partOf(selection, name)) + 1);
  return source.program.evaluate(`(cursor) => ${source.record(fields, selection)}`);
}

/** Builds the reader's source. Each method returns an expression that moves `cursor`, and declares what that needs. */
class Source {
  readonly program = new Program();

  record(fields: avro.types.RecordType["fields"], wanted: unknown, kind?: string): string {
    const members = kind === undefined ? [] : [`kind: ${JSON.stringify(kind)}`];
    const steps = fields.map(({ name, type }, index) => {
      const part = partOf(wanted, name);
      if (!part) return `${this.#skip(type)};`;
      members.push(`${JSON.stringify(name)}: field${index}`);
      return `const field${index} = ${this.#read(type, part)};`;
    });
    return this.#call(`${steps.join(" ")} return { ${members.join(", ")} };`);
  }

  #read(type: avro.Type, wanted: unknown): string {
    if (type instanceof RecordType) return this.record(type.fields, wanted);
    if (type instanceof EnumType)
      return `${this.program.declare(JSON.stringify(type.symbols))}[cursor.choice(${type.symbols.length})]`;
    if (type instanceof ArrayType)
      return this.#call(
        `const items = []; ${EACH_ITEM} items.push(${this.#read(type.itemsType, wanted)}); return items;`,
      );
    if (type instanceof UnwrappedUnionType) return this.#choose(type.types.map((each) => this.#read(each, wanted)));
    if (type instanceof WrappedUnionType) return this.#choose(type.types.map((each) => this.#tagged(each, wanted)));
    return primitive(type).read;
  }

  #tagged(branch: avro.Type, wanted: unknown): string {
    if (!(branch instanceof RecordType)) throw new Error(`a union of records has a ${branch.typeName}`);
    return this.record(branch.fields, partOf(wanted, kindOf(branch)) ?? {}, kindOf(branch));
  }

  #skip(type: avro.Type): string {
    if (type instanceof RecordType)
      return this.#call(type.fields.map((field) => `${this.#skip(field.type)};`).join(" "));
    if (type instanceof EnumType) return "cursor.skipLong()";
    if (type instanceof ArrayType) return this.#call(`${EACH_ITEM} ${this.#skip(type.itemsType)};`);
    if (type instanceof UnwrappedUnionType || type instanceof WrappedUnionType)
      return this.#choose(type.types.map((each) => this.#skip(each)));
    return primitive(type).skip;
  }

  #choose(branches: readonly string[]): string {
    const cases = branches.map((branch, index) => `case ${index}: return ${branch};`);
    return this.#call(`switch (cursor.choice(${branches.length})) { ${cases.join(" ")} }`);
  }

  #call(body: string): string {
    return `${this.program.declare(`(cursor) => { ${body} }`)}(cursor)`;
  }
}

function primitive({ typeName }: avro.Type) {
  const known = PRIMITIVES[typeName];
  if (!known) throw new Error(`a selection cannot read Avro's ${typeName}`);
  return known;
}
