import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test, vi } from "vitest";
import { runStoryFiles } from "../stories/results.ts";
import { readStoryFile } from "../stories/story-file.ts";
import { PACK_TEXTS } from "./built-in.ts";
import { makePolicy } from "./making.ts";

const POLICIES = fileURLToPath(new URL("../../../../policies", import.meta.url));
const NAMES = [...PACK_TEXTS.keys()];
const scratch = mkdtempSync(join(tmpdir(), "headgate-packs-"));
const noted = vi.spyOn(console, "error").mockImplementation(() => {});
afterAll(() => rmSync(scratch, { recursive: true }));

const filesIn = (folder, ending) => readdirSync(join(POLICIES, folder)).filter((name) => name.endsWith(ending));
const storiesIn = (folder) => filesIn(folder, ".test.yaml").map((name) => join(POLICIES, folder, name));
const [packTests, incidents] = [storiesIn("packs"), storiesIn("incidents")];
const failuresIn = ({ stories }) => stories.filter(({ failure }) => failure);

test("every pack in the folder is built in, and has stories", () => {
  const expected = ["base", ...NAMES].flatMap((name) => [`${name}.yaml`, `${name}.test.yaml`]);
  expect(filesIn("packs", ".yaml").sort()).toStrictEqual(expected.sort());
});

test.each([...NAMES.map((name) => [name]), NAMES].map((pack) => ({ pack })))(
  "$pack makes a monitor-mode policy with no warnings",
  async ({ pack }) => {
    const { policy, warnings } = await makePolicy({ domain: ["acme.com"], pack, set: {} }, ".");
    expect([policy.mode, warnings]).toStrictEqual(["monitor", []]);
  },
);

test("all packs together fit a policy's limits, with as many owners as the docs allow", async () => {
  const repositories = (name) => Array.from({ length: 19 }, (_, owner) => `owner-${owner}/${name}`);
  const set = { private_repos: repositories("billing"), public_repos: repositories("site") };
  expect((await makePolicy({ domain: ["acme.com"], pack: NAMES, set }, ".")).warnings).toStrictEqual([]);
});

test("each pack's stories pass", async () => {
  expect(failuresIn(await runStoryFiles(packTests, {}))).toStrictEqual([]);
  expect(noted.mock.calls).toStrictEqual([]);
});

test("each incident's stories pass, with an ordinary task among them", async () => {
  const results = await runStoryFiles(incidents, {});
  expect(failuresIn(results)).toStrictEqual([]);
  const ordinary = results.stories.filter(({ name }) => name.startsWith("Ordinary: "));
  expect([...new Set(ordinary.map(({ file }) => file))]).toStrictEqual(incidents);
  expect(noted.mock.calls).toStrictEqual([]);
});

test("the stories pass under all packs together, and cover every rule", async () => {
  const files = (await Promise.all([...packTests, ...incidents].map(readStoryFile))).filter(({ recipe }) => recipe);
  const set = {};
  for (const { recipe } of files) {
    for (const [name, values] of Object.entries(recipe.set)) set[name] = [...(set[name] ?? []), ...values];
  }
  const policy = join(scratch, "all.yaml");
  writeFileSync(policy, (await makePolicy({ domain: ["example.com"], pack: NAMES, set }, ".")).yaml);
  const results = await runStoryFiles(
    files.map(({ name }) => name),
    { policy },
  );
  expect(failuresIn(results)).toStrictEqual([]);
  expect(results.coverage).toMatchObject([{ rules: { uncovered: [] }, exposure_rules: { uncovered: [] } }]);
  expect(noted.mock.calls).toStrictEqual([]);
});
