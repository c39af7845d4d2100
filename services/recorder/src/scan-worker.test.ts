import { compilePolicy, outputSelectorsOf, validatePolicy } from "@headgate/policy";
import { expect, test } from "vitest";
import scanInWorker, { parseSelectors } from "./scan-worker.ts";

const POLICY = {
  resources: [
    { tools: "get_file", result: "visibility", equals: "private", classification: "confidential" },
    { tools: "get_file", param: "path", matches: "^hr/", classification: "restricted" },
  ],
  stores: { files: { writes: { tools: "put_file", param: "path" }, reads: { tools: "get_file", param: "path" } } },
  trusted_fields: [{ tools: "get_file", fields: "owner" }],
  rules: [
    { id: "known", after: "anything", destination: { tools: "send" }, when: { param: "to", not_from: "trusted" } },
  ],
};

/** What release 0.1.0 wrote to the log for an output of `get_file` under that policy. */
const RELEASED_JSON =
  '{"resources":[{"ask":"dxZXYA2ggh0O","guard":{"when":[{"tools":["get_file"],"apps":[],"result":["visibility"],"equals":"private","classification":"confidential","tags":[],"access":"read"}],"unless":[]},"isOnResult":true},{"ask":"oEU2L37YWVFi","guard":{"when":[{"tools":["get_file"],"apps":[],"param":["path"],"matches":"^hr/","classification":"restricted","tags":[],"access":"read"}],"unless":[]},"isOnResult":false}],"names":[{"ask":"FNpBLbawuon4","param":["path"]}],"fields":[{"ask":"j7JhpE-RwjSE","fields":["owner"],"when":[]}],"asksOrigins":true,"asksForText":true}';

function findingsWith(selectorsJson: string) {
  const json = Buffer.from(JSON.stringify({ visibility: "private", owner: "ana@acme.example" }));
  const extraction = { selectorsJson, argumentsJson: '{"path":"notes/a.txt"}', termKey: "terms", nameKey: "names" };
  return scanInWorker({ json, patterns: [], extraction }).then(({ findings }) => findings);
}

test("an output whose selectors release 0.1.0 wrote has the same findings as with today's", async () => {
  const selectors = outputSelectorsOf([compilePolicy(validatePolicy(POLICY).policy)], "get_file", "");
  const json = JSON.stringify(selectors);
  expect(parseSelectors(RELEASED_JSON)).toStrictEqual(JSON.parse(json));

  const findings = await findingsWith(RELEASED_JSON);
  expect(findings).toStrictEqual(await findingsWith(json));
  expect(findings).toMatchObject({
    hits: [selectors.resources[0].entryDigest],
    misses: [selectors.resources[1].entryDigest],
    names: [{ entryDigest: selectors.names[0].entryDigest, items: [expect.any(Number)] }],
    trusted: [{ entryDigest: selectors.fields[0].entryDigest, fingerprints: [expect.any(Number)] }],
  });
});
