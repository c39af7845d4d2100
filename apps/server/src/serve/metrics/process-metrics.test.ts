import { afterEach, expect, test, vi } from "vitest";
import { ProcessMetrics } from "./process-metrics.ts";

afterEach(() => vi.useRealTimers());

const UP = /^headgate_thread_up\{thread="sinks"\} (\d)$/m;

test("scrapes go on without a busy thread, ask it once, and have its metrics again when it answers", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const metrics = new ProcessMetrics();
  const answers = [];
  metrics.addThread("sinks", () => new Promise((resolve) => answers.push(resolve)));
  for (const _ of [1, 2]) {
    const scraping = metrics.scrape();
    await vi.runAllTimersAsync();
    expect(UP.exec(await scraping)[1]).toBe("0");
    expect(await scraping).toContain("process_resident_memory_bytes ");
  }
  expect(answers).toHaveLength(1);

  const scraping = metrics.scrape();
  answers[0]("of_the_thread 1\n");
  expect(await scraping).toMatch(/^of_the_thread 1$/m);
  expect(UP.exec(await scraping)[1]).toBe("1");
});

test("a scrape goes on without a dead thread, and the next asks again", async () => {
  const metrics = new ProcessMetrics();
  metrics.addThread("sinks", vi.fn().mockRejectedValueOnce(new Error("it exited")).mockResolvedValue(""));
  expect([UP.exec(await metrics.scrape())[1], UP.exec(await metrics.scrape())[1]]).toStrictEqual(["0", "1"]);
});
