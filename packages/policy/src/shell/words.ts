/** Expands the words of a command, as bash does, into all the values that each may have. */

import {
  type ArithmeticExpression,
  type ParameterExpansionPart,
  type ParsedScript,
  parse,
  type Word as Syntax,
  type WordPart,
} from "unbash";
import { hasUnknown, SHELL_LIMITS, UNKNOWN, type Word } from "./results.ts";
import type { ShellState } from "./shell.ts";
import { removed, replaced, sliced } from "./string-operations.ts";

/** The texts that a command may print, as far as they can be predicted. */
export type Output = readonly string[];
export const UNKNOWN_OUTPUT: Output = [UNKNOWN];

export function literal(text: string): Word {
  return { values: [text], isOne: true, text };
}

/** What `<(...)` becomes. */
export const SUBSTITUTED_FILE = "/dev/fd/63";

const PLAIN_SUBSTITUTION = /\$\([^()\\`#]*\)/g;
const FILE_TEXT = /^(?:--[\w-]+=)?"?v?\$\(cat ([\w./-]+)\)"?$/;
const NUMBER = /^\s*-?\w*\s*$/;

/** Expands quotes, variables, braces, arithmetic and substitutions. `run` walks the script of a substitution. */
export class Expander {
  readonly #shell: ShellState;
  readonly #run: (script: ParsedScript | undefined) => Output;

  constructor(shell: ShellState, run: (script: ParsedScript | undefined) => Output) {
    this.#shell = shell;
    this.#run = run;
  }

  word({ parts, value, text }: Syntax): Word {
    if (/^~[-+\d]/.test(text)) {
      this.text(parts ?? []);
      return { values: [UNKNOWN], isOne: true };
    }
    if (!parts) return literal(value);
    const values = this.text(parts);
    if (parts.every(isFixed)) return literal(values[0] ?? "");
    const textOf = FILE_TEXT.exec(text)?.[1];
    const source = textOf === undefined ? {} : { textOf };
    if (!parts.some(splits)) return { values, isOne: parts.every(staysOne), ...source };
    const fields = values.flatMap((whole) => (hasUnknown(whole) ? [whole, UNKNOWN] : this.#fieldsOf(whole)));
    return { values: [...new Set(fields)], isOne: false, ...source };
  }

  /** Splits a value into fields. With another `IFS`, spaces may not split it. */
  #fieldsOf(whole: string): string[] {
    const fields = whole.split(/[ \t\n]+/);
    return this.#shell.variables.givenTo("IFS").length > 0 ? [...fields, ...whole.split("\n")] : fields;
  }

  /** Expands parts without splitting them, as in an assignment or a here-document. */
  text(parts: readonly WordPart[]): readonly string[] {
    return this.#shell.nested(() => this.joined(parts.map((part) => this.#part(part))));
  }

  unsplit(word: Syntax): readonly string[] {
    return word.parts ? this.text(word.parts) : [word.value];
  }

  /**
   * Checks values that are used as numbers. Bash evaluates a variable's text as arithmetic too, and runs the commands
   * in any subscript in it.
   */
  number(values: readonly string[]): void {
    for (const value of values) {
      if (!NUMBER.test(value) && !/^\$\{\w+\}$/.test(value)) this.#shell.programs.markUncertain();
      else if (/^[\s-]*[A-Za-z_]/.test(value)) {
        const inner = this.#shell.valuesOf(value.replace(/\W/g, ""));
        this.#shell.spend(0, inner.length);
        if (!inner.every((text) => /^(?:-?\d*|\$\{\w+\})$/.test(text))) this.#shell.programs.markUncertain();
      }
    }
  }

  /** The parser is lenient with arithmetic and drops what it cannot place, so the text itself is checked too. */
  arithmeticText(written: string): void {
    const substitutions = written.match(PLAIN_SUBSTITUTION) ?? [];
    for (const substitution of substitutions) this.number(this.#run(parse(substitution.slice(2, -1))));
    if (substitutions.length > 0) this.#shell.programs.markUncertain();
    const text = written
      .replace(PLAIN_SUBSTITUTION, "0")
      .replace(/\$\{#\w+\[[@*]\]\}/g, "0")
      .replace(/"(\$\w+|\$\{\w+\})"/g, "$1");
    if (/['"`\\[]/.test(text)) this.#shell.markAllUncertain();
    else if (/\$\(|\$\{(?!#?\w+\})/.test(text)) this.#shell.programs.markUncertain();
    this.number(text.match(/\w+/g) ?? []);
  }

  arithmetic(node: ArithmeticExpression | undefined): void {
    if (!node) return;
    this.#shell.nested(() => {
      if (node.type === "ArithmeticWord") this.number(this.#arithmeticWord(node.value, node.parts));
      else if (node.type === "ArithmeticCommandExpansion") this.number(this.#run(node.script));
      else for (const operand of operandsOf(node)) this.arithmetic(operand);
    });
  }

  #arithmeticWord(value: string, parts: readonly WordPart[] | undefined): readonly string[] {
    if (parts) return this.text(parts);
    return /^\$(?:\w+|[?$!#])$/.test(value) ? this.#shell.valuesOf(value.slice(1)) : [value];
  }

  joined(pieces: readonly (readonly string[])[]): readonly string[] {
    let wholes: readonly string[] = [""];
    for (const piece of pieces) {
      const ends = wholes.length * piece.length > SHELL_LIMITS.alternativesMax ? [UNKNOWN] : piece;
      wholes = wholes.flatMap((start) => ends.map((end) => start + end));
      this.#shell.spend(0, wholes.length);
    }
    for (const whole of wholes) this.#shell.spend(whole.length);
    return [...new Set(wholes)];
  }

  #part(part: WordPart): readonly string[] {
    switch (part.type) {
      case "Literal":
      case "SingleQuoted":
      case "AnsiCQuoted":
        return [part.value];
      case "DoubleQuoted":
      case "LocaleString":
        return this.text(part.parts);
      case "Glob":
        return part.parts ? this.text(part.parts).map((members) => `[${members}]`) : [part.text];
      case "SimpleExpansion":
        return this.#shell.valuesOf(part.text.slice(1));
      case "ParameterExpansion":
        return this.#parameter(part);
      case "CommandExpansion":
        return this.#run(part.script);
      case "ProcessSubstitution":
        if (part.operator === ">") this.#shell.flow.withAnyInput(() => this.#run(part.script));
        else this.#run(part.script);
        return [SUBSTITUTED_FILE];
      case "ArithmeticExpansion":
        this.arithmeticText(part.text.slice(2));
        this.arithmetic(part.expression);
        return ["0"];
      case "BraceExpansion":
        return (part.parts ? this.text(part.parts) : [part.text.slice(1, -1)]).flatMap(alternativesOf);
      case "ExtendedGlob":
        // To zsh, `*(e:command:)` runs a command.
        this.#shell.programs.markUncertain();
        this.text(part.parts ?? []);
        return [UNKNOWN];
    }
  }

  #parameter({ text, parameter, prefix, index, operation }: ParameterExpansionPart): readonly string[] {
    const shell = this.#shell;
    const isKeys = prefix === "!" && /^[@*]$/.test(index?.text ?? "") && !operation;
    if ((prefix === "!" && !isKeys) || !/^(?:\w+|[@*?$!#-])$/.test(parameter)) shell.markAllUncertain();
    // Whether a single quote in here quotes anything depends on what stands around it, and on the version of bash.
    if (text.includes("'") && /\$['(]|`/.test(text)) shell.markAllUncertain();
    if (index && !/^[@*]$/.test(index.text)) this.number(this.unsplit(index));
    // `${#name}` and `${name:+text}` show only whether it is set.
    const isTest = prefix === "#" || (operation?.type === "Default" && operation.operator.endsWith("+"));
    const own = shell.withDisclosure(isTest ? "nothing" : "all", () => shell.valuesOf(parameter));
    const values = prefix === "#" ? ["0"] : isKeys ? ["0", ...own] : own;
    switch (operation?.type) {
      case undefined:
        return values;
      case "Default": {
        const others = this.unsplit(operation.operand);
        if (operation.operator.endsWith("=")) shell.assign(parameter, others);
        return [...(isTest ? [""] : values), ...others];
      }
      case "Slice": {
        const { offset, length } = operation;
        // To zsh, these take a part of a path.
        if (/^[htre]$/.test(offset.text)) return values.flatMap((value) => [value, "*"]);
        for (const bound of [offset, length]) if (bound) this.number(this.unsplit(bound));
        // Of a list, a slice takes whole items.
        const items = index || /[@*]/.test(parameter) ? values : [];
        return [...items, ...values.flatMap((value) => sliced(value, offset.text, length?.text))];
      }
      case "Replace": {
        const [patterns, others] = [this.#patterns(operation.pattern), this.unsplit(operation.replacement)];
        return this.#operated(values, patterns, (value, pattern) =>
          others.flatMap((other) => {
            shell.spend(value.length * (1 + other.length));
            return replaced(value, operation.operator, pattern, other);
          }),
        );
      }
      case "Remove":
        return this.#operated(values, this.#patterns(operation.operand), (value, pattern) =>
          removed(value, operation.operator, pattern),
        );
      case "CaseModification":
        if (operation.operand) this.unsplit(operation.operand);
        return values.flatMap((value) => [value, value.toLowerCase(), value.toUpperCase()]);
      case "Transform":
      case "Names":
      case "Unknown":
        shell.markAllUncertain();
        return [UNKNOWN];
    }
  }

  /**
   * Expands a pattern. A quoted wildcard is a plain character, which its value no longer shows, so such a pattern is
   * unknown.
   */
  #patterns(word: Syntax): readonly string[] {
    const patterns = this.unsplit(word);
    return /["'\\]/.test(word.text) && patterns.some((pattern) => /[*?]/.test(pattern)) ? [UNKNOWN] : patterns;
  }

  #operated(values: Output, patterns: Output, operate: (value: string, pattern: string) => string[]): string[] {
    return values.flatMap((value) =>
      patterns.flatMap((pattern) => {
        this.#shell.spend(8 * (value.length + pattern.length));
        return operate(value, pattern);
      }),
    );
  }
}

function operandsOf(node: ArithmeticExpression): readonly ArithmeticExpression[] {
  if (node.type === "ArithmeticBinary") return [node.left, node.right];
  if (node.type === "ArithmeticTernary") return [node.test, node.consequent, node.alternate];
  if (node.type === "ArithmeticUnary") return [node.operand];
  return node.type === "ArithmeticGroup" ? [node.expression] : [];
}

/** The alternatives that the inside of a pair of braces stands for. */
function alternativesOf(inside: string): readonly string[] {
  if (/^-?\d+\.\.-?\d+(?:\.\.-?\d+)?$/.test(inside)) return inside.split("..", 2);
  if (/^[a-z]\.\.[a-z]$/i.test(inside)) return ["?"];
  return /[{}\\]/.test(inside) || !inside.includes(",") ? [UNKNOWN] : inside.split(",");
}

function isFixed(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isFixed);
  return part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted";
}

function splits(part: WordPart): boolean {
  if (part.type === "BraceExpansion") return part.parts?.some(splits) ?? false;
  return part.type === "SimpleExpansion" || part.type === "ParameterExpansion" || part.type === "CommandExpansion";
}

function staysOne(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return !part.parts.some(isList);
  return part.type !== "Glob" && part.type !== "ExtendedGlob" && part.type !== "BraceExpansion";
}

function isList({ type, text }: WordPart): boolean {
  return (type === "SimpleExpansion" || type === "ParameterExpansion") && text.includes("@");
}
