import { expect, test, vi } from "vitest";
import { scratchService } from "../testing/service.ts";
import { Progress } from "./progress.ts";

const deadLetter = (reason) => ({ kind: "SinkDeadLetter", eventJson: "{}", reason, rejectedAtMs: 1, isDue: false });

async function successorOn(service) {
  const progress = new Progress(service, 0);
  await progress.load(service.signal);
  return progress;
}

test("a successor has the cursors that were saved, and the letters that stand, oldest first", async () => {
  const service = scratchService();
  const first = await successorOn(service);
  first.advance("a", 5);
  first.advance("b", 7);
  for (const [id, each] of [
    ["e2", deadLetter("x")],
    ["e1", deadLetter("y")],
    ["e3", deadLetter("z")],
    ["e3", null],
  ])
    await first.setDeadLetter("a", id, each, service.signal);
  await first.save();
  first.advance("a", 9);

  const next = await successorOn(service);
  expect([next.cursor("a"), next.cursor("b"), [...next.deadLetters("a")]]).toEqual([
    5,
    7,
    [
      ["e2", deadLetter("x")],
      ["e1", deadLetter("y")],
    ],
  ]);
});

test("a reader that is forgotten leaves nothing", async () => {
  const service = scratchService();
  const first = await successorOn(service);
  first.advance("a", 5);
  await Promise.all([first.save(), first.setDeadLetter("a", "e1", deadLetter("x"), service.signal)]);
  first.advance("a", 6);
  await first.forget("a", service.signal);
  await first.save();
  expect([first.readers, (await successorOn(service)).readers]).toStrictEqual([[], []]);
});

test("a cursor that could not be saved is saved the next time", async () => {
  const service = scratchService();
  const first = await successorOn(service);
  vi.spyOn(service.log, "append").mockRejectedValueOnce(new Error("the log is down"));
  first.advance("a", 5);
  await first.save();
  expect((await successorOn(service)).cursor("a")).toBeUndefined();
  await first.save();
  expect((await successorOn(service)).cursor("a")).toBe(5);
});
