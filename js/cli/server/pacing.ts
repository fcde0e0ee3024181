// Keeps each turn of the event loop short. Node would move 2 MB for each busy socket in one turn, and
// it accepts only one connection a turn, so a health check could wait behind hundreds of long ones.

const BYTES_PER_TURN = 1 << 18;
/** A chunk takes time however short it is. */
const LEAST_BYTES = 1 << 10;

const waiting: [bytes: number, proceed: () => void][] = [];
/** Since the last pause. */
let spent = 0;

function spend(bytes: number, proceed: () => void): void {
  spent += Math.max(bytes, LEAST_BYTES);
  if (spent >= BYTES_PER_TURN) setImmediate(nextTurn);
  proceed();
}

function nextTurn(): void {
  spent = 0;
  while (spent < BYTES_PER_TURN && waiting.length > 0) spend(...waiting.shift()!);
}

/** Calls `proceed` now if this turn has room for so many bytes, and else in a later one. */
export function pace(bytes: number, proceed: () => void): void {
  if (spent < BYTES_PER_TURN) spend(bytes, proceed);
  else waiting.push([bytes, proceed]);
}
