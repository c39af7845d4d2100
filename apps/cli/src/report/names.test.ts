import { expect, test } from "vitest";
import { visible } from "./names.ts";

test.each([
  ["safe\u202egnp.exe", "safe\\u202egnp.exe"],
  ["a\u200b\u001b[2J\r\n", "a\\u200b\\u001b[2J\\u000d\\u000a"],
  ["tag\u{e0041}", "tag\\udb40\\udc41"],
  ["half\ud800", "half\\ud800"],
  [" send mail ", "\\u0020send mail\\u0020"],
  [`e${"\u0301".repeat(5)}`, `e${"\u0301".repeat(3)}\\u0301\\u0301`],
  ["读取 café قراءة", "读取 café قراءة"],
])("%j shows as %s", (name, shown) => {
  expect(visible(name)).toBe(shown);
});

test("a long name loses its middle, by columns, and no escape is cut in two", () => {
  const names = ["0123456789", "0123456789a", "读取文件读取文件", "\u200b".repeat(9)];
  expect(names.map((name) => visible(name, 10))).toStrictEqual(["0123456789", "012345…89a", "读取文…件", "\\u200b…"]);
});
