import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ProtocolError } from "@modelcontextprotocol/server";
import { describe, expect, test } from "vitest";
import { readContract, policy as story } from "../../support/story.ts";
import { denialIn, returned, said } from "../support/gateway.ts";
import { MANDATES, UPSTREAMS } from "../support/http.ts";

const [INSIDER, OUTSIDER, CASE] = ["ada.hidden@acme.example", "bob.hidden@globex.example", 7_038_812_345];
const RAW = new RegExp(`(ada|bob)\\.hidden|${CASE}`);
const aToken = expect.stringMatching(/^ref1_[\w-]{43}$/);

const policy = {
  ...story,
  references: [
    { tools: "staff_list", issues: [{ field: "people.*.contact.email", kind: "person", labels: "STAFF" }] },
    { tools: "debtors_list", issues: [{ field: "emails", kind: "person", labels: "DEBTOR" }] },
    { tools: "case_open", takes: [{ param: "about.people", kind: "person" }], issues: [{ field: "id", kind: "case" }] },
    { tools: ["case_read", "case_print"], takes: [{ param: "id", kind: "case" }] },
    { tools: "mail_send", takes: [{ param: "to", kind: "person" }] },
  ],
  rules: [
    {
      id: "no-print",
      source: { reference_labels: "DEBTOR" },
      destination: { tools: "case_print" },
      safe_alternatives: "case_read",
    },
    { id: "inside", source: { apps: "drive" }, destination: { exposure: "external" } },
  ],
};

const answers = {
  staff_list: () => returned({ note: `Ask ${INSIDER}.`, people: [{ contact: { email: INSIDER } }] }),
  debtors_list: () => said(JSON.stringify({ emails: [OUTSIDER] })),
  case_open: ({ about }) => returned({ id: CASE, owner: about.people[0] }),
  case_read: ({ id }) => returned({ number: id }),
  case_print: ({ id }) => Promise.reject(new ProtocolError(-32_602, `Case ${id} is sealed`, { id })),
};

const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const [integer, email] = [{ type: "integer" }, { type: "string", format: "email" }];
const tools = [
  { name: "case_open", inputSchema: object({}), outputSchema: object({ id: integer, owner: email }) },
  { name: "case_read", inputSchema: object({ id: integer }), outputSchema: object({ number: integer }) },
];

async function peopleOf(agent) {
  const staff = await agent.data("staff_list");
  const [debtor] = JSON.parse((await agent.use("debtors_list")).content[0].text).emails;
  const caseOf = (...people) => agent.data("case_open", { about: { people } });
  return { staff, colleague: staff.people[0].contact.email, debtor, caseOf };
}

export function describeReferences(newGateway, dataDirOf) {
  const start = () => newGateway(policy, answers, tools);

  describe("a reference", () => {
    test.each(["legacy", "auto"])(
      "stands for its id wherever the client looks, and the upstream gets the id (%s)",
      async (era) => {
        const { upstream, byKey } = await start();
        const agent = await byKey({ era });
        // From here on the client checks each result against its schema.
        const listed = await agent.client.listTools();
        expect(listed.tools[1].inputSchema.properties.id.type).toBe("string");
        const { staff, colleague, debtor, caseOf } = await peopleOf(agent);
        expect([staff.note, colleague, debtor]).toStrictEqual([`Ask ${colleague}.`, aToken, aToken]);
        const { id, owner } = await caseOf(colleague, debtor);
        expect([id, owner]).toStrictEqual([aToken, colleague]);
        expect(await agent.use("case_read", { id })).toMatchObject(returned({ number: id }));
        const own = (await caseOf(colleague)).id;
        await expect(agent.use("case_print", { id: own })).rejects.toMatchObject({
          message: expect.stringContaining(`Case ${own} is sealed`),
          data: { id: own },
        });
        expect(upstream.calls.slice(2, 4)).toStrictEqual([
          ["case_open", { about: { people: [INSIDER, OUTSIDER] } }],
          ["case_read", { id: CASE }],
        ]);
      },
    );

    test("inherits from all its parents, which its receipt names, and nothing secret is stored in clear", async () => {
      const { admin, upstream, newRun, evidence } = await start();
      await admin.ok("PUT", `${UPSTREAMS}/tools`, { url: upstream.url, headers: { "x-secret": "for-the-upstream" } });
      const run = await newRun();
      const { colleague, debtor, caseOf } = await peopleOf(await run.connect());
      const { id } = await caseOf(colleague, debtor);
      const denied = await (await (await run.delegate()).connect()).use("case_print", { id });
      expect(denialIn(denied)).toMatchObject({
        code: "FLOW_DENIED",
        ruleId: "no-print",
        safeAlternatives: ["case_read"],
      });

      const shown = await evidence(run);
      const ids = shown.receipts.map((receipt) => receipt.id);
      expect(shown.receipts.map((each) => each.causedByReceiptIds)).toStrictEqual([
        [],
        [],
        ids.slice(0, 2),
        ids.slice(0, 3),
      ]);
      expect(await admin.ok("GET", `${MANDATES}/${run.mandateId}/receipts/${ids[3]}`)).toStrictEqual({
        receipt: shown.receipts[3],
        ancestry: shown.receipts.slice(0, 3),
      });
      const files = readdirSync(dataDirOf(), { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
      const stored = Buffer.concat([
        Buffer.from(JSON.stringify([shown, denied])),
        ...files.map(({ parentPath, name }) => readFileSync(join(parentPath, name))),
      ]);
      const secrets = [
        run.own.key.split(".")[1],
        colleague,
        debtor,
        id,
        INSIDER,
        OUTSIDER,
        `${CASE}`,
        "for-the-upstream",
      ];
      expect(secrets.filter((secret) => stored.includes(secret))).toStrictEqual([]);
    });

    test("that is raw, forged, of the wrong kind or of another context gets the same refusal", async () => {
      const { upstream, byKey, newRun } = await start();
      const [agent, other] = [await byKey(), await (await newRun()).connect()];
      const [ours, theirs] = [await peopleOf(agent), await peopleOf(other)];
      const [good, foreign] = [(await ours.caseOf(ours.colleague)).id, (await theirs.caseOf(theirs.colleague)).id];
      const before = upstream.calls.length;
      const wrong = [CASE, `${CASE}`, `ref1_${"A".repeat(43)}`, ours.colleague, foreign, [good, CASE], { id: good }];
      const calls = [...wrong.map((id) => ({ id })), { id: good, ID: CASE }];
      const results = await Promise.all(calls.map((args) => agent.use("case_read", args)));
      expect(denialIn(results[0]).code).toBe("INVALID_REFERENCE");
      expect(results).toStrictEqual(calls.map(() => results[0]));
      expect(upstream.calls.length).toBe(before);
    });

    test("to an address is judged by where that address is", async () => {
      const agent = await (await start()).byKey();
      const { colleague, debtor } = await peopleOf(agent);
      await agent.outcome(readContract);
      expect(await agent.outcome("mail_send", { to: colleague })).toBe("ok");
      const denied = await agent.use("mail_send", { to: [colleague, debtor] });
      expect(denialIn(denied).ruleId).toBe("inside");
      expect(JSON.stringify(denied)).not.toMatch(RAW);
    });

    test("that cannot be made withholds the whole result", async () => {
      const { byKey } = await newGateway(policy, { debtors_list: () => returned({ emails: { OUTSIDER } }) });
      const result = await (await byKey()).use("debtors_list");
      expect(denialIn(result).code).toBe("RESULT_WITHHELD");
      expect(JSON.stringify(result)).not.toMatch(RAW);
    });
  });
}
