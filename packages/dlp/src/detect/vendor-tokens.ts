/** Finds API keys and tokens by their vendors' prefixes, with secretlint's rules and a list of further formats. */

import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";
import { type Findings, secretValue } from "../findings.ts";
import { anyOf, createRunSearch, eachMatch, endOf, matchFrom, type Range, someMatch } from "../matches.ts";
import { isPlaceholder } from "./placeholder.ts";
import { looksRandom } from "./randomness.ts";

/**
 * The secretlint rules that are run. Filters are left out, as they let a comment in the text hide findings. So are the
 * rules that need more than one word of text: secret.ts covers those, for more schemes and key formats.
 */
const SECRETLINT_RULES = rules.filter(
  ({ meta }) =>
    meta.type === "scanner" && !/-(?:aws|gcp|privatekey|basicauth|database-connection-string)$/.test(meta.id),
);

/** Prefixes that secretlint lacks, or knows at one length only. */
const PREFIXED = new RegExp(
  `(?<![A-Za-z\\d])(?:${
    anyOf(
      "",
      // A signed URL shows its AWS key id to everyone who gets the link.
      /(?<!Credential=|AWSAccessKeyId=)A[KS]IA[A-Z\d]{16}(?![A-Za-z\d+/])/,
      /AIza[\w-]{35}(?![\w+/-])|ya29\.[\w.-]{30,200}|GOCSPX-[\w-]{24,40}|1\/\/0[\w-]{40,200}/,
      /[sr]k_(?:live|test)_[A-Za-z\d]{16,200}|whsec_[A-Za-z\d+/]{24,100}|sq0(?:atp|csp)-[\w-]{22,60}/,
      /sk-(?:ant|proj|svcacct|admin|or)-[\w-]{24,200}|(?:sk|xai|pplx)-[A-Za-z\d]{32,200}|(?:hf|r8)_[A-Za-z\d]{34,40}/,
      /gh[pousr]_[A-Za-z\d]{30,200}|github_pat_\w{40,200}|gl(?:rt|dt|ptt|cbt|oas|ft|ffct|imt|agent|soat)-[\w-]{20,100}|ATATT3[\w-]{40,200}/,
      /pypi-AgE[\w-]{40,200}|rubygems_[\da-f]{48}|do[opr]_v1_[\da-f]{64}|sbp_[\da-f]{40}|dp\.(?:pt|st|sa)\.[\w.]{40,80}/,
      /xox[es][.-][\w.-]{24,200}|\d{8,10}:AA[\w-]{33}(?![\w-])|discord(?:app)?\.com\/api\/webhooks\/\d{17,20}\/[\w-]{60,80}/,
      /SG\.[\w-]{22}\.[\w-]{43}|xkeysib-[\da-f]{64}|[\da-f]{32}-us\d\d?(?![\w-])|PMAK-[\da-f]{24}-[\da-f]{34}/,
      /AGE-SECRET-KEY-1[A-Z\d]{58}|tskey-[a-z]{3,8}-[\w-]{24,80}|sntry[su]_[\w+/]{40,200}|hv[sbr]\.[\w-]{24,200}/,
      /hooks\.slack\.com\/(?:services|workflows|triggers)\/[TE][A-Z\d]{6,14}(?:\/[A-Z\d]{6,24}){1,2}\/[A-Za-z\d]{20,40}/,
      /IncomingWebhook\/[\da-f]{32}\/[\da-f-]{36}/,
      // Hosting and databases: Supabase, Netlify, Fly, Heroku, Render, PlanetScale, Neon, Aiven, Pulumi, Terraform.
      /sb_secret_[\w-]{24,60}|nf[pcoub]_[A-Za-z\d]{32,60}|fo1_[\w-]{43}|fm[12][ar]?_[A-Za-z\d+/]{80,200}|HRKU-[\w-]{36,80}/,
      /rnd_[A-Za-z\d]{24,40}|pscale_(?:tkn|pw|oauth)_[\w.-]{32,64}|napi_[a-z\d]{48,80}|AVNS_[\w-]{16,24}/,
      /pul-[\da-f]{40}|[A-Za-z\d]{14}\.atlasv1\.[\w-]{60,90}|sha256~[\w-]{43}|cf(?:k|ut|at)_[A-Za-z\d]{40,60}/,
      // Clouds: Microsoft Entra's client secrets, Amazon Bedrock and Alibaba.
      /[\w~.-]{3}\dQ~[\w~.-]{31,34}|ABSK[A-Za-z\d+/]{100,200}|bedrock-api-key-[A-Za-z\d+/]{40,200}|LTAI[A-Za-z\d]{20}(?![\w+/])/,
      // Builds and registries: CircleCI, Buildkite, Artifactory, NuGet, JSR, Deno, SonarQube, Sourcegraph.
      /CCI(?:PAT|PRJ)_\w{50,80}|bk[a-z]{2,3}_[\da-f]{40}|AKCp[A-Za-z\d]{69}|cmVmdGtu[A-Za-z\d]{56}|oy2[a-z\d]{43}(?![\w+/])/,
      /(?:jsr[pw]|dd[po])_[A-Za-z\d]{32,40}|sq[upa]_[\da-f]{40}/,
      /sgp_(?:\w{5,16}_)?[\da-f]{40}|GR1348941[\w-]{20}|ATCTT3[\w-]{40,200}/,
      // Models and their tools: LangSmith, Langfuse, Pinecone, Tavily, Firecrawl, NVIDIA, Fireworks, Cerebras, Jina.
      /lsv2_(?:pt|sk)_[\da-f]{32}|sk-lf-[\da-f-]{36}|pcsk_\w{50,90}|tvly-[\w-]{28,60}|(?<![_-])fc-[\da-f]{32}(?![\w-])|nvapi-[\w-]{60,80}/,
      /fw_[A-Za-z\d]{22,24}(?!\w)|csk-[a-z\d]{40,60}|jina_[\w-]{56,70}|sk_[\da-f]{48}(?!\w)|api_org_[A-Za-z]{34}|wandb_v1_\w{60,90}/,
      // Resend, Mailgun, Airtable, Notion, HubSpot, Mapbox, New Relic, PostHog, Dynatrace, Dropbox, Discord.
      /re_[A-Za-z\d]{8}_[A-Za-z\d]{24}(?!\w)|(?<![_-])key-[\da-f]{32}(?![\w.-])|pat[A-Za-z\d]{14}\.[\da-f]{64}|secret_[A-Za-z\d]{43}(?!\w)/,
      /pat-(?:na|eu)\d-[\da-f-]{36}|sk\.eyJ[\w-]{40,200}|NRAK-[A-Z\d]{27}|ph[xs]_[A-Za-z\d]{40,60}|dt0[cs]\d\d\.[A-Z\d]{24}\.[A-Z\d]{64}/,
      /sl\.(?:u\.)?[\w-]{130,200}|[MNO][DTjz][A-Za-z\d]{22,24}\.[\w-]{6}\.[\w-]{27,38}(?![\w.-])/,
    ).source
  })`,
  "g",
);

const WORD_CHARS_MIN = 20;
const nextWord = createRunSearch(/[\w+/=.:~-]/, WORD_CHARS_MIN);
const REST_OF_TOKEN = /[\w-]*/y;
/** A long token is likely to be base64, or several parts joined by dots. */
const REST_OF_LONG_TOKEN = /[\w+/=.-]*[\w+/=-]/y;
const LONG_TOKEN_CHARS = 64;
const AWS_SECRET = /(?<![\w+/])[A-Za-z\d+/]{40}(?![\w+/=])/g;
const HASH_OR_TIME = /^[\da-fTZ:.+-]*$/;
/** Some rules backtrack badly on a long word. Windows overlap by more than the longest token that a rule knows. */
const WINDOW_CHARS = 8192;
const OVERLAP_CHARS = 1536;

/** Collects the long words of an output, since only those can be tokens, and then searches them all at once. */
export class VendorTokens {
  readonly #findings: Findings;
  readonly #words: string[] = [];

  constructor(findings: Findings) {
    this.#findings = findings;
  }

  collect(text: string): void {
    if (this.#findings.isSettled("secret")) return;
    for (let run = nextWord(text, 0); run; run = nextWord(text, run.end)) {
      const word = text.slice(run.start, run.end);
      if (!HASH_OR_TIME.test(word)) this.#words.push(word);
    }
  }

  async search(): Promise<void> {
    if (this.#findings.isSettled("secret")) return;
    const text = this.#words.join("\n");
    const tokens: Range[] = [];
    const isEnough = (): boolean => tokens.length > 0 && !this.#findings.keepsValues;
    someMatch(PREFIXED, text, (match) => {
      if (isReal(match[0])) tokens.push({ start: match.index, end: endOf(match) });
      return isEnough();
    });
    for (let offset = 0; offset < text.length && !isEnough(); offset += WINDOW_CHARS - OVERLAP_CHARS) {
      for (const { start, end } of await runSecretlint(text.slice(offset, offset + WINDOW_CHARS))) {
        tokens.push({ start: offset + start, end: offset + end });
      }
    }
    if (tokens.length > 0) this.#findings.add("secret", () => wholeTokens(text, tokens).map(secretValue));
  }
}

/**
 * Extends each match to its whole token, as a pattern may match only the start. An AWS secret key has no prefix, so it
 * is found through its id.
 */
function wholeTokens(text: string, matches: Range[]): string[] {
  const tokens: string[] = [];
  let readTo = 0;
  for (const { start, end } of matches.sort((a, b) => a.start - b.start)) {
    tokens.push(text.slice(start, end));
    if (end <= readTo) continue;
    const rest = end - start >= LONG_TOKEN_CHARS || /[+=]/.test(text.charAt(end)) ? REST_OF_LONG_TOKEN : REST_OF_TOKEN;
    readTo = end + (matchFrom(rest, text, end)?.[0].length ?? 0);
    tokens.push(text.slice(start, readTo));
  }
  if (tokens.some((token) => /^A[KS]IA/.test(token))) {
    eachMatch(AWS_SECRET, text, ([word]) => {
      if (/[A-Z]/.test(word) && /[a-z]/.test(word) && looksRandom(word)) tokens.push(word);
    });
  }
  return tokens;
}

/**
 * Whether a match is a real token. The prefix is evidence enough, unless a mask or plain words follow it, as in
 * `npm_config_…`.
 */
function isReal(token: string): boolean {
  return !isPlaceholder(token.slice(-32)) && /[A-Za-z\d]{15}|[A-Z]\d|\d[A-Za-z]|[a-z][A-Z]/.test(token.slice(4));
}

/** The rules are run directly, because secretlint's core keeps a profiler entry for every rule of every run. */
async function runSecretlint(content: string): Promise<Range[]> {
  const found: Range[] = [];
  const context: SecretLintRuleContext = {
    sharedOptions: {},
    createTranslator: () => (messageId) => ({ message: "", messageId: String(messageId), data: undefined }),
    report: ({ range: [start, end] }) => {
      if (isReal(content.slice(start, end))) found.push({ start, end });
    },
    ignore: () => {},
  };
  const source = oneLineSource(content);
  for (const rule of SECRETLINT_RULES) await rule.create(context, {}).file?.(source);
  return found;
}

function oneLineSource(content: string): SecretLintSourceCode {
  const indexToPosition = (column: number) => ({ line: 1, column });
  return {
    content,
    contentType: "text",
    hasBOM: false,
    ext: "",
    filePath: "output",
    physicalFilePath: undefined,
    getFilePath: () => "output",
    getPhysicalFilePath: () => undefined,
    indexToPosition,
    positionToIndex: ({ column }) => column,
    rangeToLocation: ([start, end]) => ({ start: indexToPosition(start), end: indexToPosition(end) }),
    locationToRange: ({ start, end }) => [start.column, end.column],
  };
}
