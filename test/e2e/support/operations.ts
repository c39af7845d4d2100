import { Validator } from "@seriousme/openapi-schema-validator";

/** Every operation of an OpenAPI document, with its references written out. */
export function operationsOf(document) {
  const { paths } = new Validator().resolveRefs({ specification: structuredClone(document) });
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([verb, operation]) => ({
      ...operation,
      method: verb.toUpperCase(),
      path,
      name: `${verb.toUpperCase()} ${path}`,
      pattern: new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}(\\?|$)`),
    })),
  );
}
