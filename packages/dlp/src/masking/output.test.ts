import { expect, test } from "vitest";
import { maskOutput } from "./output.ts";

const M = "<headgate:masked>";
const ENV = "PORT=3000\nSESSION_SECRET=Madeup7Kq2vZx81hTnW4\n";
const MASKED_ENV = `PORT=${M}\nSESSION_SECRET=${M}\n`;

async function masked(output, order = {}) {
  const base = { values: true, tags: [], patterns: [], shape: "value" };
  const { json, ...rest } = await maskOutput(JSON.stringify(output), { ...base, ...order });
  return { output: JSON.parse(json), ...rest };
}

test("a tool's own shape stays valid", async () => {
  const read = (content) => ({ type: "text", file: { filePath: "/app/.env", content, numLines: 2 } });
  expect(await masked(read(ENV), { shape: "envelope" })).toStrictEqual({
    output: read(MASKED_ENV),
    values: 2,
    findings: [],
    originalTags: ["secret"],
    failure: null,
  });
});

test("an MCP result loses the values of its text and of its structured content", async () => {
  const result = (text, data) => ({ content: [{ type: "text", text }], structuredContent: { content: text, ...data } });
  const { output } = await masked(result(ENV, { type: "key", pin: 1234, phrase: "a=b", on: true }));
  expect(output).toStrictEqual(result(MASKED_ENV, { type: M, pin: M, phrase: M, on: true }));
});

test("members that MCP does not have are data, whatever they are called", async () => {
  const { output } = await masked({ content: [], toolResult: { pin: 482913, role: "hunter2", uri: "redis://a:b@c" } });
  expect(output).toStrictEqual({ content: [], toolResult: { pin: M, role: M, uri: M } });
});

test("data keeps nothing but its keys", async () => {
  const { output } = await masked({ type: "service_account", ids: [7], uri: "redis://a:b@c" });
  expect(output).toStrictEqual({ type: M, ids: [M], uri: M });
});

test.each([
  [{ content: [{ type: "image", mimeType: "image/png", data: "AAAA" }] }, "value"],
  [{ contents: [{ uri: "file:///a.p12", blob: "AAAA" }] }, "value"],
  [{ type: "pdf", file: { base64: "AAAA" } }, "envelope"],
])("binary content cannot be masked: %j", async (output, shape) => {
  expect(await masked(output, { shape })).toMatchObject({ output, values: null, failure: "the output is not text" });
});

test("only the listed tags' findings are masked", async () => {
  const record = (ssn) => ({ ssn, card: "4111 1111 1111 1111", note: "Call back" });
  expect(await masked(record("536-90-4399"), { values: false, tags: ["SSN", "secret"] })).toStrictEqual({
    output: record(M),
    values: null,
    findings: [
      { tag: "SSN", count: 1 },
      { tag: "secret", count: 0 },
    ],
    originalTags: ["PII", "SSN", "credit_card"],
    failure: null,
  });
});
