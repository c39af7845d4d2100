import { afterEach, expect, test, vi } from "vitest";
import { replayOnServer } from "./replay-job.ts";
import { MORNING, reportOf } from "./report/testing/reports.ts";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

const ID = "0b1f6f0e-6c3a-4b8e-9d57-2f1d6a7c9e10";
const running = { id: ID, status: "running", progress: 0, created_at: 1, ended_at: null, error: null, report: null };
const report = reportOf(MORNING);

const answer = (fields) => () => Response.json({ ...running, ...fields });
const refusal = (status, detail) => () => Response.json({ detail }, { status });
const noAnswer = () => Promise.reject(new Error("connection refused"));
const halfAnswer = () => new Response(new ReadableStream({ pull: (stream) => stream.error(new Error("reset")) }));
const cancelled = answer({ status: "cancelled", ended_at: 2 });

/** Starts a job, whose further requests get these answers in turn. Each takes 25 seconds. */
async function replayAnswered(...answers) {
  vi.stubEnv("HEADGATE_KEY", "key");
  const [queue, asked] = [[answer({}), ...answers], []];
  const notes = vi.spyOn(console, "error").mockImplementation(() => {});
  vi.spyOn(performance, "now").mockImplementation(() => asked.length * 25_000);
  vi.spyOn(globalThis, "fetch").mockImplementation(async (url, { method }) => {
    asked.push(url.endsWith(`${ID}/cancel`) ? "cancel" : method);
    return queue.shift()();
  });
  const result = await replayOnServer({}).catch(({ message, details = [] }) => [message, ...details]);
  return { result, asked: asked.slice(1).join(" "), notes: notes.mock.calls.flat() };
}

test("a job outlasts polls that fail, and each answer renews the wait", async () => {
  const done = answer({ status: "done", ended_at: 2, report });
  expect(
    await replayAnswered(refusal(503, "Down"), noAnswer, answer({}), halfAnswer, refusal(429, "Busy"), done),
  ).toStrictEqual({
    result: report,
    asked: "GET GET GET GET GET GET",
    notes: [],
  });
});

test("after a minute with no answer it is cancelled", async () => {
  expect(await replayAnswered(noAnswer, noAnswer, refusal(503, "Down"), cancelled)).toStrictEqual({
    result: ["Down"],
    asked: "GET GET GET cancel",
    notes: [],
  });
});

test("a refusal is not tried again, and a job that cannot be cancelled is named", async () => {
  expect(await replayAnswered(refusal(403, "No"), refusal(403, "Still no"))).toStrictEqual({
    result: ["No"],
    asked: "GET cancel",
    notes: ["warning: the job could not be cancelled: Still no", `  To try again: headgate replay cancel ${ID}`],
  });
});

test("a job that has gone is put down to a restart", async () => {
  expect(await replayAnswered(refusal(404, "Replay not found"))).toStrictEqual({
    result: ["the server no longer has this replay", expect.stringContaining("restarted")],
    asked: "GET",
    notes: [],
  });
});
