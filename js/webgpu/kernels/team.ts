// Teams of threads within a workgroup, each of which reduces one item.
import { divideUp, type Launch, type Shader } from "../graph/value.js";
import { laneOf, lanes, typeOf, type Width } from "../wgsl/storage.js";
import { type Combiner, identityOf } from "./combiners.js";
import { GROUP_THREADS, splitsFor } from "./occupancy.js";
import { repeat } from "./sums.js";

/** How many terms a thread combines in turn. A longer sum would drift, so it is taken in parts. */
const PART_LENGTH = 1024;
const MAX_SHARING_TEAMS = 8;
/** How many loads a thread of a GPU waits for together. */
const UNROLL = 4;

export class Team {
  readonly #shader: Shader;
  readonly #items: number;
  readonly #length: string;
  readonly #size: number;
  readonly #isLong: boolean;
  readonly #unroll: number;
  /** How far apart the threads of one team are. */
  readonly #spacing: number;

  /** `isContiguous`: an item's terms are neighbours in memory, so its threads should be too. */
  constructor(shader: Shader, items: number, length: number, isContiguous: boolean) {
    this.#shader = shader;
    this.#items = items;
    this.#length = shader.int(length);
    const forCoalescing = isContiguous && length >= 64 && !shader.features.isSoftware ? 16 : 1;
    this.#size = Math.max(splitsFor(shader, items, length), forCoalescing);
    this.#isLong = length > this.#size * PART_LENGTH;
    this.#unroll = shader.features.isSoftware || length < 2 * this.#size ? 1 : UNROLL;
    this.#spacing = isContiguous ? 1 : GROUP_THREADS / this.#size;
  }

  /** `body` sees `item`. Every thread must reach the barriers, so spare ones repeat the last. */
  launch(body: string): Launch {
    const teams = GROUP_THREADS / this.#size;
    const items = this.#shader.int(this.#items);
    const main = `
      let member = thread / ${this.#spacing} % ${this.#size};
      let wanted = group * ${teams} + ${this.#spacing === 1 ? `thread / ${this.#size}` : `thread % ${teams}`};
      let isSpare = wanted >= ${items};
      let item = min(wanted, ${items} - 1);
      ${body}`;
    return { main, threads: GROUP_THREADS, groups: divideUp(this.#items, teams) };
  }

  /** Runs `body` for this thread's share of the positions `k`. */
  forEach(body: string): string {
    return `for (var k = member; k < ${this.#length}; k += ${this.#size}) { ${body} }`;
  }

  /**
   * Statements that compute `count` vectors which every member needs, and the expression for one of
   * them at a constant index. A large team shares that work.
   */
  hold(
    name: string,
    count: number,
    vector: (n: string) => string,
  ): [string, (n: string) => string] {
    const teams = GROUP_THREADS / this.#size;
    if (teams > MAX_SHARING_TEAMS) {
      return [repeat(count, (n) => `let ${name}${n} = ${vector(`${n}`)};`), (n) => name + n];
    }
    const held = this.#shader.declare("var<workgroup>", `: array<vec4f, ${teams * count}>;`);
    const at = (n: string): string => `${held}[${n} * ${teams} + wanted % ${teams}]`;
    const fill = `for (var n = member; n < ${count}; n += ${this.#size}) { ${at("n")} = ${vector("n")}; }`;
    return [`${fill} workgroupBarrier();`, at];
  }

  /** Declares `name`, in every thread of the team, as the total of `term` over all `k`. */
  reduce(name: string, combiner: Combiner, term: string, width: Width = 1): string {
    const [, combine, identity] = this.#declare(combiner, width);
    const span = this.#size * PART_LENGTH;
    const total = (sum: string, first: string, end: string): string => {
      const terms = (n: number): string =>
        `var term${n} = ${identity};
        { let k = min(next + ${n * this.#size}, ${end} - 1); term${n} = select(term${n}, ${term}, k == next + ${n * this.#size}); }`;
      return `for (var next = ${first}; next < ${end}; next += ${this.#unroll * this.#size}) {
        ${repeat(this.#unroll, terms)}
        ${repeat(this.#unroll, (n) => `${sum} = ${combine}(${sum}, term${n});`)}
      }`;
    };
    const inParts = `for (var part = member; part < ${this.#length}; part += ${span}) {
      var subtotal = ${identity};
      ${total("subtotal", "part", `min(${this.#length}, part + ${span})`)}
      ${name} = ${combine}(${name}, subtotal);
    }`;
    const own = `var ${name} = ${identity}; ${this.#isLong ? inParts : total(name, "member", this.#length)}`;
    return `${own} ${name} = ${this.combined(combiner, name, width)};`;
  }

  /** A statement that must come before the same `combined` expression is evaluated again. */
  get barrier(): string {
    return this.#size === 1 ? "" : "workgroupBarrier();";
  }

  /** An expression for the total of each thread's `part`, over the team. */
  combined(combiner: Combiner, part: string, width: Width = 1): string {
    if (this.#size === 1) return `(${part})`;
    const shader = this.#shader;
    const [type, combine, identity] = this.#declare(combiner, width);
    const parts = shader.declare("var<workgroup>", `: array<${type}, ${GROUP_THREADS}>;`);
    // Each subgroup totals all the parts, so it does not matter which threads form one.
    const bySubgroups = `
      var total = ${identity};
      for (var n = subgroupLane; n < ${GROUP_THREADS}; n += subgroupWidth) { total = ${combine}(total, ${parts}[n]); }
      return ${combiner.acrossSubgroup}(total);`;
    const byHalves = `
      for (var reach = ${this.#size / 2}; reach > 0; reach /= 2) {
        if (member < reach) { ${parts}[thread] = ${combine}(${parts}[thread], ${parts}[thread + reach * ${this.#spacing}]); }
        workgroupBarrier();
      }
      return ${parts}[thread - member * ${this.#spacing}];`;
    const usesSubgroups =
      shader.features.subgroups && combiner.acrossSubgroup && this.#size === GROUP_THREADS;
    const gather = shader.declare(
      "fn",
      `(part: ${type}, thread: i32, member: i32) -> ${type} {
        ${parts}[thread] = part;
        workgroupBarrier();
        ${usesSubgroups ? bySubgroups : byHalves}
      }`,
    );
    return `${gather}(${part}, thread, member)`;
  }

  #declare(combiner: Combiner, width: Width): [type: string, combine: string, identity: string] {
    const shader = this.#shader;
    const type = typeOf(combiner.scalar, width);
    const both = lanes(width, (j) =>
      combiner.combine(laneOf("a", width, j), laneOf("b", width, j)),
    );
    const combine = shader.declare("fn", `(a: ${type}, b: ${type}) -> ${type} { return ${both}; }`);
    return [type, combine, `${type}(${identityOf(shader, combiner)})`];
  }
}
