// Re-exports the registry client, so that it can be loaded on demand. In a bundle, a CommonJS package that is imported
// dynamically has no named exports.
export { COMPATIBILITY, SchemaRegistry, SchemaType } from "@kafkajs/confluent-schema-registry";
