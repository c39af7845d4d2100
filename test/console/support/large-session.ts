/** One long session of a busy agent, for a picture and a benchmark. */
import { textWithSsn } from "../../support/story.ts";

const APPS = ["drive", "crm", "payroll", "wiki", "tickets"];
const READS = {
  drive: "drive_read",
  crm: "crm_get",
  payroll: "payroll_get",
  wiki: "wiki_read",
  tickets: "tickets_get",
};
const THINGS = "account contract invoice order report sheet note folder case lead quote plan".split(" ");
const LABELLED_TOOLS = 250;
const IN_FLIGHT = 32;

const numbered = (prefix: string, number: number) =>
  `${prefix}_${THINGS[number % THINGS.length]}_${Math.floor(number / THINGS.length)}`;
const readTool = (number: number) => ({ tool_name: numbered(READS[APPS[number % APPS.length]], number) });

/** Under the company's policy. After a first read of each tool, it goes in bursts; a few tools do most of the work. */
function callsOf(count: number) {
  const calls = Array.from({ length: LABELLED_TOOLS }, (_, number) => readTool(number));
  for (let burst = 0; calls.length < count; burst++) {
    const skewed = (range: number) => Math.floor(((burst * 0.618034) % 1) ** 2 * range);
    const call = [
      readTool(skewed(LABELLED_TOOLS)),
      { tool_name: numbered("web_post", skewed(400)) },
      readTool(skewed(LABELLED_TOOLS)),
      { tool_name: numbered("mail_send", skewed(40)), tool_params: { to: "legal@globex.example" } },
      readTool(skewed(20)),
      { tool_name: numbered("web_put", skewed(200)) },
      { tool_name: "chat_post" },
    ][burst % 7];
    calls.push(...Array(burst % 5 === 0 ? 12 : 1).fill(call));
  }
  return calls.slice(0, count);
}

export async function fillLargeSession(client, agent_key: string, session: string, count: number) {
  const calls = callsOf(count);
  for (let first = 0; first < count; first += IN_FLIGHT) {
    await Promise.all(
      calls.slice(first, first + IN_FLIGHT).map((call) => client.check(session, { agent_key, ...call })),
    );
    if (first <= count * 0.8 && count * 0.8 < first + IN_FLIGHT)
      await client.output(session, textWithSsn, { agent_key, ...readTool(4) });
  }
}
