/** A search for many strings in one pass over a text. */

import { isWordChar } from "../matches.ts";

/**
 * An extra symbol between a letter or digit and anything else, so that whole words can be searched for as plain
 * strings.
 */
const WORD_EDGE = 0x10000;
const SYMBOLS = WORD_EDGE + 1;
const ROOT = 0;

type Entry<Value> = { length: number; value: Value; isSeen: boolean };

/**
 * Searches for many strings at once, by the Aho-Corasick algorithm. The trie is kept in flat arrays, because an output
 * may contain megabytes of findings: the nodes of one string follow each other, and only a branch takes a map entry.
 */
export class TextSearch<Value> {
  readonly #symbols: Int32Array;
  /** The value is 1 for a node that is the child of the node before it. */
  readonly #followsParent: Uint8Array;
  readonly #branches = new Map<number, number>();
  /** The node of the longest suffix that is in the trie too. */
  readonly #fallbacks: Int32Array;
  /** The node of the longest string that ends here, or the root. */
  readonly #matches: Int32Array;
  readonly #entries = new Map<number, Entry<Value>[]>();
  readonly #onFirstMatch: (value: Value) => void;
  #size = 1;

  /**
   * `words` match only where no letter or digit continues them. `onFirstMatch` is called once for each string that is
   * found, even inside a longer one.
   */
  constructor(
    strings: ReadonlyMap<string, Value>,
    words: ReadonlyMap<string, Value>,
    onFirstMatch: (value: Value) => void,
  ) {
    let capacity = 1;
    for (const text of strings.keys()) eachSymbol(text, false, () => capacity++);
    for (const text of words.keys()) eachSymbol(text, true, () => capacity++);
    this.#symbols = new Int32Array(capacity);
    this.#followsParent = new Uint8Array(capacity);
    this.#fallbacks = new Int32Array(capacity);
    this.#matches = new Int32Array(capacity);
    this.#onFirstMatch = onFirstMatch;
    for (const [text, value] of strings) this.#insert(text, false, value);
    for (const [text, value] of words) this.#insert(text, true, value);
    this.#link();
  }

  /** Visits the longest string that ends at each position. */
  search(text: string, visit: (start: number, end: number, value: Value) => void): void {
    if (this.#size === 1) return;
    let node = ROOT;
    eachSymbol(text, true, (symbol, end) => {
      node = this.#step(node, symbol);
      const match = this.#matches[node] ?? ROOT;
      if (match === ROOT) return;
      for (const { length, value } of this.#entries.get(match) ?? []) visit(end - length, end, value);
      this.#markSeen(match);
    });
  }

  #markSeen(longest: number): void {
    for (let node = longest; node !== ROOT; node = this.#matches[this.#fallbacks[node] ?? ROOT] ?? ROOT) {
      for (const entry of this.#entries.get(node) ?? []) {
        if (entry.isSeen) return;
        entry.isSeen = true;
        this.#onFirstMatch(entry.value);
      }
    }
  }

  #insert(text: string, isWord: boolean, value: Value): void {
    let node = ROOT;
    eachSymbol(text, isWord, (symbol) => {
      node = this.#child(node, symbol) ?? this.#addChild(node, symbol);
    });
    this.#matches[node] = node;
    this.#entries.set(node, [...(this.#entries.get(node) ?? []), { length: text.length, value, isSeen: false }]);
  }

  #addChild(parent: number, symbol: number): number {
    const node = this.#size++;
    this.#symbols[node] = symbol;
    if (node === parent + 1) this.#followsParent[node] = 1;
    else this.#branches.set(parent * SYMBOLS + symbol, node);
    return node;
  }

  #child(node: number, symbol: number): number | undefined {
    if (this.#followsParent[node + 1] === 1 && this.#symbols[node + 1] === symbol) return node + 1;
    return this.#branches.get(node * SYMBOLS + symbol);
  }

  #step(from: number, symbol: number): number {
    for (let node = from; ; node = this.#fallbacks[node] ?? ROOT) {
      const child = this.#child(node, symbol);
      if (child !== undefined || node === ROOT) return child ?? ROOT;
    }
  }

  /** Sets the fallbacks, breadth first, as each depends on shallower ones. */
  #link(): void {
    const branchesOf = new Map<number, number[]>();
    for (const [key, child] of this.#branches) {
      const parent = Math.floor(key / SYMBOLS);
      const siblings = branchesOf.get(parent) ?? [];
      siblings.push(child);
      branchesOf.set(parent, siblings);
    }
    const queue = new Int32Array(this.#size);
    let queued = 1;
    const link = (parent: number, child: number): void => {
      const fallback = parent === ROOT ? ROOT : this.#step(this.#fallbacks[parent] ?? ROOT, this.#symbols[child] ?? 0);
      this.#fallbacks[child] = fallback;
      this.#matches[child] ||= this.#matches[fallback] ?? ROOT;
      queue[queued++] = child;
    };
    for (const parent of queue) {
      if (this.#followsParent[parent + 1] === 1) link(parent, parent + 1);
      for (const child of branchesOf.get(parent) ?? []) link(parent, child);
    }
  }
}

/** Visits each symbol with the position in the text where it ends. `hasEdges` adds the edges at the text's two ends. */
function eachSymbol(text: string, hasEdges: boolean, visit: (symbol: number, end: number) => void): void {
  let isInWord = !hasEdges && isWordChar(text, 0);
  for (let index = 0; index < text.length; index++) {
    if (isWordChar(text, index) !== isInWord) {
      isInWord = !isInWord;
      visit(WORD_EDGE, index);
    }
    visit(text.charCodeAt(index), index + 1);
  }
  if (hasEdges && isInWord) visit(WORD_EDGE, text.length);
}
