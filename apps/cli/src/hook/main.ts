/**
 * The command that Claude Code runs for each hook, as `headgate hooks` sets it up. It is a program of its own and loads
 * no library, since it starts twice for every tool call.
 */
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { answerHook } from "./events.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    url: { type: "string" },
    agent: { type: "string" },
    vouch: { type: "string", default: "user" },
    "fail-open": { type: "boolean", default: false },
  },
});
const { url, agent, vouch, "fail-open": failsOpen } = values;
const [route] = positionals;

if (url && agent && (route === "call" || route === "output" || route === "prompt")) {
  const answer = await answerHook(route, await text(process.stdin), { url, agent, vouch, failsOpen });
  // A body that the server has refused may still be on its way, and would keep the process alive.
  process.stdout.write(JSON.stringify(answer), () => process.exit(0));
} else {
  process.stderr.write("Claude Code runs this script. `headgate hooks` prints the settings for it.\n");
  process.exitCode = 2;
}
