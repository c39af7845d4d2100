/** The entry point `@headgate/policy/file`, which parses policy files. It also runs in a browser. */

export { quoteAmbiguousText } from "./layout.ts";
export * from "./parse.ts";
export { spanOf } from "./positions.ts";
