const CHUNK = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const UNPRONOUNCEABLE = /^[^aeiouy]*$|[^aeiouy]{5}|[aeiou]{4}|q[^ul]|^[a-f]+$/i;
const SAMPLE_CHARS = 128;

/**
 * Whether a value looks generated and not written. Shannon entropy cannot tell: at these lengths a name in code, such
 * as `getAuthorizationCode`, scores as high as a key does. What sets them apart is how much of the value is words.
 */
export function looksRandom(value: string): boolean {
  const sample = value.slice(0, SAMPLE_CHARS);
  let chars = 0;
  let charsInWords = 0;
  for (const chunk of sample.match(CHUNK) ?? []) {
    chars += chunk.length;
    if (isWord(chunk)) charsInWords += chunk.length;
  }
  return charsInWords < chars * 0.55 && new Set(sample).size >= Math.min(8, sample.length / 2) && !isCounting(sample);
}

function isWord(chunk: string): boolean {
  if (chunk.length < 3 || UNPRONOUNCEABLE.test(chunk)) return false;
  return chunk.replace(/[aeiouy]/gi, "").length <= chunk.length * 0.8;
}

/** "abcdef123456" has no words and many characters, and is still nobody's key. */
function isCounting(value: string): boolean {
  let steps = 0;
  for (let index = 1; index < value.length; index++) {
    if (value.charCodeAt(index) - value.charCodeAt(index - 1) === 1) steps++;
  }
  return steps > value.length * 0.6;
}
