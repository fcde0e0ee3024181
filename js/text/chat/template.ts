// Renders a chat template with Hugging Face's Jinja. A template is a program from an untrusted file,
// so each value that it makes, and all its work together, is held in proportion to the messages.
import { Environment, Interpreter, Template } from "@huggingface/jinja";
import { invalidInput, overLimit, quote, wrapError } from "../../errors.js";
import type { Message } from "../types.js";

const MAX_TEMPLATE_LENGTH = 1 << 17;
/** The longest value is this, plus a multiple of the messages' length. */
const BASE_LENGTH = 1 << 15;
const BASE_WORK = 1 << 20;
/** Work is counted in evaluated expressions. Copying this many characters is about as much. */
const CHARACTERS_IN_A_STEP = 16;
const CALL_STEPS = 64;
const MAX_JSON_SPACING = 16;

type Value = ReturnType<Interpreter["evaluate"]>;

/** The methods through which the library does all its work. Its types hide the last two. */
interface Hooks extends Pick<Interpreter, "evaluate"> {
  renderBlock(statements: unknown[], scope: Environment): string;
  evaluateArguments(list: unknown[], scope: Environment): [Value[], Map<string, Value>];
}

const tooMuch = (what: string): Error => overLimit(`The chat template ${what}`);

class Budget {
  readonly #maxLength: number;
  /** It never changes, and templates name it often. */
  readonly #talk: Value;
  readonly #talkLength: number;
  #steps: number;

  constructor(talk: Value, messageCount: number) {
    this.#maxLength = Infinity;
    this.#talkLength = this.lengthOf(talk);
    this.#talk = talk;
    this.#maxLength = BASE_LENGTH + 4 * this.#talkLength + 256 * messageCount;
    // A template may look at all messages for each one.
    this.#steps = BASE_WORK + messageCount * 4096 + (messageCount + 64) * this.#talkLength;
  }

  spend(steps: number, length = 0): void {
    if (length > this.#maxLength)
      throw tooMuch(`makes a value of over ${this.#maxLength} characters`);
    if ((this.#steps -= steps + length / CHARACTERS_IN_A_STEP) < 0) throw tooMuch("runs too long");
  }

  /** About the length of a value as text. A part counts each time that it is referred to. */
  lengthOf(value: Value | undefined): number {
    if (value && value === this.#talk) return this.#talkLength;
    const content: unknown = value?.value;
    if (typeof content === "string") return 1 + content.length;
    if (!(content instanceof Map) && !Array.isArray(content)) return 1;
    let length = 1;
    for (const [key, item] of (content as Map<unknown, Value>).entries()) {
      length += (typeof key === "string" ? key.length : 0) + this.lengthOf(item);
      this.spend(1);
      if (length > this.#maxLength) break;
    }
    return length;
  }

  /** Python's. */
  range(...bounds: number[]): number[] {
    const [start, stop, step = 1] = bounds.length > 1 ? bounds : [0, bounds[0]];
    const length = Math.max(Math.ceil((stop - start) / step), 0);
    this.spend(0, length || 0);
    return Array.from({ length }, (_, index) => start + index * step);
  }
}

function boundedInterpreter(scope: Environment, budget: Budget): Interpreter {
  const interpreter = new Interpreter(scope);
  const [hooks, library] = [interpreter, Interpreter.prototype] as unknown as Hooks[];
  hooks.evaluate = (node, scope) => {
    const value = library.evaluate.call(hooks, node, scope);
    budget.spend(node?.type === "CallExpression" ? CALL_STEPS : 1, budget.lengthOf(value));
    return value;
  };
  hooks.renderBlock = (statements, scope) => {
    const text = library.renderBlock.call(hooks, statements, scope);
    budget.spend(1 + statements.length, text.length);
    return text;
  };
  hooks.evaluateArguments = (list, scope) => {
    const [positional, named] = library.evaluateArguments.call(hooks, list, scope);
    budget.spend(positional.length + named.size);
    // `tojson` repeats these for each item, in many strings at once.
    const [indent, separators] = [named.get("indent")?.value, named.get("separators")];
    const spacing = Math.max(typeof indent === "number" ? indent : 0, budget.lengthOf(separators));
    if (spacing > MAX_JSON_SPACING) throw tooMuch("spaces its JSON too widely");
    return [positional, named];
  };
  return interpreter;
}

/** The globals of transformers' templates, which the library sets only for its own interpreter. */
const GLOBALS = {
  true: true,
  True: true,
  false: false,
  False: false,
  none: null,
  None: null,
  add_generation_prompt: true,
  tools: null,
  documents: null,
  raise_exception(reason: unknown): never {
    throw invalidInput(`The chat template refuses the messages: ${quote(String(reason))}`);
  },
  strftime_now: (format: string) => new Template("{{ strftime_now(format) }}").render({ format }),
};

/** Gives a function that renders a talk, ready for the model's turn. Only that function throws. */
export function compileTemplate(
  source: string,
  variables: Record<string, string>,
): (messages: readonly Message[]) => string {
  let template: Template | undefined;
  return (messages) => {
    if (source.length > MAX_TEMPLATE_LENGTH)
      throw tooMuch(`has over ${MAX_TEMPLATE_LENGTH} characters`);
    try {
      template ??= new Template(source);
      const scope = new Environment();
      const budget = new Budget(scope.set("messages", messages), messages.length);
      const globals = { ...GLOBALS, ...variables, range: budget.range.bind(budget) };
      for (const [name, value] of Object.entries(globals)) scope.set(name, value);
      return boundedInterpreter(scope, budget).run(template.parsed).value as string;
    } catch (error) {
      // The stack is full, or a string is longer than the engine allows.
      if (error instanceof RangeError) throw tooMuch("nests too deeply, or makes too long a text");
      throw wrapError("invalid_model", "The chat template failed", error);
    }
  };
}
