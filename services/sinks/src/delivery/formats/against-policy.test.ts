import { expect, test } from "vitest";
import { asimOf } from "./asim.ts";
import { ocsfOf } from "./ocsf.ts";
import { slackOf } from "./slack.ts";
import { syslogOf } from "./syslog.ts";
import { asJson, SERVER_INFO, sample } from "./testing/events.ts";

const supersedes = `${"a".repeat(32)}-0`;
const event = { ...sample("call", "allow", ({ degraded, rules }) => degraded && rules.length > 0), supersedes };
const asim = asJson(asimOf(event, SERVER_INFO));
const ocsf = asJson(ocsfOf(event, SERVER_INFO));
const syslog = syslogOf(event, SERVER_INFO, "host").toString();
const slack = slackOf(event, SERVER_INFO);

test("a call that went ahead against the policy is an alert in every format", () => {
  expect(asim).toMatchObject([
    { EventOriginalResultDetails: "allow", AdditionalFields: { supersedes } },
    {
      EventType: "Alert",
      EventSubType: "Compliance Violation",
      EventSeverity: "High",
      DvcAction: "Allow",
      RuleName: "ask-first",
    },
  ]);
  expect(ocsf).toMatchObject([
    { class_uid: 6003, action: "Allowed", status: "Success", unmapped: { supersedes } },
    { class_uid: 2004, action: "Allowed", disposition: "Alert", is_alert: true, severity: "High" },
  ]);
  expect(syslog).toMatch(/^<107>.*\|call\.allow\|8\|.* outcome=success .* cs3=ask-first /);
  expect(syslog).toContain(`HeadgateSupersedes=${supersedes}`);
  expect(slack.text).toBe("Headgate: A tool call went ahead against the policy");
});

test("no format says that it was stopped", () => {
  expect(JSON.stringify([event, asim, ocsf, syslog, slack])).not.toMatch(/blocked|prevented|deny|denied|was refused/i);
});
