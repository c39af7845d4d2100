import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { buildCurlCommand, CHECK } from "./curl.ts";

const argumentsOf = (command: string) =>
  execFileSync("sh", ["-c", `curl() { printf '%s\\0' "$@"; }\n${command}`], {
    env: { PATH: process.env.PATH, HEADGATE_KEY: "from env" },
  })
    .toString()
    .split("\0")
    .slice(0, -1);

test("a shell hands curl each value as it was", () => {
  const [url, call] = ["http://host/it's&$HOME", { tool_name: `'; echo "$(echo a)" \`echo b\` \\ !\n'' *` }];
  const expected = (key: string) => [url + CHECK, "-H", `X-API-Key: ${key}`, "-d", JSON.stringify(call)];
  expect(argumentsOf(buildCurlCommand(url, "k'$1", call))).toStrictEqual(expected("k'$1"));
  expect(argumentsOf(buildCurlCommand(url, null, call))).toStrictEqual(expected("from env"));
});
