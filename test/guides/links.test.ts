/** Checks that the manual's relative links, their anchors, and the source paths that it names all exist. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT } from "../../scripts/output.ts";

const PAGES = [
  ...["README.md", "CONTRIBUTING.md", "CHANGELOG.md"],
  ...readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

const FENCED_CODE = /^ *```.*?^ *```/gms;
const SOURCE_PATH = /(?<=^|\s)(?:packages|services|apps|schemas|bench|test)\/[^\s:#]*/g;

const readProse = (file: string) => readFileSync(file, "utf8").replace(FENCED_CODE, "");

/** The anchors that GitHub gives to the headings. A repeated heading gets a number. */
function anchorsIn(prose: string): string[] {
  const slugs = [...prose.matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .replace(/\]\(.*?\)/g, "")
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats === 0 ? slug : `${slug}-${repeats}`;
  });
}

function findBrokenLinks(file: string, prose: string): string[] {
  const links = [...prose.replace(/`[^`\n]*`/g, "").matchAll(/\]\(([^)\s]+)\)/g)].map(([, link]) => link);
  return links.filter((link) => {
    if (/^[a-z]+:/.test(link)) return false;
    const [path, anchor] = link.split("#");
    const target = path ? resolve(dirname(file), path) : file;
    if (!existsSync(target)) return true;
    return anchor !== undefined && target.endsWith(".md") && !anchorsIn(readProse(target)).includes(anchor);
  });
}

/** For a path with a wildcard or a list in braces, only the folder before that part is checked. */
function findMissingPaths(prose: string): string[] {
  const paths = [...prose.matchAll(/`([^`\n]+)`/g)].flatMap(([, code]) => code.match(SOURCE_PATH) ?? []);
  return paths.filter((path) => !existsSync(join(ROOT, path.replace(/[^/]*[*{].*/, ""))));
}

test("finds what is broken, and nothing else", () => {
  const prose = `[a](docs/cli.md#policy-files) [b](docs/cli.md#gone) [c](gone.md) [d](#gone) [e](https://acme.example/)
    \`test/guides/*.ts\` \`test/gone/*.ts\` \`npx tsx bench/gone.ts --fast\` \`src/test/other.ts\``;
  expect(findBrokenLinks(join(ROOT, "README.md"), prose)).toStrictEqual(["docs/cli.md#gone", "gone.md", "#gone"]);
  expect(findMissingPaths(prose)).toStrictEqual(["test/gone/*.ts", "bench/gone.ts"]);
});

describe.each(PAGES)("%s", (page) => {
  const file = join(ROOT, page);
  test("has no broken link", () => expect(findBrokenLinks(file, readProse(file))).toStrictEqual([]));
  test("names no missing source path", () => expect(findMissingPaths(readProse(file))).toStrictEqual([]));
});
