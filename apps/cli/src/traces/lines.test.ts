import fc from "fast-check";
import { expect, test } from "vitest";
import { LINE_CHARS_MAX, linesOf } from "./lines.ts";

async function read(chunks) {
  const lines = [];
  for await (const batch of linesOf(chunks)) lines.push(...batch);
  return lines;
}

const ENCODINGS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`),
  (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
];

test("the encoding, the line endings and where chunks break change neither a line nor its number", async () => {
  // U+010A and U+0A0D hold the bytes of a line ending in UTF-16.
  const text = fc.constantFrom("", "x", "é😀", "a\u2028b\u0085c", "\u010a\u0a0d", "\ufffd");
  const property = fc.asyncProperty(
    fc.array(text),
    fc.constantFrom("\n", "\r\n", "\r"),
    fc.constantFrom(...ENCODINGS),
    fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 10, max: 99 })),
    async (texts, ending, encode, size) => {
      const bytes = encode(texts.join(ending));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      const wanted = texts.map((text, at) => ({ number: at + 1, text })).filter(({ text }) => text !== "");
      expect(await read(chunks)).toStrictEqual(wanted);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  ["Windows-1252", Buffer.from("a\nb\ncafé\nd", "latin1"), 3],
  ["UTF-16 with no mark", Buffer.from("a\nb", "utf16le"), 1],
  ["a NUL among sound lines", Buffer.from("a\nb\nc\0\nd\ne"), 3],
  ["a character cut in two", Buffer.from("a\né").subarray(0, -1), 2],
])("%s is refused with its line", async (_, bytes, number) => {
  await expect(read([bytes])).rejects.toThrow(`line ${number}: it is not UTF-8 text.`);
});

test("a line with no end is refused at the limit", async () => {
  const chunk = Buffer.alloc(LINE_CHARS_MAX / 4, "x");
  let sent = 0;
  function* endless() {
    for (;;) {
      sent += 1;
      yield chunk;
    }
  }
  await expect(read(endless())).rejects.toThrow("line 1: it is longer than 40000000 characters.");
  expect(sent).toBe(5);
});
