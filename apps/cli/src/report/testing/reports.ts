/** Real reports, from traces replayed under the starter policy. */

import { validatePolicy } from "@headgate/policy";
import { Replay, TraceReader, traceLine } from "@headgate/replay";
import { renderPage } from "@headgate/replay/page";
import starter from "../../../../../policies/starter.json" with { type: "json" };
import { clip } from "../names.ts";

export const START = Date.UTC(2026, 2, 2, 9) / 1000;

/** Lines with no time of their own come a minute apart. */
export function reportOf(lines, options = {}) {
  const replay = new Replay({
    policy: validatePolicy(starter).policy,
    baseline: null,
    isEnforced: true,
    sinceMs: null,
    untilMs: null,
    agent: null,
    session: null,
    afterSequence: 0,
    ...options,
  });
  const reader = new TraceReader();
  for (const [index, line] of lines.entries()) {
    const timed = line.type === "policy" ? line : { at: START + 60 * index, ...line };
    for (const entry of reader.entriesOf(traceLine.parse(timed))) replay.apply(entry);
  }
  return replay.report();
}

export const pageOf = (report, title, gate) => renderPage(report, title, gate, clip);

export function call(agent_key, session_id, tool_name, rest = {}) {
  return { agent_key, session_id, tool_name, ...rest };
}

/** Of its eight calls, one each is newly blocked, held and allowed. */
export const MORNING = [
  call("coder", "s1", "drive_read_file"),
  call("coder", "s1", "github_create_repo", { tool_params: { private: false } }),
  call("sales", "s2", "salesforce_get_account"),
  call("sales", "s2", "gmail_send", { tool_params: { to: "buyer@example.org" } }),
  call("helper", "s3", "web_post", { action: "block", rules: ["no-posts"] }),
  call("helper", "s3", "calendar_list", { route: "office" }),
  call("helper", "s3", "calendar_list", { route: "office" }),
  call("helper", "s3", "jira_search"),
];

/** One leak, in which the agent, the session, the tools, the route, a tag and a rule all bear this name. */
export function leakNamed(name) {
  return [
    call(name, name, `drive_${name}`.slice(0, 512), { route: name, tags: [name] }),
    call(name, name, `web_post${name}`.slice(0, 512), { route: name, action: "warn", rules: [name] }),
    call(name, name, name, { action: "block", rules: [name] }),
  ];
}

export function manyTools(count, nameOf) {
  return Array.from({ length: count }, (_, index) => call("agent", "s", nameOf(index), { action: "block" }));
}
