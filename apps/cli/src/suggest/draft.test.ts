import { compilePolicy, starterPolicy, validatePolicy } from "@headgate/policy";
import { parsePolicyText } from "@headgate/policy/file";
import fc from "fast-check";
import { expect, test } from "vitest";
import { draftPolicy } from "./draft.ts";

const valid = (input) => {
  const result = validatePolicy(input);
  expect(result.errors).toBeUndefined();
  return result.policy;
};

function drafted(tools, saved = null, unknowns = []) {
  const by_tool = tools.map((each) => ({
    route: "",
    calls: 1,
    tags: [],
    ...(typeof each === "string" ? { tool: each } : each),
  }));
  const text = draftPolicy({ calls: by_tool.length, by_tool, unknowns }, saved);
  const written = parsePolicyText(Buffer.from(text));
  return { text, apps: written.apps, policy: valid(written) };
}

test("tools are grouped by route, by MCP server, by prefix, and after a verb by what they act on", () => {
  const tools = [
    "jira_get",
    "jira_list",
    "mcp__Wiki__getPage",
    { tool: "ping", route: "ops" },
    "list_orders",
    "getOrder",
  ];
  expect(drafted(tools).apps).toStrictEqual({
    jira: { tools: ["jira_*"], classification: "internal" },
    order: { tools: ["list_orders", "getOrder"], classification: "internal" },
    wiki: { routes: ["wiki"], classification: "internal" },
    ops: { routes: ["ops"], classification: "internal" },
  });
});

test("each guess comes with its reason", () => {
  const { text } = drafted([{ tool: "crm_get_lead", tags: ["SSN"] }, "crm_update_lead", "pastebin_create"]);
  expect(text.slice(0, text.indexOf("\nrules:"))).toBe(
    `# DRAFT, from 3 calls. It adds 2 apps, guessed from names and DLP tags: check each guess.
# The rules are those of the starter policy that name no app.
# It only monitors. To see what it would stop: headgate replay --policy FILE --enforce

description: "DRAFT, not yet reviewed."
mode: monitor
apps:
  # New, from 2 calls: "crm_get_lead", "crm_update_lead"
  crm:
    tools: ["crm_*"]
    # Guess: "SSN" was found in outputs of "crm_get_lead".
    classification: restricted
    # Guess: "crm_update_lead" looks like a write. Add any read that was not seen.
    source_tools: ["crm_get*"]
  # New, from 1 call: "pastebin_create"
  # No classification: no tool looks like a read, so this is only a destination.
  pastebin:
    tools: ["pastebin_*"]
    # Guess: "pastebin_create" looks like a send, by "pastebin". This holds for every call to the app: an exposure rule can narrow it.
    exposure: public`,
  );
});

test("the tags of an output that was reported without its route count for the calls of that name", () => {
  const tools = [
    { tool: "get_row", route: "ops" },
    { tool: "get_row", calls: 0, tags: ["credit_card"] },
  ];
  expect(drafted(tools).apps).toStrictEqual({ ops: { routes: ["ops"], classification: "restricted" } });
});

test("a saved policy is kept, and neither a route nor a glob takes in its tools", () => {
  const saved = valid({
    ...starterPolicy,
    mode: "enforce",
    description: "a\u2028b",
    tag_patterns: { "<<": "a\ufffd" },
  });
  const tools = [{ tool: "web_post", route: "hub" }, { tool: "web_search", route: "hub" }, "drive_read"];
  const { text, policy } = drafted(tools, saved);
  expect(policy).toStrictEqual({
    ...saved,
    description: `DRAFT, not yet reviewed. ${saved.description}`,
    mode: "monitor",
    apps: { ...saved.apps, web: { tools: ["web_search"], routes: [], source_tools: [], classification: "public" } },
  });
  expect(text).toContain("# The saved policy is ENFORCED and this draft only monitors");
});

test("a draft sets neither fail_closed nor a session's lifetime, unless the saved policy does", () => {
  expect(drafted(["crm_get"], null).text).not.toMatch(/fail_closed|session_ttl/);
  expect(drafted(["crm_get"], valid({})).text).not.toMatch(/fail_closed: false|session_ttl/);
  const explicit = { fail_closed: false, session_ttl_seconds: 60 };
  expect(drafted(["crm_get"], valid(explicit)).policy).toMatchObject(explicit);
});

test.for(["get a_b, c_d", "-x", "a#b", "x\u200by", "!x", "Send Email"])("the draft places the tool %j", (tool) => {
  expect(compilePolicy(drafted([tool], null).policy).forTool(tool, "").apps).toHaveLength(1);
});

test("what does not fit is left out by name, the least used first", () => {
  const many = Array.from({ length: 203 }, (_, at) => ({ tool: `app${at}_get`, calls: 1000 - at }));
  const { text, apps } = drafted([...many, "x".repeat(201)], null, [{ code: "names_left_out", count: 1 }]);
  expect(Object.keys(apps)).toHaveLength(200);
  expect(text.split("\n").slice(3, 10)).toStrictEqual([
    "# The history has more names than a report holds, so some tools may be missing.",
    "#",
    "# Left out, and so in no app: 4 tools.",
    `#   "${"x".repeat(60)}...": no glob can hold its name`,
    ...[200, 201, 202].map((at) => `#   "app${at}_get": a policy has at most 200 apps`),
  ]);
});

test("an app lists no more tools, and no more reads, than a policy allows", () => {
  const range = (toolOf) => Array.from({ length: 51 }, (_, at) => toolOf(at));
  const { text, apps } = drafted([...range((at) => `get_row_${at}`), ...range((at) => `erp_${at}_get`), "erp_update"]);
  expect(apps.row.tools).toHaveLength(50);
  expect(text).toContain('"get_row_50": an app lists at most 50 tools');
  expect(apps.erp).toStrictEqual({ tools: ["erp_*"], classification: "internal" });
});

test("whatever the names, the draft is valid, and each tool keeps its apps, gets one, or is counted as left out", () => {
  const piece = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.constantFrom(
        ..."crm get send web_post drive_ mail update _ . __ mcp__ mcp__a__ A Σ İ 7 no".split(" "),
      ),
    },
    { weight: 2, arbitrary: fc.constantFrom(..."* ? [ ] [!a] # : \" ' \\ // “ << __proto__ constructor".split(" ")) },
    fc.constantFrom(
      " ",
      "\n",
      "\r",
      "\0",
      "\u00a0",
      "\u2028",
      "\ufeff",
      "\ufffd",
      "\ud800",
      "😀",
      "\x1b[2J",
      "y".repeat(99),
    ),
  );
  const name = fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join(""));
  const tool = fc.record({
    tool: name,
    route: fc.oneof(fc.constant(""), fc.constant("a"), name),
    tags: fc.subarray(["PII", "__proto__"]),
  });
  const tools = fc.uniqueArray(tool, {
    maxLength: 25,
    size: "max",
    selector: (each) => JSON.stringify([each.tool, each.route]),
  });

  const property = fc.property(tools, fc.constantFrom(null, valid(starterPolicy)), (seen, saved) => {
    const { text, policy } = drafted(seen, saved);
    expect(policy.mode).toBe("monitor");
    expect(text).not.toMatch(/[^\P{C}\n]/u);
    const [before, after] = [saved ?? valid({}), policy].map(compilePolicy);
    let leftOut = 0;
    for (const { tool, route } of seen) {
      const [had, has] = [before, after].map((compiled) => compiled.forTool(tool, route).apps);
      if (had.length > 0) expect(has).toStrictEqual(had);
      else if (has.length === 0) leftOut += 1;
      else expect(has).toHaveLength(1);
    }
    expect(Number(/^# Left out, and so in no app: (\d+)/m.exec(text)?.[1] ?? 0)).toBe(leftOut);
  });
  fc.assert(property, { seed: 1, numRuns: 80 });
});
