import { expect, test } from "vitest";
import { validatePolicy } from "../language/validate.ts";
import { parseYamlText } from "./parse.ts";
import { spanOf } from "./positions.ts";

const RULE = "after: anything, destination: {tools: t}";

/** The marks are where the validator's one finding should lead. */
test.for([
  "mode: «monitr»",
  "mode: enforce\n«rulez»: []",
  '{"apps": {"a": {"tools": "t", «"tool"»: "u"}}}',
  "apps:\n  a: {tools: t}\n  «a.tools»: {}",
  "apps:\n  a:\n    tools: [t, «' '»]",
  "rules:\n  - {id: 'a.b:c', source: {apps: «gmial»}, destination: {tools: t}}",
  `rules:\n  - {id: r, ${RULE}}\n  - {«id»: r, ${RULE}}`,
  `rules:\n  - {id: "1", ${RULE}, min_approvals: «9»}\n  - {id: "0", ${RULE}, min_approvals: 1}`,
  `rules:\n  - {id: r, ${RULE}, when: {param: p, matches: «"("»}}`,
  `rules:\n  - {id: r, ${RULE}, when: {param: p, equals: 1, «az»: links}}`,
  "rules:\n  - «after»: anything\n    destination: {tools: t}",
  "apps:\n  a:\n    tools: [t, «'{a,b}'»]",
])("%j", (marked) => {
  const { document } = parseYamlText(marked.replace(/[«»]/g, ""));
  const spans = validatePolicy(document.toJS()).problems.map((problem) => spanOf(problem, document));
  expect(spans).toStrictEqual([[marked.indexOf("«"), marked.indexOf("»") - 1]]);
});
