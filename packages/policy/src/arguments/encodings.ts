/** Undoes the encodings and look-alike characters that could hide an address or a value from a condition. */

const NON_ASCII = /[\u0080-\uffff]/;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;

/** Small and full-width forms. Normalising a whole text would be quadratic in a run of combining marks. */
const WIDE_FORMS = /[\ufe50-\ufe6b\uff01-\uff5e]+/g;

/** Removes invisible characters and turns full-width forms into ASCII, which gives the text as a person sees it. */
export function normalizeVisible(text: string): string {
  if (!NON_ASCII.test(text)) return text;
  return text.replace(INVISIBLE, "").replace(WIDE_FORMS, (run) => run.normalize("NFKC"));
}

const ENCODED_WORD = /=\?[\w*-]{1,40}\?([bq])\?([^?\s]*)\?=(?:\s+(?==\?))?/gi;
const PERCENT_RUN = /(?:%[0-9a-f]{2}){1,1024}/gi;
const CHARACTER_ESCAPE = /&#(\d{1,7});?|&#x([0-9a-f]{1,6});?|\\u([0-9a-f]{4})|\\x([0-9a-f]{2})/gi;

function decodePercent(text: string): string {
  return text.replace(PERCENT_RUN, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}

/** Decodes an RFC 2047 encoded word. Its charset is ignored, since only text that is an address in UTF-8 matters. */
function decodeWord(_word: string, encoding: string, payload: string): string {
  if (encoding.toLowerCase() === "b") return Buffer.from(payload, "base64").toString();
  return decodePercent(payload.replaceAll("=", "%").replaceAll("_", " "));
}

function decodeCharacter(written: string, decimal?: string, entity?: string, unit?: string, byte?: string): string {
  const code = decimal === undefined ? Number.parseInt(entity ?? unit ?? byte ?? "", 16) : Number(decimal);
  return code <= 0x10ffff ? String.fromCodePoint(code) : written;
}

/** Decodes character references and escapes, as a web page or Markdown would. */
export function decodeReferences(text: string): string {
  return text.replace(CHARACTER_ESCAPE, decodeCharacter).replaceAll("&commat;", "@").replaceAll("&period;", ".");
}

/** Removes one layer of each encoding that a mail or web library might decode. */
export function decode(text: string): string {
  const unescaped = decodeReferences(text.replace(ENCODED_WORD, decodeWord));
  return normalizeVisible(decodePercent(unescaped));
}
