import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { openHttp, retryAfterMs } from "./http.ts";

const NOW_MS = Date.parse("2027-01-15T08:00:00Z");

test.each([
  ["120", 120_000],
  ["0", 0],
  [["3", "9"], 3000],
  ["Fri, 15 Jan 2027 08:00:30 GMT", 30_000],
  ["Friday, 15-Jan-27 08:00:30 GMT", 30_000],
  ["Fri Jan 15 08:00:30 2027", 30_000],
  ["Fri, 15 Jan 2027 07:00:00 GMT", 0],
  ["9".repeat(400), 3_600_000],
  ["-5", undefined],
  ["soon 5", undefined],
  ["Friday", undefined],
  [undefined, undefined],
])("Retry-After: %s", (header, waitMs) => {
  expect(retryAfterMs(header, NOW_MS)).toBe(waitMs);
});

test("only the start of an endless reply is read", async () => {
  function* endless() {
    for (;;) yield "x".repeat(10_000);
  }
  const server = createServer((_, response) => Readable.from(endless()).pipe(response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const http = openHttp({ version: "1.2.3", allowedHosts: ["*"] });
  onTestFinished(() => http.close().then(() => void server.close()));
  const request = { url: new URL(`http://127.0.0.1:${server.address().port}`), headers: {}, body: "" };
  expect((await http.send(request, new AbortController().signal)).text).toBe("x".repeat(65_536));
});
