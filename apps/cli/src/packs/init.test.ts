import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "@commander-js/extra-typings";
import { afterAll, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { addInit } from "../commands/init.ts";
import { runStoryFiles } from "../stories/results.ts";

const folder = mkdtempSync(join(tmpdir(), "headgate-init-"));
const printed = vi.spyOn(console, "log").mockImplementation(() => {});
const noted = vi.spyOn(console, "error").mockImplementation(() => {});
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

async function init(...args) {
  noted.mockClear();
  const program = new Command().exitOverride().configureOutput({ writeErr() {} });
  addInit(program);
  await program.parseAsync(["init", ...args], { from: "user" });
}

async function made(name, ...args) {
  const out = join(folder, name);
  await init("--domain", "acme.com", "--out", out, "--force", ...args);
  return readFileSync(out, "utf8");
}

const NOTES = `pack:
  summary: Notes
  settings:
    books: { about: Shared notebooks }
    repos: { about: Repositories, kind: repositories }
    folders: { about: Folders, kind: folders }
apps:
  notes: { tools: &tools [add_note, share_note], classification: confidential }
exposure_rules:
  # Only with books.
  - { tools: *tools, param: book, in: $books, exposure: external }
  - { tools: add_note, param: path, as: paths, matches: $folders, exposure: public }
  - tools: share_note
    param: email
    missing: false
    exposure: public
    unless: { when: $repos }
rules:
  - id: confidential-data-out
    unless: { tools: share_note, param: email, domain_in: [$domains, partner.org] }
`;
const notes = saved("notes.yaml", NOTES);

test("settings are filled in, with repositories by owner", async () => {
  const sets = ["books=no, 007", "books=a: b", "repos=Acme/site,dana/*,acme/api", "folders=C:\\a+b\\,Downloads"];
  const text = await made("a.yaml", "--pack", notes, "--domain", "acme.org", ...sets.flatMap((set) => ["--set", set]));
  const { exposure_rules, rules, trusted_domains } = parse(text);
  expect(trusted_domains).toStrictEqual(["acme.com", "acme.org"]);
  expect(exposure_rules).toStrictEqual([
    { tools: ["add_note", "share_note"], param: "book", in: ["no", "007", "a: b"], exposure: "external" },
    {
      tools: "add_note",
      param: "path",
      as: "paths",
      matches: "(?i)(^C:/a\\+b|(^|/)Downloads)(/|$)",
      exposure: "public",
    },
    {
      tools: "share_note",
      param: "email",
      missing: false,
      exposure: "public",
      unless: [
        {
          when: [
            { param: "owner", equals: "acme" },
            { param: "repo", in: ["site", "api"] },
          ],
        },
        { when: [{ param: "owner", equals: "dana" }] },
      ],
    },
  ]);
  const added = { tools: "share_note", param: "email", domain_in: ["acme.com", "acme.org", "partner.org"] };
  expect(rules.slice(-2).map(({ id, unless }) => [id, unless])).toStrictEqual([
    ["confidential-data-out", [added]],
    ["unclassified-data-out", [{ exposure: "unknown" }, added]],
  ]);
  expect(text).toContain("  # --- notes ---\n  # Only with books.\n");
});

test("with no values an exception or an entry is left out, and a note names the setting", async () => {
  const text = await made("a.yaml", "--pack", notes);
  expect(parse(text).exposure_rules).toStrictEqual([
    { tools: "share_note", param: "email", missing: false, exposure: "public" },
  ]);
  expect(text).not.toContain("Only with books");
  expect(noted.mock.calls.flat()).toContain("  books: Shared notebooks");
});

test("JSON and YAML hold the same policy", async () => {
  const packs = ["--pack", "github,slack", "--pack", "github"];
  const policy = parse(await made("a.yaml", ...packs));
  expect(JSON.parse(await made("a.json", ...packs))).toStrictEqual(policy);
  expect(JSON.parse(await made("a.txt", "--json", ...packs))).toStrictEqual(policy);
});

test("a pack saved on Windows gives the same policy", async () => {
  const clean = await made("a.yaml", "--pack", saved("copy.yaml", NOTES));
  expect(await made("a.yaml", "--pack", saved("copy.yaml", `\uFEFF${NOTES.replaceAll("\n", "\r\n")}`))).toBe(clean);
});

test("a file is not overwritten unasked, nor by a policy that could not be made", async () => {
  const out = saved("mine.yaml", "mine");
  await expect(init("--domain", "acme.com", "--pack", "slack", "--out", out)).rejects.toThrow("mine.yaml exists");
  await expect(made("mine.yaml", "--pack", "slakc")).rejects.toThrow("there is no pack 'slakc'");
  expect(readFileSync(out, "utf8")).toBe("mine");
});

const many = Array.from({ length: 51 }, (_, index) => `C${index}`).join();
const broken = (name, from, to) => saved(name, NOTES.replace(from, to));

test.each([
  [[], "name a pack"],
  [["--pack", "slack", "--domain", "*.acme.com"], "'*.acme.com' is not a domain"],
  [["--pack", "slack", "--domain", "https://acme.com"], "is not a domain"],
  [["--pack", "slack", "--domain", "com"], "is not a domain"],
  [
    ["--pack", "slack", "--set", "private_repos=a/b"],
    "no setting 'private_repos'. They have own_hosts, shared_channels",
  ],
  [["--pack", "slack", "--set", "shared_channels"], "NAME=VALUE"],
  [["--pack", "slack", "--set", `shared_channels=${many}`], "make an invalid policy"],
  [["--pack", "github", "--set", "private_repos=billing"], "private_repos: 'billing' is not a repository"],
  [["--pack", "filesystem", "--set", "own_folders=~/notes"], "is not a folder's whole path"],
  [["--pack", "atlassian", "--set", "service_desks=SUP-12"], "is not a project's key"],
  [["--pack", "slack", "--out", join(folder, "none", "a.yaml")], "there is no folder"],
  [["--pack", saved("plain.yaml", "mode: monitor")], "no 'pack' header"],
  [["--pack", broken("typo.yaml", "$books", "$boks")], "pack typo: it uses $boks"],
  [["--pack", broken("mode.yaml", "apps:", "mode: enforce\napps:")], "pack mode: it has 'mode'"],
  [["--pack", notes, "--pack", saved("twin.yaml", NOTES)], "an earlier pack also has 'notes' in apps"],
])("bad input %# is refused with its cause", async (args, cause) => {
  await expect(made("a.yaml", ...args)).rejects.toThrow(cause);
});

test("the list names each pack's settings", async () => {
  await init("--list");
  expect(printed.mock.lastCall[0]).toMatch(/^github: .*\n {2}--set private_repos: /m);
});

test("a file of stories finds a pack beside it, and cannot name a policy too", async () => {
  const head = "init: { domain: acme.com, pack: notes.yaml }\n";
  const stories = "stories:\n  Shared: [add_note, { call: share_note, args: { email: a@b.org }, expect: block }]\n";
  expect(await runStoryFiles([saved("a.test.yaml", head + stories)], {})).toMatchObject({ ok: true, passed: 1 });
  await expect(runStoryFiles([saved("b.test.yaml", `policy: a.yaml\n${head}${stories}`)], {})).rejects.toMatchObject({
    details: ["line 2, column 1: init: give this or policy, not both"],
  });
});
