// It is loaded on demand through this module, as a bundle gives a CommonJS package that is loaded so no named exports.
export { COMPATIBILITY, SchemaRegistry, SchemaType } from "@kafkajs/confluent-schema-registry";
