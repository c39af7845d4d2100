/** The tools that the conformance suite calls, by the names and with the contents that it expects. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { CLIENT_CAPABILITIES_META_KEY, ProtocolError } from "@modelcontextprotocol/server";

export const text = (value) => ({ type: "text", text: value });
export const image = { type: "image", mimeType: "image/png", data: "iVBORw0KGgo=" };
export const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "Embedded" } });
const say = (value) => ({ content: [text(value)] });

export const form = (properties, message = "Please fill this in") => ({
  method: "elicitation/create",
  params: { message, requestedSchema: { type: "object", properties } },
});
const string = { type: "string" };
const sample = (prompt = "Say something") => ({
  method: "sampling/createMessage",
  params: { messages: [{ role: "user", content: text(prompt) }], maxTokens: 100 },
});
const roots = { method: "roots/list", params: {} };
const titled = ["a", "b"].map((value) => ({ const: value, title: value.toUpperCase() }));
const STATE = randomUUID();

/** Asks until every request has its answer, and then shows the answers. */
export function asking({ mcpReq }, inputRequests, requestState, done = say) {
  const answers = mcpReq.inputResponses ?? {};
  const isAnswered = Object.keys(inputRequests).every((key) => typeof answers[key] === "object" && answers[key]);
  if (!isAnswered) return { resultType: "input_required", inputRequests, ...(requestState && { requestState }) };
  if (mcpReq.requestState() !== requestState) throw new ProtocolError(-32602, "The state was changed");
  return done(`state-ok ${JSON.stringify(answers)}`);
}

async function thrice(step) {
  for (const index of [0, 1, 2]) {
    await step(index);
    await sleep(20);
  }
  return say("Done");
}

const logging = ({ mcpReq }) => thrice((index) => mcpReq.log("info", `Step ${index}`));
const name = { user_name: form({ name: string }) };
const confirm = { confirm: form({ ok: { type: "boolean" } }) };

export const tools = {
  test_simple_text: () => say("This is a simple text response for testing."),
  test_image_content: () => ({ content: [image] }),
  test_audio_content: () => ({ content: [{ type: "audio", mimeType: "audio/wav", data: "UklGRg==" }] }),
  test_embedded_resource: () => ({ content: [embedded("test://embedded-resource")] }),
  test_multiple_content_types: () => ({ content: [text("Three kinds"), image, embedded("test://mixed")] }),
  test_error_handling: () => ({ ...say("It failed, as asked"), isError: true }),
  test_tool_with_logging: logging,
  test_logging_tool: logging,
  test_tool_with_progress: ({ mcpReq: { _meta, notify } }) =>
    thrice((index) => {
      const params = { progressToken: _meta?.progressToken, progress: index * 50, total: 100 };
      return params.progressToken !== undefined && notify({ method: "notifications/progress", params });
    }),
  test_sampling: (context, { prompt }) => asking(context, { answer: sample(prompt) }),
  test_elicitation: (context, { message }) =>
    asking(context, { answer: form({ username: string, email: string }, message) }),
  test_elicitation_sep1034_defaults: (context) =>
    asking(context, {
      answer: form({
        name: { ...string, default: "John Doe" },
        age: { type: "integer", default: 30 },
        score: { type: "number", default: 95.5 },
        status: { ...string, enum: ["active", "inactive", "pending"], default: "active" },
        verified: { type: "boolean", default: true },
      }),
    }),
  test_elicitation_sep1330_enums: (context) =>
    asking(context, {
      answer: form({
        untitledSingle: { ...string, enum: ["a", "b"] },
        titledSingle: { ...string, oneOf: titled },
        legacyEnum: { ...string, enum: ["a", "b"], enumNames: ["A", "B"] },
        untitledMulti: { type: "array", items: { ...string, enum: ["a", "b"] } },
        titledMulti: { type: "array", items: { anyOf: titled } },
      }),
    }),
  test_missing_capability: (context) => asking(context, { answer: sample() }),
  test_streaming_elicitation: (context) => asking(context, name),
  test_trigger_tool_change: (_context, _args, notify) => say(`${notify.toolsChanged()}`),
  test_trigger_prompt_change: (_context, _args, notify) => say(`${notify.promptsChanged()}`),
  touch_resource: (_context, { uri }, notify) => say(`${notify.resourceUpdated(uri)}`),
  test_custom_headers: (_context, { region }) => say(`In ${region}`),
  json_schema_2020_12_tool: () => say("Done"),
  test_input_required_result_elicitation: (context) => asking(context, name),
  test_input_required_result_sampling: (context) => asking(context, { capital_question: sample() }),
  test_input_required_result_list_roots: (context) => asking(context, { client_roots: roots }),
  test_input_required_result_request_state: (context) => asking(context, confirm, STATE),
  test_input_required_result_tampered_state: (context) => asking(context, confirm, STATE),
  test_input_required_result_multiple_inputs: (context) =>
    asking(context, { ...name, greeting: sample(), client_roots: roots }, STATE),
  test_input_required_result_multi_round(context) {
    const second = () => asking(context, { step2: form({ color: string }) }, "second");
    if (context.mcpReq.requestState() === "second") return second();
    return asking(context, { step1: form({ name: string }) }, "first", second);
  },
  test_input_required_result_capabilities(context) {
    const { sampling, elicitation } = context.mcpReq.envelope[CLIENT_CAPABILITIES_META_KEY];
    return asking(context, { ...(sampling && { greeting: sample() }), ...(elicitation && name) });
  },
};

export const inputSchemas = {
  test_custom_headers: { type: "object", properties: { region: { ...string, "x-mcp-header": "Region" } } },
  json_schema_2020_12_tool: JSON.parse(`{
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": { "address": { "$anchor": "addressDef", "type": "object" } },
    "properties": { "address": { "$ref": "#/$defs/address" } },
    "allOf": [{ "anyOf": [{ "required": ["phone"] }, { "required": ["email"] }] }],
    "if": { "required": ["address"] },
    "then": { "required": ["phone"] },
    "else": { "required": ["email"] },
    "additionalProperties": false
  }`),
};
