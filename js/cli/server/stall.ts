const STALL_MS = 10_000;
const STALL_BYTES = 1 << 16;

export const STALL_RATE = `under ${STALL_BYTES} bytes moved in ${STALL_MS} ms`;

/** Tells when a client sends or reads so slowly that it would only keep others out. */
export class StallTimer {
  readonly #timer: NodeJS.Timeout;
  #bytes = 0;

  constructor(onStall: () => void) {
    this.#timer = setTimeout(onStall, STALL_MS);
  }

  record(bytes: number): void {
    if ((this.#bytes += bytes) >= STALL_BYTES) this.restart();
  }

  restart(): void {
    this.#bytes = 0;
    this.#timer.refresh();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
