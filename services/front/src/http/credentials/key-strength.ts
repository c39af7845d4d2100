/** Refuses keys that a person chose and that are easy to guess. */

import type { NewKey } from "@headgate/schemas";
import { ZxcvbnFactory } from "@zxcvbn-ts/core";
import { adjacencyGraphs, dictionary } from "@zxcvbn-ts/language-common";

/** The advice that goes with each refusal of a weak key. */
export const HOW_TO_MAKE_A_KEY = "Set it to the output of `openssl rand -hex 24`";

const KEY_CHARS_MIN = 12;
/** Just above zxcvbn's estimate for any three trivial parts, such as a common word, a dash and a run of digits. */
const GUESSES_MIN = 1.1e8;
/** The estimate gets slow on long text, and a key whose start is strong is strong. */
const EXAMINED_CHARS_MAX = 64;
/** One word, with a few digits or signs before or after it. */
const DECORATED_WORD = /^[^a-z]{0,5}([a-z]+)[^a-z]{0,5}$/i;
/** The words and signs that examples put where a key belongs. */
const PLACEHOLDER_PARTS = new RegExp(
  "headgate hg admin runtime operator api key secret token password your my the here goes change replace insert enter paste put me this with please example sample placeholder dummy todo x{3,} [-_.<>{}$]"
    .split(" ")
    .join("|"),
  "gi",
);
const BESIDE_PLACEHOLDER_CHARS_MAX = 3;

let estimator: WeakRef<ZxcvbnFactory> | undefined;

/** Why a key that a person chose could be guessed, or null if it is good enough. The reason never quotes the key. */
export function weaknessOf(key: string): string | null {
  if (key.length < KEY_CHARS_MIN) return `it is shorter than ${KEY_CHARS_MIN} characters`;
  const word = DECORATED_WORD.exec(key)?.[1] ?? "";
  const isWord = key.length - word.length <= 6 && guessesFor(word) < 1e6;
  if (isWord || guessesFor(key) < GUESSES_MIN) return "it is a common password, a word, a repeat or a sequence";
  if (key.replace(PLACEHOLDER_PARTS, "").length <= BESIDE_PLACEHOLDER_CHARS_MAX) return "it is a placeholder";
  return null;
}

/**
 * Gives a check for keys that an earlier start took from the environment. Such a key stays in the log when its variable
 * is removed, and the log has only its digest, so it is judged when it is first shown. `checked` passed at this start.
 */
export function storedKeyCheck(checked: readonly (string | undefined)[]): (key: NewKey, secret: string) => boolean {
  const isWeakByDigest = new Map<string, boolean>();
  return ({ fromEnvironment, digest }, secret) => {
    if (!fromEnvironment) return false;
    const isWeak = isWeakByDigest.get(digest) ?? (!checked.includes(secret) && weaknessOf(secret) !== null);
    isWeakByDigest.set(digest, isWeak);
    return isWeak;
  };
}

function guessesFor(text: string): number {
  // Its tables take several megabytes and are rarely needed after the start, so they may be garbage collected.
  const zxcvbn =
    estimator?.deref() ??
    new ZxcvbnFactory({
      dictionary: { ...dictionary, userInputs: ["headgate"] },
      graphs: adjacencyGraphs,
      maxLength: EXAMINED_CHARS_MAX,
      l33tMaxSubstitutions: 8,
    });
  estimator = new WeakRef(zxcvbn);
  return zxcvbn.check(text).guesses;
}
