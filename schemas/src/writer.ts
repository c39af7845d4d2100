/** Generates a fast writer for a schema. */

import avro from "avsc";
import { type ByteWriter, refuse } from "./byte-writer.ts";
import { Program } from "./program.ts";
import { kindOf } from "./selection.ts";

const { ArrayType, EnumType, RecordType, UnwrappedUnionType, WrappedUnionType } = avro.types;

const PRIMITIVES: ReadonlySet<string> = new Set(["boolean", "long", "string", "bytes"]);

/** Compiles the writer of one type. The writer throws on a value that does not fit. */
export function compileWriter<Value>(whole: avro.Type): (output: ByteWriter, value: Value) => void {
  const program = new Program();

  /** Returns a statement that writes the expression `from`. */
  function write(type: avro.Type, from: string): string {
    if (PRIMITIVES.has(type.typeName)) return `output.${type.typeName}(${from});`;
    return `${program.declare(`(output, value) => { ${bodyOf(type)} }`)}(output, ${from});`;
  }

  function bodyOf(type: avro.Type): string {
    if (type instanceof RecordType)
      return type.fields.map((field) => write(field.type, `value[${JSON.stringify(field.name)}]`)).join(" ");
    if (type instanceof EnumType) return choose("value", new Map(type.symbols.map((symbol) => [symbol, ""])));
    if (type instanceof WrappedUnionType)
      return choose("value.kind", new Map(type.types.map((branch) => [kindOf(branch), write(branch, "value")])));
    // A list or a nullable field that is left out gets its default, as it does from avsc.
    if (type instanceof ArrayType) {
      const items = `output.long(value.length); for (const item of value) ${write(type.itemsType, "item")}`;
      return `if (value !== undefined && value.length !== 0) { ${items} } output.long(0);`;
    }
    const [first, present] = type instanceof UnwrappedUnionType ? type.types : [];
    if (first?.typeName !== "null" || !present) throw new Error(`there is no writer for Avro's ${type.typeName}`);
    return `if (value === null || value === undefined) return output.long(0); output.long(1); ${write(present, "value")}`;
  }

  return program.evaluate(`(output, value) => { ${write(whole, "value")} }`, { refuse });
}

function choose(chooser: string, branches: ReadonlyMap<string, string>): string {
  const cases = [...branches].map(
    ([name, rest], index) => `case ${JSON.stringify(name)}: output.long(${index}); ${rest}`,
  );
  const what = JSON.stringify(`choice among ${[...branches.keys()].slice(0, 3).join(", ")} and the rest`);
  return `switch (${chooser}) { ${cases.join(" return; ")} return; default: refuse(${what}, ${chooser}); }`;
}
