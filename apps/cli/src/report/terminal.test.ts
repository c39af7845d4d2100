import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { terminalLines } from "./terminal.ts";
import { call, leakNamed, MORNING, manyTools, reportOf } from "./testing/reports.ts";

const sectionsOf = (report) => terminalLines(report, "Replay").join("\n").split("\n\n");

test("a morning's report says what changes, by whom, and why", () => {
  const unknowns = [{ code: "no_votes", count: 1200, message: "Nobody voted on these. ".repeat(5).trim() }];
  expect(terminalLines({ ...reportOf(MORNING), unknowns }, "Replay of policy.yaml").join("\n")).toMatchInlineSnapshot(`
    "Replay of policy.yaml
      Calls    2026-03-02 09:00:00 to 2026-03-02 09:07:00 UTC
      Before   the recorded answers
      After    the candidate, enforced

    3 of 8 calls (37.5%) would get another answer.

      Newly blocked     1  12.5%
      Newly held        1  12.5%
      Newly allowed     1  12.5%
      Newly warned      0
      No longer warned  0

    Approvals a day: 0 -> 1 (0 requests before and 1 after, in a day or less)

    By rule
      RULE                    FIRED ON  +BLOCKED  +HELD  +ALLOWED
      confidential-to-public         1         1      -         -
      customer-data-external         1         -      1         -
      no-posts                       0         -      -         1

    By agent
      AGENT   CALLS  +BLOCKED  +HELD  +ALLOWED
      helper      4         -      -         1
      coder       2         1      -         -
      sales       2         -      1         -

    By tool
      TOOL                      CALLS  +BLOCKED  +HELD  +ALLOWED
      github_create_repo            1         1      -         -
      gmail_send                    1         -      1         -
      web_post                      1         -      -         1
      calendar_list via office      2         -      -         -
      drive_read_file               1         -      -         -
      salesforce_get_account        1         -      -         -
      jira_search                   1         -      -         -

    Rules that never fired: 2
      regulated-pii-anywhere-out
      confidential-to-chat

    Tools that no app matches: 1
      calendar_list via office  2 calls

    Sample sessions
      s3: 1 changed call
        2026-03-02 09:04:00  helper calls web_post (public)
        blocked (no-posts) -> allowed
        Under the candidate it carries nothing classified, tagged or untrusted.

      s1: 1 changed call
        2026-03-02 09:01:00  coder calls github_create_repo (public)
        allowed -> blocked (confidential-to-public)
        <- 2026-03-02 09:00:00  drive_read_file [confidential], sets off confidential-to-public

      s2: 1 changed call
        2026-03-02 09:03:00  sales calls gmail_send (external)
        allowed -> held (customer-data-external)
        <- 2026-03-02 09:02:00  salesforce_get_account [confidential], sets off customer-data-external

    What this replay cannot know
      - Nobody voted on these. Nobody voted on these. Nobody voted on these. Nobody voted on these.
        Nobody voted on these. (1,200)"
  `);
});

test("with no calls it says so, and does not accuse the rules of never firing", () => {
  expect(sectionsOf(reportOf(MORNING, { agent: "codr" }))).toStrictEqual([
    "Replay\n  Before   the recorded answers\n  After    the candidate, enforced\n  Agent    codr",
    "No calls to judge: the filters leave none among 8 events. This says nothing about the policy.",
  ]);
});

test("a policy that only monitors is not passed off as harmless", () => {
  expect(sectionsOf(reportOf(MORNING.slice(0, 2), { isEnforced: false }))[1].split("\n")).toStrictEqual([
    "No answer would change in 2 calls.",
    "Monitor mode lets through 1 call that a rule would stop.",
    "1 call would get the same answer from other rules.",
  ]);
});

test("a long table says how much it leaves out, and one change in thousands is not rounded to none", () => {
  const quiet = Array.from({ length: 2000 }, (_, index) => call("agent", "s", `quiet_${index}`));
  const lines = terminalLines(
    reportOf([...manyTools(9, (index) => `tool_${index}`), ...MORNING.slice(0, 2), ...quiet]),
    "",
  );
  expect(lines.filter((line) => /^ {2}(and |Newly blocked)/.test(line))).toStrictEqual([
    "  Newly blocked     1  <0.1%",
    "  and 2,003 more tools, 2 with changes",
    "  and 2,001 more",
  ]);
});

test("whatever the names, every line fits in 100 columns and holds no control character", () => {
  const name = fc.string({
    unit: fc.oneof(
      fc.constantFrom(..."W读 \n\u001b\u202e\u0301"),
      fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
    ),
    minLength: 1,
    maxLength: 256,
    size: "max",
  });
  const property = fc.property(name, (each) => {
    const lines = terminalLines(reportOf(leakNamed(each), { agent: each }), each);
    expect(lines.filter((line) => stringWidth(line) > 100 || /\p{C}/u.test(line))).toStrictEqual([]);
  });
  fc.assert(property, { seed: 5, numRuns: 25 });
});
