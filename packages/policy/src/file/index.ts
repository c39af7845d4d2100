export { quoteAmbiguousText } from "./layout.ts";
export * from "./reading.ts";
