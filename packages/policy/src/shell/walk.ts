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
import { HOLE, hasHole, Unreadable } from "./findings.ts";
import { isGlob } from "./globs.ts";
import { readWords } from "./options.ts";
import { anyProgram } from "./other-programs.ts";
import { PROGRAMS } from "./programs.ts";
import { isLoopback, SENDERS } from "./senders.ts";
import type { Shell } from "./shell.ts";
import { Expander, literal, type Output, UNKNOWN_OUTPUT, type Word } from "./words.ts";
import { WRAPPERS } from "./wrappers.ts";

const READERS = new Map([...BUILTINS, ...WRAPPERS, ...SENDERS, ...PROGRAMS]);
const SYSTEM_FOLDER = /^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/s?bin\/(?=[^/]+$)/;
/** How many characters the parser scans in the time of one step of the walk. */
const SCANS_PER_CHAR = 16;
const COMPARES_NUMBERS = /^-(?:eq|ne|lt|le|gt|ge)$/;

/** Goes through every command of a script, on every branch. */
export class Walk {
  readonly #shell: Shell;
  readonly #expand: Expander;
  /** Each body that a name was ever given. */
  readonly #functions = new Map<string, Set<Definition["body"]>>();
  readonly #called = new Set<Definition["body"]>();
  readonly #traps = new Set<string>();

  constructor(shell: Shell) {
    this.#shell = shell;
    this.#expand = new Expander(shell, (script) => this.#substitution(script));
  }

  /** A trap, and a function that is never called by name, may run at any time, and so are walked last. */
  whole(source: string): void {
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
    if (!script) throw new Unreadable();
    const shell = this.#shell;
    shell.spend(script.end - script.pos);
    const [output, files] = shell.flow.track(() => shell.apart(() => this.#node(script, UNKNOWN_OUTPUT)));
    if (output.some(hasHole)) shell.flow.capture(files);
    return output.map((text) => text.trimEnd());
  }

  #node(node: SyntaxNode, input: Output): Output {
    return this.#shell.nested(() => this.#visit(node, input)) ?? UNKNOWN_OUTPUT;
  }

  #visit(node: SyntaxNode, input: Output): Output | undefined {
    const shell = this.#shell;
    const perhaps = (child: SyntaxNode, piped = UNKNOWN_OUTPUT) =>
      shell.variables.perhaps(() => this.#node(child, piped));
    const children = (): undefined => void forEachChild(node, (child) => void perhaps(child));
    switch (node.type) {
      case "Script":
      case "CompoundList": {
        if (node.type === "Script" && node.errors?.length) throw new Unreadable();
        const outputs = node.commands.map(({ command, background }) => {
          const piped = node.commands.length === 1 ? input : UNKNOWN_OUTPUT;
          return background ? perhaps(command, piped) : (this.#visit(command, piped) ?? UNKNOWN_OUTPUT);
        });
        return printedInTurn(outputs);
      }
      case "AndOr": {
        // Only the first is sure to run. After `&&` alone, each of the others follows all that stand before it.
        const isChain = node.operators.every((operator) => operator === "&&");
        const outputs = node.commands.slice(0, 1).map((first) => this.#node(first, UNKNOWN_OUTPUT));
        shell.variables.perhaps(() => {
          for (const next of node.commands.slice(1))
            outputs.push(isChain ? this.#node(next, UNKNOWN_OUTPUT) : perhaps(next));
        });
        return node.operators.every((operator) => operator === "||") ? outputs.flat() : printedInTurn(outputs);
      }
      case "Pipeline":
        return this.#pipeline(node, input);
      case "Command": {
        const isShadowed = this.#functions.has(node.name?.value ?? "");
        return shell.disclosing(isShadowed ? "all" : disclosureOf(node), () => this.#command(node, input));
      }
      case "Redirected":
        this.#redirected(node.redirects, input, (piped) => perhaps(node.command, piped));
        return undefined;
      case "BraceGroup":
        return this.#node(node.body, input);
      case "Subshell":
        return shell.apart(() => this.#node(node.body, input));
      case "For":
      case "Select": {
        const name = node.name.value;
        shell.assign(name, node.wordlist?.flatMap((word) => this.#expand.word(word).values) ?? shell.valuesOf("@"));
        return void shell.looping(() => {
          shell.variables.makeCertain(name);
          this.#node(node.body, UNKNOWN_OUTPUT);
        });
      }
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
        return shell.disclosing(/^"?\$\{?\w+(?::?-)?\}?"?$/.test(node.operand.text) ? "nothing" : "all", children);
      case "Word":
        return void this.#expand.word(node);
      case "Function": {
        const name = node.name.value;
        this.#functions.set(name, (this.#functions.get(name) ?? new Set()).add(node.body));
        shell.variables.makeCertain(`${name}()`);
        return [""];
      }
      // It runs beside the commands that follow it.
      case "Coproc":
        shell.doubtAll();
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
      shell.flow.track(() => shell.variables.perhaps(() => this.#node(command, piped)));
    const disclosure = this.#functions.size > 0 ? "all" : disclosureOfFirst(commands);
    let [output, files] = shell.disclosing(disclosure, () => stage(first, input));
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
      word.type === "Word" ? shell.disclosing(disclosure(word), () => this.#expand.word(word)) : this.#declared(word),
    );
    const assignments = prefix.filter((each) => each.type === "Assignment");
    for (const assignment of assignments) {
      const values = shell.disclosing(disclosure(assignment), () => this.#assigned(assignment));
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
    shell.programs.doubt();
    const isSpelledOut = !name.parts?.some(({ type }) => type === "BraceExpansion");
    return this.#expand.unsplit(name).map((whole) => {
      const fields =
        name.text.startsWith('"') && !name.text.includes("@") ? [whole] : whole.split(/\s+/).filter(Boolean);
      // The items of a list are not kept in order.
      const isKnown = isSpelledOut && !hasHole(whole) && !isGlob(fields[0] ?? "");
      if (name.text.includes("@") && SENDERS.has(whole)) shell.flow.doubt();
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
    return variables.withArguments(args, () => variables.perhaps(() => this.#node(body, input)));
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
    if (subscripts.some((subscript) => /[$`\\[]/.test(subscript))) this.#shell.doubtAll();
    else if (subscripts.some(Boolean)) this.#shell.programs.doubt();
    return value.elements.flatMap((element) =>
      this.#expand.word(element).values.map((item) => item.replace(/^\[.*?\]=/s, "")),
    );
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
    const [start = "", ...afterHoles] = path.split(HOLE);
    if (afterHoles.length > 0 && ["/dev/tcp/", "/dev/udp/"].some((each) => each.startsWith(start))) {
      shell.programs.doubt();
      shell.flow.sendEverything();
    }
    if (socket) {
      shell.runs(socket);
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
      shell.programs.doubt();
      shell.flow.sendEverything();
      readWords(shell, [first, ...args]);
      return UNKNOWN_OUTPUT;
    }
    const name = first.text.replace(SYSTEM_FOLDER, "");
    if (name.includes("/")) shell.read(name);
    const reader = READERS.get(name) ?? anyProgram;
    const run = (words: readonly Word[]) => shell.nested(() => this.#run(words, input));
    const runScript = (script: string) => this.#script(script);
    const runScriptLater = (script: string) => void this.#traps.add(script);
    return (
      shell.flow.running(() => reader({ shell, name, args, input, run, runScript, runScriptLater })) ?? UNKNOWN_OUTPUT
    );
  }
}

/** What several commands print, one after another, can be told if only one of them prints anything. */
function printedInTurn(outputs: readonly Output[]): Output {
  const [only = [""], second] = outputs.filter((output) => output.some((text) => text !== ""));
  return second ? [...outputs.flat(), HOLE] : only;
}

/** The variables that `export` and `read` are sure to have set. */
function namesSetBy(name: Syntax, args: Command["args"]): string[] {
  if (name.text === "read")
    return args.every(({ text }) => /^(?:-r|\w+)$/.test(text)) ? args.map(({ text }) => text) : [];
  if (name.text !== "export") return [];
  return args.flatMap((arg) => (arg.type === "Assignment" && !arg.append && !arg.index ? arg.name : []));
}

/** An error message may repeat any text that the program was given. */
function joinsErrors({ operator }: Redirection): boolean {
  return operator === ">&";
}
