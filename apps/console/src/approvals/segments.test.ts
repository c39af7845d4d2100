import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeTagCharacters, hidesCharacters, repeatedUnit, splitSegments } from "./segments.ts";

const kindsIn = (text: string) => splitSegments(text).map(({ kind }) => kind);
const inTags = (text: string) => String.fromCodePoint(...[...text].map((letter) => 0xe0000 + letter.charCodeAt(0)));

test.each([
  ["a letter", "Hello,\r\n\r\nThe terms are attached.  \n\n    - one\n\tAcme\n"],
  ["other scripts", "Grüße, こんにちは, नमस्ते, مرحبا, Tiếng Việt"],
  ["emoji", "Done ✔️ 👩🏽‍💻 👨‍👩‍👧‍👦"],
  ["a rule", `Notes\n${"-".repeat(40)}`],
])("%s is plain", (_name, text) => {
  expect(splitSegments(text)).toStrictEqual([{ kind: "plain", text }]);
});

test.each([
  ["a zero-width space", "pay\u200bpal", "hidden"],
  ["a turn of direction", "invoice\u202efdp.exe", "hidden"],
  ["a carriage return alone", "harmless\rsecret", "hidden"],
  ["a heap of marks", `a${"\u0301".repeat(20)}b`, "hidden"],
  ["selectors behind an emoji", "😀\ufe01\ufe02\ufe03b", "hidden"],
  ["empty lines", `Hello${"\n".repeat(60)}secret`, "padding"],
  ["a wide gap", `ann@acme.example,${" ".repeat(200)}eve@evil.example`, "padding"],
  ["blanks at a line's end", "Hello \t \t\nthere", "padding"],
  ["lines of dots", `Hello${".\n".repeat(300)}secret`, "repeat"],
])("%s is marked", (_name, text, kind) => {
  expect(kindsIn(text)).toStrictEqual(["plain", kind, "plain"]);
});

test("a space at either end is marked", () => {
  expect(kindsIn(" ann ")).toStrictEqual(["padding", "plain", "padding"]);
});

test("tag characters are spelled out, and a repeat gives its unit", () => {
  expect(decodeTagCharacters(splitSegments(`Hi${inTags("key 42")}`)[1].text)).toBe("key 42");
  expect(repeatedUnit(splitSegments("ab".repeat(90))[0].text)).toBe("ab");
  expect(splitSegments("a\u200b".repeat(90)).map(hidesCharacters)).toStrictEqual([true]);
});

test("the segments join to the text, and no plain one hides a character", () => {
  const unit = fc.constantFrom("a", " ", "\n", "\r", "\t", "\u200b", "\u202e", "\u{e0041}", "\ud800", "é", "😀");
  const run = fc.tuple(unit, fc.constantFrom(1, 1, 2, 60)).map(([text, times]) => text.repeat(times));
  const property = fc.property(fc.string({ unit: run }), (text) => {
    const segments = splitSegments(text);
    expect(segments.map((segment) => segment.text).join("")).toBe(text);
    for (const segment of segments)
      if (segment.kind === "plain") expect(segment.text).not.toMatch(/[\u200b\u202e\u{e0041}\p{Cs}]|\r(?!\n)/u);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
