import { expect, test } from "vitest";
import { activeDescendants, buildRunTrees } from "./delegation.ts";

const run = (runId, parentRunId = null, status = "ACTIVE") => ({ runId, parentRunId, status });
const outline = ({ id, run, children }) => [run ? id : `(${id})`, ...children.map(outline)];

const newestFirst = [
  run("grandchild", "first"),
  run("stray", "earlier"),
  run("other"),
  run("second", "root", "FAILED"),
  run("first", "root"),
  run("root"),
];

test("the tree with the latest run comes first, and a parent on a later page is stood in for", () => {
  expect(buildRunTrees(newestFirst).map(outline)).toStrictEqual([
    ["root", ["first", ["grandchild"]], ["second"]],
    ["(earlier)", ["stray"]],
    ["other"],
  ]);
});

test.each([
  ["root", ["first", "grandchild"]],
  ["earlier", ["stray"]],
  ["other", []],
  [null, ["grandchild", "stray", "other", "first", "root"]],
])("the active runs below %s are %j", (id, ids) => {
  expect(activeDescendants(newestFirst, id).map(({ runId }) => runId)).toStrictEqual(ids);
});
