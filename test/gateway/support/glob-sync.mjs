/** A preload. The conformance suite imports `fs.globSync`, which Node 20 lacks and no server scenario calls. */
import fs from "node:fs";
import { register } from "node:module";

const FS = `data:text/javascript,export * from "node:fs"; export const globSync = undefined;`;

export function resolve(specifier, context, next) {
  const isSuite = specifier === "fs" && context.parentURL?.includes("/conformance/dist/");
  return isSuite ? { url: FS, shortCircuit: true } : next(specifier, context);
}

if (!fs.globSync && !import.meta.url.endsWith("?hooks")) register(`${import.meta.url}?hooks`);
