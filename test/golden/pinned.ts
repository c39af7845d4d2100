/** A fixed history, and the decisions that are pinned for it. README.md says how they are used. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { ENGINE_VERSION } from "@headgate/engine";
import { Driver } from "../../packages/engine/src/testing/driver.ts";

export const HISTORY_FILE = join(import.meta.dirname, "history.json.gz");
export const PIN_FILE = join(import.meta.dirname, `decisions-of-engine-${ENGINE_VERSION}.txt`);

const { fields } = JSON.parse(readFileSync(new URL("../../schemas/avro/ToolEvent.avsc", import.meta.url), "utf8"));
const records = new Map();

function noteRecords(schema) {
  if (schema?.type === "record") records.set(schema.name, schema);
  if (typeof schema === "object" && schema !== null) Object.values(schema).forEach(noteRecords);
}
noteRecords(fields);

/** Fills in the fields that were added to the schema, or renamed, after the history was written, as a reader of the log would. */
function withDefaults(value, schema) {
  if (value === null || typeof value !== "object") return value;
  const branches = [schema]
    .flat()
    .filter((each) => each !== "null")
    .map((each) => records.get(each) ?? each);
  const type = branches.length > 1 ? branches.find(({ name }) => name === value.kind) : branches[0];
  if (type === "bytes") return Buffer.from(value.data);
  if (type.type === "array") return value.map((item) => withDefaults(item, type.items));
  const filled = type.fields.map((field) => {
    const written = value[field.name] ?? value[field.aliases?.[0]] ?? field.default;
    return [field.name, withDefaults(written, field.type)];
  });
  return { ...("kind" in value && { kind: value.kind }), ...Object.fromEntries(filled) };
}

/** What a decision settles. Wording, and whatever else an outcome merely shows, may change under one version. */
function summaryOf({ kind, verdict, flow = verdict?.flow, request, run, mandate, ...outcome }) {
  return [
    kind,
    verdict?.action,
    verdict?.denial?.guardrail,
    outcome.gatewayVerdict?.code,
    flow?.destination.exposure,
    flow?.violations.map(({ ruleId, sourceCount }) => `${ruleId}*${sourceCount}`).join(),
    flow?.request && `needs ${flow.request.requiredApprovals}`,
    flow?.approval && "approved",
    request && `${request.status} by ${request.approvals.length}`,
    run?.ending,
    mandate?.revocation && "revoked",
    outcome.inactiveBecause && "inactive",
    outcome.endedRuns?.join(),
    (outcome.refusal || outcome.entry?.refused) && "refused",
    kind === "Rejected" && outcome.reason,
    outcome.tags?.join(),
  ]
    .filter(Boolean)
    .join(" ");
}

/** One line for each event. The driver reads each call's arguments again, as a front would. */
export function decideHistory(): string[] {
  const bodySchema = fields.find(({ name }) => name === "body").type;
  const stories = JSON.parse(gunzipSync(readFileSync(HISTORY_FILE)).toString());
  return Object.entries(stories).flatMap(([name, events]) => {
    const driver = new Driver();
    return events.map(({ atMs, body, ...sender }, index) => {
      driver.nowMs = atMs;
      const outcome = driver.outcome({ ...sender, body: withDefaults(body, bodySchema) });
      return `${name} ${index + 1} ${body.call?.use.tool ?? body.kind}: ${outcome ? summaryOf(outcome) : "repeat"}`;
    });
  });
}
