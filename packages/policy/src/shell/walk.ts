/** Walks the syntax tree of a bash script, and passes each command to its program's handler. */

import {
  type Assignment,
  type Command,
  type CommandArgument,
  type Function as Definition,
  forEachChild,
  type ParsedScript,
  type Pipeline,
  parse,
  type Redirection,
  type Word as Syntax,
  type SyntaxNode,
} from "unbash";
import { BUILTINS } from "./builtins.ts";
import { disclosureOf, disclosureOfFirst, passesOnAddress } from "./disclosure.ts";
import { mayBeFileText } from "./flow.ts";
import { isGlob } from "./globs.ts";
import { readWords } from "./options.ts";
import { defaultHandler } from "./other-programs.ts";
import { PROGRAMS } from "./programs.ts";
import { hasUnknown, UNKNOWN, UnreadableCommand, type Word } from "./results.ts";
import { isLoopback, SENDERS } from "./senders.ts";
import type { ShellState } from "./shell.ts";
import { Expander, literal, type Output, UNKNOWN_OUTPUT } from "./words.ts";
import { WRAPPERS } from "./wrappers.ts";

const HANDLERS = new Map([...BUILTINS, ...WRAPPERS, ...SENDERS, ...PROGRAMS]);
const SYSTEM_FOLDER = /^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/s?bin\/(?=[^/]+$)/;
/** How many characters the parser scans in the time of one step of the walk. */
const SCANS_PER_CHAR = 16;
const COMPARES_NUMBERS = /^-(?:eq|ne|lt|le|gt|ge)$/;

/** Goes through every command of a script, on every branch. */
export class Walker {
  readonly #shell: ShellState;
  readonly #expand: Expander;
  /** Every body that each function's name has been given. */
  readonly #functions = new Map<string, Set<Definition["body"]>>();
  readonly #called = new Set<Definition["body"]>();
  readonly #traps = new Set<string>();

  constructor(shell: ShellState) {
    this.#shell = shell;
    this.#expand = new Expander(shell, (script) => this.#substitution(script));
  }

  /**
   * Walks a whole command. Traps, and functions that are never called by name, may run at any time, and so are walked
   * last.
   */
  walkCommand(source: string): void {
    this.#script(source);
    this.#shell.flow.withAnyInput(() => {
      for (const script of this.#traps) this.#script(script);
      for (const bodies of this.#functions.values()) {
        for (const body of bodies) if (!this.#called.has(body)) this.#call(body, [], UNKNOWN_OUTPUT);
      }
    });
  }

  #script(source: string): void {
    // The parser may scan the rest of the text again at each of these.
    const openings = source.match(/[$<>]\(|<</g)?.length ?? 0;
    this.#shell.spend(source.length * (2 + openings / SCANS_PER_CHAR));
    this.#node(parse(source), UNKNOWN_OUTPUT);
  }

  #substitution(script: ParsedScript | undefined): Output {
    if (!script) throw new UnreadableCommand();
    const shell = this.#shell;
    shell.spend(script.end - script.pos);
    const [output, files] = shell.flow.track(() => shell.inSubshell(() => this.#node(script, UNKNOWN_OUTPUT)));
    if (output.some(mayBeFileText)) shell.flow.capture(files);
    return output.map((text) => text.trimEnd());
  }

  #node(node: SyntaxNode, input: Output): Output {
    return this.#shell.nested(() => this.#visit(node, input)) ?? UNKNOWN_OUTPUT;
  }

  #visit(node: SyntaxNode, input: Output): Output | undefined {
    const shell = this.#shell;
    const inBranch = (child: SyntaxNode, piped = UNKNOWN_OUTPUT) =>
      shell.variables.inBranch(() => this.#node(child, piped));
    const children = (): undefined => void forEachChild(node, (child) => void inBranch(child));
    switch (node.type) {
      case "Script":
      case "CompoundList": {
        if (node.type === "Script" && node.errors?.length) throw new UnreadableCommand();
        const outputs = node.commands.map(({ command, background }) => {
          const piped = node.commands.length === 1 ? input : UNKNOWN_OUTPUT;
          return background ? inBranch(command, piped) : (this.#visit(command, piped) ?? UNKNOWN_OUTPUT);
        });
        return sequenceOutput(outputs);
      }
      case "AndOr": {
        // Only the first is sure to run. After `&&` alone, each of the others follows all that stand before it.
        const isChain = node.operators.every((operator) => operator === "&&");
        const link = (command: SyntaxNode) => {
          const output = this.#node(command, UNKNOWN_OUTPUT);
          const isCd = command.type === "Command" && command.name?.text === "cd" && !this.#functions.has("cd");
          if (isChain && isCd) shell.confirmFolder(true);
          return output;
        };
        const outputs = node.commands.slice(0, 1).map(link);
        shell.variables.inBranch(() => {
          for (const next of node.commands.slice(1)) outputs.push(isChain ? link(next) : inBranch(next));
        });
        shell.confirmFolder(false);
        return node.operators.every((operator) => operator === "||") ? outputs.flat() : sequenceOutput(outputs);
      }
      case "Pipeline":
        return this.#pipeline(node, input);
      case "Command": {
        const isShadowed = this.#functions.has(node.name?.value ?? "");
        return shell.withDisclosure(isShadowed ? "all" : disclosureOf(node), () => this.#command(node, input));
      }
      case "Redirected":
        this.#redirected(node.redirects, input, (piped) => inBranch(node.command, piped));
        return undefined;
      case "BraceGroup":
        return this.#node(node.body, input);
      case "Subshell":
        return shell.inSubshell(() => this.#node(node.body, input));
      case "For":
      case "Select": {
        const name = node.name.value;
        shell.assign(name, node.wordlist?.flatMap((word) => this.#expand.word(word).values) ?? shell.valuesOf("@"));
        return void shell.inLoop(() => {
          shell.variables.makeCertain(name);
          this.#node(node.body, UNKNOWN_OUTPUT);
        });
      }
      case "While":
        return void shell.inLoop(() => {
          this.#node(node.clause, input);
          this.#node(node.body, UNKNOWN_OUTPUT);
        });
      case "ArithmeticFor":
        return void shell.inLoop(children);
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
        if (node.operator === "-v" && !/^\w+$/.test(node.operand.text)) shell.programs.markUncertain();
        return shell.withDisclosure(/^"?\$\{?\w+(?::?-)?\}?"?$/.test(node.operand.text) ? "nothing" : "all", children);
      case "Word":
        return void this.#expand.word(node);
      case "Function": {
        const name = node.name.value;
        this.#functions.set(name, (this.#functions.get(name) ?? new Set()).add(node.body));
        shell.variables.makeCertain(`${name}()`);
        return [""];
      }
      // A coprocess runs alongside the commands that follow it.
      case "Coproc":
        shell.markAllUncertain();
        return children();
      default:
        return children();
    }
  }

  #pipeline({ commands }: Pipeline, input: Output): Output {
    const shell = this.#shell;
    const [first, ...others] = commands;
    if (!first) return UNKNOWN_OUTPUT;
    if (others.length === 0) return this.#node(first, input);
    const stage = (command: SyntaxNode, piped: Output) =>
      shell.flow.track(() => shell.variables.inBranch(() => this.#node(command, piped)));
    const disclosure = this.#functions.size > 0 ? "all" : disclosureOfFirst(commands);
    let [output, files] = shell.withDisclosure(disclosure, () => stage(first, input));
    for (const command of others) {
      const piped = output;
      const [printed, read] = shell.flow.withInput(files, () => stage(command, piped));
      [output, files] = [printed, [...files, ...read]];
    }
    return output;
  }

  #command({ name, prefix, args, redirects }: Command, piped: Output): Output {
    const shell = this.#shell;
    const starts = name ? this.#startsOf(name) : [[]];
    const program = this.#functions.has(name?.value ?? "") ? "" : name?.text;
    const disclosure = (word: CommandArgument) => (program && passesOnAddress(program, word) ? "nothing" : "all");
    const words = args.map((word) =>
      word.type === "Word"
        ? shell.withDisclosure(disclosure(word), () => this.#expand.word(word))
        : this.#declared(word),
    );
    const assignments = prefix.filter((each) => each.type === "Assignment");
    for (const assignment of assignments) {
      const values = shell.withDisclosure(disclosure(assignment), () => this.#assigned(assignment));
      if (assignment.name === "IFS" && name?.text === "read" && (assignment.text === "IFS=" || words.length > 2))
        continue;
      shell.assign(assignment.name, values);
      if (name) shell.export(assignment.name, values);
      else if (!assignment.append && !assignment.index && redirects.length === 0)
        shell.variables.makeCertain(assignment.name);
    }
    const output = this.#redirected(redirects, piped, (input) =>
      starts.flatMap((start) => this.#runOrCall([...start, ...words], input)),
    );
    if (name?.text === "exec" && args.length === 0 && redirects.length > 0) shell.flow.setInput([]);
    // A redirection that fails keeps the command from running.
    if (name && !this.#functions.has(name.value) && redirects.length === 0)
      for (const each of namesSetBy(name, args)) shell.variables.makeCertain(each);
    return redirects.some(joinsErrors) ? UNKNOWN_OUTPUT : output;
  }

  /** The ways in which a command may start. A name such as `$CMD` may stand for several words, or for none. */
  #startsOf(name: Syntax): readonly (readonly Word[])[] {
    const shell = this.#shell;
    if (!/[$`*?[{(]/.test(name.text) || name.text === "[") return [[this.#expand.word(name)]];
    shell.programs.markUncertain();
    const isSpelledOut = !name.parts?.some(({ type }) => type === "BraceExpansion");
    return this.#expand.unsplit(name).map((whole) => {
      const fields =
        name.text.startsWith('"') && !name.text.includes("@") ? [whole] : whole.split(/\s+/).filter(Boolean);
      // The items of a list are not kept in order.
      const isKnown = isSpelledOut && !hasUnknown(whole) && !isGlob(fields[0] ?? "");
      if (name.text.includes("@") && SENDERS.has(whole)) shell.flow.markUncertain();
      return fields.map((field, at) => (isKnown || at > 0 ? literal(field) : { values: [field], isOne: false }));
    });
  }

  #runOrCall(words: readonly Word[], input: Output): Output {
    const name = words[0]?.text ?? "";
    const bodies = [...(this.#functions.get(name) ?? [])];
    const printed = bodies.flatMap((body) => this.#call(body, words.slice(1), input));
    return this.#shell.variables.isCertain(`${name}()`) ? printed : [...printed, ...this.#run(words, input)];
  }

  #call(body: Definition["body"], args: readonly Word[], input: Output): Output {
    const { variables } = this.#shell;
    this.#shell.spend(body.end - body.pos);
    this.#called.add(body);
    return variables.withArguments(args, () => variables.inBranch(() => this.#node(body, input)));
  }

  /** Runs the walk with the standard input that the redirections leave. */
  #redirected(redirects: readonly Redirection[], piped: Output, walk: (input: Output) => Output): Output {
    const { flow } = this.#shell;
    const [input, files] = flow.track(() => this.#redirect(redirects, piped));
    if (!redirects.some(({ operator }) => operator.startsWith("<"))) return walk(input);
    // A descriptor that stays open may be read by any later command.
    flow.capture(files);
    return flow.withInput(files, () => walk(input));
  }

  #assigned({ name, value, index, append }: Assignment): readonly string[] {
    if (index) this.#expand.number(this.#expand.unsplit(index));
    if (value.type === "Word") {
      const values = this.#expand.unsplit(value);
      return append ? this.#expand.joined([this.#shell.valuesOf(name), values]) : values;
    }
    // A subscript is evaluated as arithmetic, unless the list is one with keys.
    const subscripts = value.elements.map(({ text }) => /^\[(.*?)\]=/s.exec(text)?.[1] ?? "");
    if (subscripts.some((subscript) => /[$`\\[]/.test(subscript))) this.#shell.markAllUncertain();
    else if (subscripts.some(Boolean)) this.#shell.programs.markUncertain();
    return value.elements.flatMap((element) =>
      this.#expand.word(element).values.map((item) => item.replace(/^\[.*?\]=/s, "")),
    );
  }

  #declared(assignment: Assignment): Word {
    return { values: this.#assigned(assignment).map((value) => `${assignment.name}=${value}`), isOne: true };
  }

  /** Applies redirections, and returns the standard input that they leave. */
  #redirect(redirects: readonly Redirection[], piped: Output): Output {
    const shell = this.#shell;
    let input = piped;
    for (const redirect of redirects) {
      if (redirect.descriptor?.type === "FileDescriptorVariable") shell.markAllUncertain();
      const isStandard = !redirect.descriptor;
      if (redirect.type === "HereDoc") {
        const { parts, text } = redirect.body;
        const values = parts ? this.#expand.text(parts) : [text];
        const isAltered = redirect.operator === "<<-" || (!redirect.delimiter?.quoted && text.includes("\\"));
        input = isStandard && !isAltered ? values : [...values, UNKNOWN];
      } else if (!redirect.target) throw new UnreadableCommand();
      else if (redirect.type === "HereString") {
        input = [...this.#expand.unsplit(redirect.target), ...(isStandard ? [] : [UNKNOWN])];
      } else {
        const { operator } = redirect;
        if (operator.startsWith("<")) input = UNKNOWN_OUTPUT;
        // A target that splits into several words is an error.
        for (const path of this.#expand.unsplit(redirect.target)) this.#open(operator, path.trim());
      }
    }
    return input;
  }

  #open(operator: string, path: string): void {
    const shell = this.#shell;
    if (operator.endsWith("&") && /^\d*-?$/.test(path)) return;
    const socket = /^\/dev\/(?:tcp|udp)(?=\/)/.exec(path)?.[0];
    const [start = "", ...afterUnknowns] = path.split(UNKNOWN);
    if (afterUnknowns.length > 0 && ["/dev/tcp/", "/dev/udp/"].some((each) => each.startsWith(start))) {
      shell.programs.markUncertain();
      shell.flow.sendEverything();
    }
    if (socket) {
      shell.recordProgram(socket);
      if (!isLoopback(path.split("/")[3] ?? "")) shell.flow.sendEverything();
    } else {
      if (operator.includes("<")) shell.read(path);
      if (operator.includes(">")) shell.write(path);
    }
  }

  #run([first, ...args]: readonly Word[], input: Output): Output {
    const shell = this.#shell;
    if (!first) return UNKNOWN_OUTPUT;
    shell.spend(0, args.length);
    if (first.text === undefined) {
      shell.programs.markUncertain();
      shell.flow.sendEverything();
      readWords(shell, [first, ...args]);
      return UNKNOWN_OUTPUT;
    }
    const name = first.text.replace(SYSTEM_FOLDER, "");
    if (name.includes("/")) shell.read(name);
    const handler = HANDLERS.get(name) ?? defaultHandler;
    const run = (words: readonly Word[]) => shell.nested(() => this.#run(words, input));
    const runScript = (script: string) => this.#script(script);
    const runScriptLater = (script: string) => void this.#traps.add(script);
    return (
      shell.flow.running(() => handler({ shell, name, args, input, run, runScript, runScriptLater })) ?? UNKNOWN_OUTPUT
    );
  }
}

/** The output of several commands in a row. It can be predicted if only one of them prints anything. */
function sequenceOutput(outputs: readonly Output[]): Output {
  const [only = [""], second] = outputs.filter((output) => output.some((text) => text !== ""));
  return second ? [...outputs.flat(), UNKNOWN] : only;
}

/** The variables that `export` and `read` are sure to have set. */
function namesSetBy(name: Syntax, args: Command["args"]): string[] {
  if (name.text === "read")
    return args.every(({ text }) => /^(?:-r|\w+)$/.test(text)) ? args.map(({ text }) => text) : [];
  if (name.text !== "export") return [];
  return args.flatMap((arg) => (arg.type === "Assignment" && !arg.append && !arg.index ? arg.name : []));
}

/**
 * Whether a redirection merges errors into the output. An error message may repeat any text that the program was given.
 */
function joinsErrors({ operator }: Redirection): boolean {
  return operator === ">&";
}
