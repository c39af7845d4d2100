import fc from "fast-check";

/** Past this, avsc's zigzag arithmetic rounds. */
const LONG_MAX = 2 ** 52 - 1;

const PRIMITIVES = {
  null: fc.constant(null),
  boolean: fc.boolean(),
  long: fc.oneof(fc.integer({ min: -70, max: 70 }), fc.integer(), fc.integer({ min: -LONG_MAX, max: LONG_MAX })),
  string: fc.oneof(fc.string({ maxLength: 50, size: "max" }), fc.string({ unit: "binary" })),
  bytes: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
};

/** Any value of an Avro type, as avsc spells it. */
export function valuesOf(type) {
  switch (type.typeName) {
    case "record":
      return fc.record(Object.fromEntries(type.fields.map((field) => [field.name, valuesOf(field.type)])));
    case "enum":
      return fc.constantFrom(...type.symbols);
    case "array":
      return fc.array(valuesOf(type.itemsType), { maxLength: 2 });
    case "union:unwrapped":
      return fc.oneof(...type.types.map(valuesOf));
    case "union:wrapped":
      return fc.oneof(...type.types.map((branch) => valuesOf(branch).map((value) => ({ [branch.name]: value }))));
    default:
      return PRIMITIVES[type.typeName];
  }
}
