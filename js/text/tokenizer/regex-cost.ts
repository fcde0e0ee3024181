// JavaScript's regular expressions backtrack, and cannot be interrupted. So a tokenizer's pattern must
// take at most linear time at one place of a text, and the clock is read between places.
import { tokenizer as parse } from "ret/dist/tokenizer.js";
import { type Token, type Tokens, types } from "ret/dist/types/index.js";
import { overLimit, quote } from "../../errors.js";

/** Costs are worked out for a text of this length. */
const LENGTH = 2 ** 16;
/** The patterns of published tokenizers stay under half of this. */
const MAX_STEPS_FOR_EACH_CHARACTER = 128;

/** One attempt counts as no longer, since the process may have been paused meanwhile. */
const LONGEST_ATTEMPT_MS = 100;

/** In how many ways a pattern can match at one place, and the steps that it takes to try them all. */
interface Cost {
  ways: number;
  steps: number;
}

const alwaysMatches = (node: Token): boolean => node.type === types.REPETITION && node.min === 0;

function costOfSequence(nodes: readonly Token[], isLast: boolean): Cost {
  let rest = { ways: 1, steps: 1 };
  for (const node of [...nodes].reverse()) {
    const { ways, steps } = costOf(node, isLast);
    rest = { ways: ways * rest.ways, steps: steps + ways * rest.steps };
    isLast &&= alwaysMatches(node);
  }
  return rest;
}

/** `isLast`: nothing after it can fail, so it is not entered again, and what it passes is consumed. */
function costOf(node: Tokens, isLast: boolean): Cost {
  switch (node.type) {
    case types.ROOT:
    case types.GROUP: {
      const isAssertion = node.type === types.GROUP && (node.followedBy || node.notFollowedBy);
      const { ways, steps } = (node.options ?? [node.stack!])
        .map((choice) => costOfSequence(choice, isLast && !isAssertion))
        .reduce((a, b) => ({ ways: a.ways + b.ways, steps: a.steps + b.steps }));
      return { ways: isAssertion ? 1 : ways, steps };
    }
    case types.REPETITION: {
      const { ways, steps } = costOf(node.value, false);
      const isOnePass = isLast && steps <= MAX_STEPS_FOR_EACH_CHARACTER;
      const turns = isOnePass ? node.min + 1 : Math.max(node.min, Math.min(node.max, LENGTH));
      // 1 + ways + ways^2 + ..., for each turn.
      const tries = ways === 1 ? turns : (ways ** turns - 1) / (ways - 1);
      const exits = ways === 1 ? turns - node.min + 1 : tries * ways + 1;
      return { ways: isLast ? 1 : exits, steps: tries * steps };
    }
    case types.REFERENCE:
      return { ways: 1, steps: Infinity };
    default:
      return { ways: 1, steps: 1 };
  }
}

/** The time that the patterns of one tokenizer have left for the text at hand. */
export interface Allowance {
  ms: number;
}

/** Gives a pattern with the same matches, which throws once it has used up the allowance. */
export function bounded(pattern: RegExp, allowance: Allowance): RegExp {
  const { source } = pattern;
  const tooSlow = (): Error => overLimit(`the tokenizer's pattern ${quote(source)} takes too long`);
  const { steps } = costOf(parse(source, "u"), true);
  if (!(steps <= MAX_STEPS_FOR_EACH_CHARACTER * LENGTH)) throw tooSlow();

  const here = new RegExp(source, "uy");
  // String's `match`, `matchAll`, `replaceAll` and `split` all search through `exec`.
  class Bounded extends RegExp {
    override exec(text: string): RegExpExecArray | null {
      const last = this.sticky ? this.lastIndex : text.length;
      let before = performance.now();
      for (let at = this.lastIndex; at <= last; at += text.codePointAt(at)! > 0xffff ? 2 : 1) {
        here.lastIndex = at;
        const match = here.exec(text);
        const now = performance.now();
        if ((allowance.ms -= Math.min(now - before, LONGEST_ATTEMPT_MS)) < 0) throw tooSlow();
        before = now;
        // A failure sets it to 0.
        this.lastIndex = here.lastIndex;
        if (match) return match;
      }
      this.lastIndex = 0;
      return null;
    }
  }
  return new Bounded(source, "gu");
}
