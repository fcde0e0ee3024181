import type { Socket } from "node:net";

const REQUESTS_PER_TURN = 4;
/** Past this, work goes first, and the kernel holds back further connections. */
const LONGEST_DELAY_MS = 1000;

/**
 * Puts off work while connections keep arriving. Node accepts one for each turn of its event loop,
 * in order, so a health check would otherwise wait for the work of all the clients before it.
 */
export class Arrivals {
  count = 0;
  readonly #new = new WeakSet<Socket>();
  readonly #delayed = new Map<Socket, { work: () => void; since: number }>();
  #isTurnDue = false;
  #countAtLastTurn = 0;

  add(socket: Socket): void {
    this.count++;
    this.#new.add(socket);
    // The work must have begun to hear that its client has left.
    socket.prependOnceListener("close", () => this.#begin(socket));
  }

  /** Only a connection's first work is put off, so that no client can pile it up. */
  schedule(socket: Socket, work: () => void): void {
    this.#begin(socket);
    if (!this.#new.delete(socket)) return work();
    this.#delayed.set(socket, { work, since: performance.now() });
    this.#awaitTurn();
  }

  #begin(socket: Socket): void {
    const delayed = this.#delayed.get(socket);
    this.#delayed.delete(socket);
    delayed?.work();
  }

  #awaitTurn(): void {
    if (this.#isTurnDue || this.#delayed.size === 0) return;
    this.#isTurnDue = true;
    setImmediate(() => this.#takeTurn());
  }

  #takeTurn(): void {
    const isRush = this.count !== this.#countAtLastTurn;
    this.#countAtLastTurn = this.count;
    this.#isTurnDue = false;
    let begun = 0;
    for (const [socket, { since }] of this.#delayed) {
      const canWait = isRush && performance.now() - since < LONGEST_DELAY_MS;
      if (canWait || begun++ === REQUESTS_PER_TURN) break;
      this.#begin(socket);
    }
    this.#awaitTurn();
  }
}
