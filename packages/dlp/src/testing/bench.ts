// Prints the scan's speed by shape and size: npx tsx services/recorder/src/dlp/testing/bench.ts [SHAPE…]
import { scan } from "../scan.ts";
import { base64, generated } from "./outputs.ts";

const SIZES_MB = [1, 10, 30];
const RUNS = 3;
/** Every output ends in this, so that a scan which stopped early cannot pass for a fast one. */
const FINDING = "536-90-4399";

type Piece = (index: number) => string;
type Shape = { build: (chars: number) => string; patterns?: { tag: string; pattern: string }[] };

function fill(chars: number, piece: Piece): string {
  const pieces: string[] = [];
  for (let length = 0; length < chars; length += pieces.at(-1)?.length ?? 0) pieces.push(piece(pieces.length));
  return pieces.join("");
}

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
const text = (piece: Piece) => (chars: number) => `"${fill(chars, (index) => escaped(piece(index)))}"`;
const list = (piece: Piece) => (chars: number) => `[${fill(chars, (index) => `${piece(index)},`)}0]`;

const sentence: Piece = (index) =>
  `In week ${index} the team closed most of its tickets, and the review moved to Tuesday: the numbers look fine. `;
const prose = text((index) => sentence(index) + (index % 4 === 0 ? "\n\n" : ""));
const issue: Piece = (index) =>
  JSON.stringify({
    id: index,
    node_id: generated(20, index),
    title: `Export ${index} times out`,
    url: `https://api.acme.com/repos/acme/site/issues/${index}`,
    user: { login: "ann", email: "ann@acme.com" },
    labels: [{ name: "bug" }],
    created_at: "2026-03-09T10:00:00Z",
    body: sentence(index),
  });
const nested = (json: string, depth: number): string =>
  depth === 0 ? json : nested(JSON.stringify([json]), depth - 1);

const SHAPES: Record<string, Shape> = {
  json: { build: list(issue) },
  "json-10-patterns": {
    build: list(issue),
    patterns: Array.from({ length: 10 }, (_, index) => ({ tag: `t${index}`, pattern: `(?i)\\bM${index}-\\d{8}\\b` })),
  },
  prose: { build: prose },
  csv: { build: text((index) => (index === 0 ? "id,name,date,total\n" : `${index},Blue Door,2026-03-09,19.90\n`)) },
  "one-line": { build: text(sentence) },
  digits: { build: text((index) => `${index}`) },
  base64: { build: (chars) => `"${base64(fill(chars * 0.75, sentence))}"` },
  "deep-escapes": { build: list((index) => nested(`{"note":"row ${index}"}`, 8)) },
  "tiny-keys": { build: (chars) => `{${fill(chars, (index) => `"${index.toString(36)}":1,`)}"":1}` },
  "near-matches": {
    build: text((index) => `ssn: 000-90-${1000 + (index % 9000)} card 4111 1111 1111 1112 password=$PW_${index}\n`),
  },
};

async function megabytesPerSecond({ build, patterns = [] }: Shape, sizeMb: number): Promise<number> {
  const json = `[${build(sizeMb * 1e6)},"${FINDING}"]`;
  const timesMs: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const startMs = performance.now();
    const tags = await scan(json, patterns);
    timesMs.push(performance.now() - startMs);
    if (tags.join() !== "PII,SSN") throw new Error(`Expected the tags PII and SSN, but got [${tags}]`);
  }
  return json.length / 1000 / Math.min(...timesMs);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SHAPES);
console.log(`MB/s, best of ${RUNS}`.padEnd(18) + SIZES_MB.map((size) => `${size} MB`.padStart(8)).join(""));
for (const name of names) {
  const shape = SHAPES[name];
  if (shape === undefined) throw new Error(`No shape is named ${name}. Choose from ${Object.keys(SHAPES).join(", ")}`);
  let row = name.padEnd(18);
  for (const sizeMb of SIZES_MB) row += (await megabytesPerSecond(shape, sizeMb)).toFixed(1).padStart(8);
  console.log(row);
}
