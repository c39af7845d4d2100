import {
  type Assignment,
  type Command,
  forEachChild,
  type ParsedScript,
  parse,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import { BUILTINS } from "./builtins.ts";
import { HOLE, Unreadable } from "./findings.ts";
import { readWords } from "./options.ts";
import { anyProgram, PROGRAMS } from "./programs.ts";
import type { Shell } from "./shell.ts";
import { Expander, type Output, UNKNOWN_OUTPUT, type Word } from "./words.ts";
import { WRAPPERS } from "./wrappers.ts";

const SYSTEM_FOLDER = /^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/s?bin\/(?=[^/]+$)/;
const COMPARES_NUMBERS = /^-(?:eq|ne|lt|le|gt|ge)$/;

/** Goes through every command of a script, on every branch. */
export class Walk {
  readonly #shell: Shell;
  readonly #expand: Expander;

  constructor(shell: Shell) {
    this.#shell = shell;
    this.#expand = new Expander(shell, (script) => this.#substitution(script));
  }

  script(source: string): void {
    // The parser may scan the rest of the text again at each of these.
    const openings = source.match(/[$<>]\(|<</g)?.length ?? 0;
    this.#shell.spend(source.length * (2 + openings));
    this.#node(parse(source), UNKNOWN_OUTPUT);
  }

  #substitution(script: ParsedScript | undefined): Output {
    if (!script) throw new Unreadable();
    this.#shell.spend(script.end - script.pos);
    const output = this.#shell.apart(() => this.#node(script, UNKNOWN_OUTPUT));
    return output.map((text) => text.trimEnd());
  }

  #node(node: SyntaxNode, input: Output): Output {
    return this.#shell.nested(() => this.#visit(node, input)) ?? UNKNOWN_OUTPUT;
  }

  #visit(node: SyntaxNode, input: Output): Output | undefined {
    const shell = this.#shell;
    const children = (): undefined => void forEachChild(node, (child) => this.#node(child, UNKNOWN_OUTPUT));
    switch (node.type) {
      case "Script":
      case "CompoundList": {
        if (node.type === "Script" && node.errors?.length) throw new Unreadable();
        const [only, second] = node.commands;
        return only && !second ? this.#visit(only.command, input) : children();
      }
      case "Pipeline":
        return node.commands.reduce((piped, command) => this.#node(command, piped), input);
      case "Command":
        return this.#command(node, input);
      case "Redirected":
        this.#node(node.command, this.#redirect(node.redirects, input));
        return undefined;
      case "Subshell":
        return shell.apart(children);
      case "For":
        shell.assign(node.name.value, node.wordlist?.flatMap((word) => this.#expand.word(word).values) ?? [HOLE]);
        return void shell.looping(() => this.#node(node.body, UNKNOWN_OUTPUT));
      case "While":
        return void shell.looping(() => {
          this.#node(node.clause, input);
          this.#node(node.body, UNKNOWN_OUTPUT);
        });
      case "ArithmeticFor":
        return void shell.looping(children);
      case "ArithmeticCommand":
        this.#expand.arithmeticText(node.body);
        return children();
      case "ArithmeticBinary":
      case "ArithmeticUnary":
      case "ArithmeticTernary":
      case "ArithmeticGroup":
      case "ArithmeticWord":
      case "ArithmeticCommandExpansion":
        return void this.#expand.arithmetic(node);
      case "TestBinary":
        if (!COMPARES_NUMBERS.test(node.operator)) return children();
        for (const side of [node.left, node.right]) this.#expand.number(this.#expand.unsplit(side));
        return undefined;
      case "TestUnary":
        if (node.operator === "-v" && !/^\w+$/.test(node.operand.text)) shell.programs.doubt();
        return children();
      case "Word":
        return void this.#expand.word(node);
      // These run at another time than where they stand, or with values that only a run gives.
      case "Function":
      case "Coproc":
      case "Select":
        shell.doubtAll();
        return children();
      default:
        return children();
    }
  }

  #command({ name, prefix, args, redirects }: Command, piped: Output): Output {
    const words = [...(name ? [name] : []), ...args].map((word) =>
      word.type === "Word" ? this.#expand.word(word) : this.#declared(word),
    );
    const input = this.#redirect(redirects, piped);
    for (const assignment of prefix) {
      if (assignment.type !== "Assignment") continue;
      const values = this.#assigned(assignment);
      if (assignment.text === "IFS=" && name?.text === "read") continue;
      this.#shell.assign(assignment.name, values);
      if (name) this.#shell.export(assignment.name);
    }
    const output = this.#run(words, input);
    return redirects.some(joinsErrors) ? UNKNOWN_OUTPUT : output;
  }

  #assigned({ value, index, append }: Assignment): readonly string[] {
    if (index) this.#expand.number(this.#expand.unsplit(index));
    if (value.type === "Word") {
      const values = this.#expand.unsplit(value);
      return append ? [HOLE] : values;
    }
    if (value.elements.some(({ text }) => text.startsWith("["))) this.#shell.doubtAll();
    return value.elements.flatMap((element) => this.#expand.word(element).values);
  }

  #declared(assignment: Assignment): Word {
    return { values: this.#assigned(assignment).map((value) => `${assignment.name}=${value}`), isOne: true };
  }

  /** Gives the standard input that they leave. */
  #redirect(redirects: readonly Redirection[], piped: Output): Output {
    const shell = this.#shell;
    let input = piped;
    for (const redirect of redirects) {
      if (redirect.descriptor?.type === "FileDescriptorVariable") shell.doubtAll();
      const isStandard = !redirect.descriptor;
      if (redirect.type === "HereDoc") {
        const { parts, text } = redirect.body;
        const values = parts ? this.#expand.text(parts) : [text];
        const isAltered = redirect.operator === "<<-" || (!redirect.delimiter?.quoted && text.includes("\\"));
        input = isStandard && !isAltered ? values : [...values, HOLE];
      } else if (!redirect.target) throw new Unreadable();
      else if (redirect.type === "HereString") {
        input = [...this.#expand.unsplit(redirect.target), ...(isStandard ? [] : [HOLE])];
      } else {
        const { operator } = redirect;
        if (operator.startsWith("<")) input = UNKNOWN_OUTPUT;
        for (const path of this.#expand.word(redirect.target).values) this.#open(operator, path);
      }
    }
    return input;
  }

  #open(operator: string, path: string): void {
    const shell = this.#shell;
    if (operator.endsWith("&") && /^\d*-?$/.test(path)) return;
    const socket = /^\/dev\/(?:tcp|udp)(?=\/)/.exec(path)?.[0];
    const [start = "", ...afterHoles] = path.split(HOLE);
    if (afterHoles.length > 0 && ["/dev/tcp/", "/dev/udp/"].some((each) => each.startsWith(start)))
      shell.programs.doubt();
    if (socket) shell.programs.add(socket);
    else {
      if (operator.includes("<")) shell.read(path);
      if (operator.includes(">")) shell.write(path);
    }
  }

  #run([first, ...args]: readonly Word[], input: Output): Output {
    const shell = this.#shell;
    if (!first) return UNKNOWN_OUTPUT;
    shell.spend(0, args.length);
    if (first.text === undefined) {
      shell.programs.doubt();
      readWords(shell, [first, ...args]);
      return UNKNOWN_OUTPUT;
    }
    const name = first.text.replace(SYSTEM_FOLDER, "");
    if (name.includes("/")) shell.read(name);
    const reader = BUILTINS.get(name) ?? WRAPPERS.get(name) ?? PROGRAMS.get(name) ?? anyProgram;
    const run = (words: readonly Word[]) => shell.nested(() => this.#run(words, input));
    return reader({ shell, name, args, input, run, runScript: (script) => this.script(script) }) ?? UNKNOWN_OUTPUT;
  }
}

/** An error message may repeat any text that the program was given. */
function joinsErrors({ operator }: Redirection): boolean {
  return operator === ">&";
}
