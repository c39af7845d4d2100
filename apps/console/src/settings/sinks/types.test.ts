import { expect, test } from "vitest";
import { isKeyOf } from "../../ui/fields.tsx";
import { readSettings, SETTINGS_OF, SETTINGS_OF_CREDENTIAL, type Setting, TYPES } from "./types.ts";

function filled(settings: readonly Setting[]) {
  const form = new FormData();
  for (const { name, options } of settings) form.set(name, Object.keys(options ?? {}).at(-1) ?? `the ${name}`);
  return form;
}

test.each(Object.keys(TYPES).filter((type) => isKeyOf(TYPES, type)))("all that is asked for %s is sent", (type) => {
  const form = filled(SETTINGS_OF[type]);
  expect(readSettings(form, type)).toEqual({ type, ...Object.fromEntries(form) });
});

test.each(Object.entries(SETTINGS_OF_CREDENTIAL))("a cluster gets only the credential chosen: %s", (_, settings) => {
  const form = filled([...SETTINGS_OF.opensearch, ...settings]);
  expect(readSettings(form, "opensearch")).toEqual({ type: "opensearch", ...Object.fromEntries(form) });
});
