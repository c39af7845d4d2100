/** Compiles schemas with avsc, which reads the values that an older schema wrote. */

import avro from "avsc";

declare module "avsc" {
  interface Resolver {
    _read(tap: unknown): Branch;
  }
}

type Branch = { constructor: { type: avro.Type }; unwrap(): { kind?: string } };

const NAMESPACE_LENGTH = "headgate.".length;

/** Reads and writes a union of records as values that name their record in `kind`, which is not on the wire. */
class TaggedUnion extends avro.types.LogicalType {
  readonly #branchNames = new Map(branchNames(this.underlyingType).map((name) => [name.slice(NAMESPACE_LENGTH), name]));
  readonly #kinds = new Map([...this.#branchNames].map(([kind, name]) => [name, kind]));

  override _toValue(value: { kind: string }): object {
    return { [this.#branchNames.get(value.kind) ?? value.kind]: value };
  }

  override _fromValue(branch: Branch): object {
    const value = branch.unwrap();
    value.kind = this.#kinds.get(branch.constructor.type.name ?? "");
    return value;
  }

  // avsc's own hook for logical types, `_resolve`, skips schema resolution inside the value.
  _update(resolver: { _read(tap: unknown): object }, writer: avro.Type): void {
    const inner = this.underlyingType.createResolver(writer);
    resolver._read = (tap) => this._fromValue(inner._read(tap));
  }
}

function branchNames(union: avro.Type): string[] {
  return union instanceof avro.types.WrappedUnionType ? union.types.map((type) => type.name ?? "") : [];
}

/** Caches a compiler's results. Compiling a schema takes tens of milliseconds, and several topics share one. */
function once(compile: (schemaText: string) => avro.Type): (schemaText: string) => avro.Type {
  const compiled = new Map<string, avro.Type>();
  return (schemaText) => {
    const type = compiled.get(schemaText) ?? compile(schemaText);
    compiled.set(schemaText, type);
    return type;
  };
}

/** The type that reads values into the form that the code uses, with `kind` on the members of a union. */
export const readerType = once((schemaText) => {
  const tagged = new Set<unknown>();
  return avro.Type.forSchema(JSON.parse(schemaText), {
    typeHook(schema, options) {
      if (!Array.isArray(schema) || schema[0] === "null" || tagged.has(schema)) return undefined;
      tagged.add(schema);
      return new TaggedUnion(schema, options);
    },
  });
});

/** The plain type of a schema, as a writer had it. */
export const writerType = once((schemaText) => avro.Type.forSchema(JSON.parse(schemaText)));

const RABIN_EMPTY = 0xc15d213aa4d7a795n;
const RABIN_TABLE = Array.from({ length: 256 }, (_, byte) => {
  let entry = BigInt(byte);
  for (let bit = 0; bit < 8; bit++) entry = (entry >> 1n) ^ (entry & 1n ? RABIN_EMPTY : 0n);
  return entry;
});

/** CRC-64-AVRO of the schema's canonical form, which single-object encoding asks for and avsc lacks. */
export function fingerprint(type: avro.Type): bigint {
  let crc = RABIN_EMPTY;
  for (const byte of Buffer.from(JSON.stringify(type.schema()))) {
    crc = (crc >> 8n) ^ (RABIN_TABLE[Number(crc & 0xffn) ^ byte] ?? 0n);
  }
  return crc;
}
