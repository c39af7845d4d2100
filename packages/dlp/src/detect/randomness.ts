/** Tells generated values, such as keys, from names and words that a person wrote. */

const CHUNK = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const UNPRONOUNCEABLE = /^[^aeiouy]*$|[^aeiouy]{5}|[aeiou]{4}|q[^ul]|j[^aeious]|[vwx][^aeiouyhlnrspct]|^[a-f]+$/i;
const SAMPLE_CHARS = 128;
const WORD_SHARE_MAX = 0.6;
/** Written names change between capitals, small letters and digits less often than this, on average. */
const CHUNK_CHARS_MIN = 3;

/**
 * Whether a value looks generated and not written. Shannon entropy cannot tell: at these lengths a name in code, such
 * as `getAuthorizationCode`, scores as high as a key does. What sets them apart is how much of the value is words.
 */
export function looksRandom(value: string): boolean {
  const sample = value.slice(0, SAMPLE_CHARS);
  if (new Set(sample).size < Math.min(8, sample.length / 2) || isCounting(sample)) return false;
  const chunks = sample.match(CHUNK) ?? [];
  const chars = chunks.join("").length;
  // Capitals in a row are a word only where there are no small letters, as in a constant's name.
  const isUpperCase = !/[a-z]/.test(sample);
  const words = chunks.filter((chunk) => (isUpperCase || /[a-z]/.test(chunk)) && isWord(chunk));
  const isChoppy = chars < chunks.length * CHUNK_CHARS_MIN;
  // A long number, as in `Ed25519PrivateKey`, says no more against the words around it than a short one.
  const wordShare = words.join("").length / chunks.join("").replace(/\d{3,}/g, "00").length;
  // Abbreviations are no words either, so letters alone have more to show.
  if (!/\d/.test(sample)) return wordShare < WORD_SHARE_MAX && (isChoppy || (wordShare === 0 && chars >= 16));
  return wordShare < WORD_SHARE_MAX || isChoppy;
}

function isWord(chunk: string): boolean {
  if (chunk.length < 3 || UNPRONOUNCEABLE.test(chunk)) return false;
  return chunk.replace(/[aeiouy]/gi, "").length <= chunk.length * 0.8;
}

/**
 * Whether a value mostly counts upwards. "abcdef123456" has no words and many characters, and is still nobody's key.
 */
function isCounting(value: string): boolean {
  let steps = 0;
  for (let index = 1; index < value.length; index++) {
    if (value.charCodeAt(index) - value.charCodeAt(index - 1) === 1) steps++;
  }
  return steps > value.length * 0.6;
}
