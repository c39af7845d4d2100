import { policyJsonSchema } from "@headgate/policy";
import { expect, test } from "vitest";
import { suggestionsAt } from "./suggestions.ts";

const APPS = "apps:\n  crm: {tools: t}\n  mail: {tools: u}\n";
const EXPOSURES = ["internal", "external", "unknown", "public"];

test.for([
  ["mode: |", ["enforce", "monitor"]],
  ['{"mode": "|"}', ["enforce", "monitor"]],
  ["fail_closed: |\nmode: enforce", ["true", "false"]],
  ["rules:\n  - destination:\n      tools: t\n      |\n    id: r", ["apps: ", "exposure: "]],
  ["rules:\n  - destination: {tools: t, |}", ["apps: ", "exposure: "]],
  ["rules:\n  - destination:\n      |: t", ["apps", "tools", "exposure"]],
  ['{"rules": [{"destination": {"|"}}]}', ["apps", "tools", "exposure"]],
  ["rules:\n  - destination:\n      exposure: [public, |]", EXPOSURES],
  ["rules:\n  - destination:\n      exposure:\n        - |", EXPOSURES],
  ["references:\n  - takes:\n      - |", ["param: ", "kind: "]],
  [`${APPS}rules:\n  - source: {apps: [|]}`, ["crm", "mail"]],
  [`rules:\n  - unless:\n      apps: |\n${APPS}`, ["crm", "mail"]],
  [`${APPS}  |`, []],
  ["mode: enforce # |", []],
  ["constructor:\n  |", []],
] as const)("%j", ([text, expected]) => {
  const [before, after] = text.split("|");
  expect(suggestionsAt(before, after, policyJsonSchema).map(({ apply, label }) => apply ?? label)).toStrictEqual(
    expected,
  );
});
