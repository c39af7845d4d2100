import { Argument } from "./argument.ts";
import { embeddedJson, isJsonList, type Json, type JsonObject } from "./json.ts";

/** An exposure rule's `param`: a dotted path, `*` or `$resource`. */
export interface Param {
  readonly source: string;
  readonly steps: readonly string[];
}

export function parseParam(source: string): Param {
  return { source, steps: source === "*" ? [] : source.split(".") };
}

function childOf(value: Json, step: string): Json {
  if (typeof value !== "object" || value === null) return null;
  if (isJsonList(value)) return /^\d+$/.test(step) ? (value[Number(step)] ?? null) : null;
  return Object.hasOwn(value, step) ? (value[step] ?? null) : null;
}

/** One call's arguments. Each is read once, however many rules test it. */
export class CallArguments {
  readonly #load: () => JsonObject;
  readonly #resource: string | undefined;
  readonly #byParam = new Map<string, Argument>();
  #root: JsonObject | undefined;
  #unpacked: Map<string, Json> | undefined;

  constructor(load: () => JsonObject, resource: string | undefined) {
    this.#load = load;
    this.#resource = resource;
  }

  read(param: Param): Argument {
    let argument = this.#byParam.get(param.source);
    if (argument === undefined) {
      argument = this.#resolve(param);
      this.#byParam.set(param.source, argument);
    }
    return argument;
  }

  #resolve({ source, steps }: Param): Argument {
    if (source === "$resource") return new Argument(this.#resource || null, steps, false);
    this.#root ??= this.#load();
    let value: Json = this.#root;
    let isInsideText = false;
    for (const step of steps) {
      if (typeof value === "string") {
        value = this.#unpack(value);
        isInsideText = true;
      }
      value = childOf(value, step);
    }
    return new Argument(value, steps, isInsideText);
  }

  #unpack(text: string): Json {
    this.#unpacked ??= new Map();
    if (!this.#unpacked.has(text)) this.#unpacked.set(text, embeddedJson(text) ?? null);
    return this.#unpacked.get(text) ?? null;
  }
}
