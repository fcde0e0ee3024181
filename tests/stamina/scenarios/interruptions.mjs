// Loads, runs, forks, resets, aborts and disposes of several models at once, on a seeded schedule.

const MOST_MODELS = 6;
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

/** For each model: an input for the call with this number, and whether an output answers it. */
const KINDS = {
  affine: (call) => [
    new Float32Array(3 * (1 + (call % 5))).fill(call),
    (y) => y.length === 3 * (1 + (call % 5)) && y.every((v, i) => v === call * ((i % 3) + 1) + 10),
  ],
  sums: (call) => [
    new Float32Array(128 * 200).fill(call),
    (y) => y.length === 128 * 200 && y.every((v) => v === 2 * call),
  ],
  // Only the runs that succeeded since the last reset have counted.
  counter: (_, held) => {
    const { resets } = held;
    const isRight = ([count]) => {
      const before = held.counted?.resets === resets ? held.counted.count : 0;
      held.counted = { count, resets };
      return count === before + 1;
    };
    return [[false], isRight];
  },
};

class Schedule {
  outcomes = {};
  faults = [];
  #calls = [];
  #models = [];
  #loading = 0;

  constructor(load, files, random) {
    Object.assign(this, { load, files, random });
  }

  async play(steps) {
    const moves = [
      ...Array(6).fill(this.#run),
      ...[this.#load, this.#load, this.#spin, this.#spin, this.#fork, this.#reset, this.#dispose],
    ];
    for (let step = 0; step < steps; step++) {
      const held = this.#choose(this.#models);
      (held ? this.#choose(moves) : this.#load).call(this, held);
      await this.#pause();
    }
    // Every call has to end by itself, with no dispose to help it.
    await Promise.all(this.#calls);
    for (const { model } of this.#models) model.dispose();
  }

  #choose(items) {
    return items[Math.floor(this.random() * items.length)];
  }

  /** From one microtask to the time that a worker takes to start. */
  #pause() {
    const ms = this.#choose([undefined, undefined, 0, 0, 1, 3, 10, 40]);
    return ms === undefined ? undefined : sleep(ms);
  }

  /** A signal that fires soon, with this chance. */
  #signal(chance) {
    const controller = new AbortController();
    if (this.random() < chance) Promise.resolve(this.#pause()).then(() => controller.abort());
    return controller.signal;
  }

  /** A call may fail only for what was done to it. */
  #track(what, call, { held, signal, timeoutMs }) {
    const judge = (error) => {
      const causes = {
        aborted: signal?.aborted,
        disposed: held?.isDisposed,
        timeout: timeoutMs,
        state_lost: held?.kind === "counter" && held.worker,
      };
      if (!causes[error.code]) this.faults.push(`${what}: ${error}`);
      return error.code;
    };
    const count = (outcome) => {
      this.outcomes[`${what} ${outcome}`] = (this.outcomes[`${what} ${outcome}`] ?? 0) + 1;
    };
    this.#calls.push(call.then(() => "done", judge).then(count));
  }

  #adopt(what, opening, { kind, worker }, causes) {
    this.#loading++;
    const keep = (model) => this.#models.push({ model, kind, worker, resets: 0 });
    this.#track(
      what,
      opening.then(keep).finally(() => this.#loading--),
      causes,
    );
  }

  get #isFull() {
    return this.#models.length + this.#loading >= MOST_MODELS;
  }

  #load() {
    if (this.#isFull) return;
    const kind = this.#choose([...Object.keys(KINDS), "counter"]);
    const file = this.files[kind];
    const parts = [file.subarray(0, 100), file.subarray(100)];
    const pull = async (stream) => {
      await this.#pause();
      if (parts.length > 0) stream.enqueue(parts.shift());
      else stream.close();
    };
    const headers = this.#choose([{}, { "content-length": file.length }]);
    const source = new Response(new ReadableStream({ pull }), { headers });
    const [worker, signal] = [this.random() < 0.5, this.#signal(0.4)];
    const opening = this.load(source, { worker, signal, threads: this.#choose([1, 1, 2]) });
    this.#adopt("load", opening, { kind, worker }, { signal });
  }

  #fork(held) {
    if (!this.#isFull) this.#adopt("fork", held.model.fork(), held, { held });
  }

  #run(held) {
    const [input, isRight] = KINDS[held.kind](this.#calls.length, held);
    const signal = this.#signal(0.3);
    const running = held.model.run([input], { signal }).then(([{ data }]) => {
      if (!isRight(data)) throw new Error(`${held.kind} gave ${data.slice(0, 3)}`);
    });
    // The caller may reuse its buffer at once.
    input.fill(true);
    this.#track("run", running, { held, signal });
  }

  /** Starts a run that would never end, and other calls that wait for it. */
  #spin(held) {
    if (held.kind !== "counter") return;
    const options = held.worker ? { signal: this.#signal(1) } : { timeoutMs: 2 };
    const spinning = held.model.run([[true]], options).then(() => {
      throw new Error("an endless loop ended");
    });
    this.#track("spin", spinning, { held, ...options });
    this.#choose([this.#run, this.#fork, this.#dispose]).call(this, held);
  }

  #reset(held) {
    held.resets++;
    this.#track("reset", held.model.reset(), { held });
  }

  #dispose(held) {
    held.isDisposed = true;
    held.model.dispose();
    this.#models.splice(this.#models.indexOf(held), 1);
  }
}

export async function interruptions({ flatrun, read, seedrandom, measure }, { seeds, steps }) {
  const files = {};
  for (const kind of Object.keys(KINDS)) files[kind] = await read(kind);
  const [outcomes, faults] = [{}, []];
  for (let seed = 0; seed < seeds; seed++) {
    const schedule = new Schedule(flatrun.load, files, seedrandom(seed));
    schedule.outcomes = outcomes;
    await schedule.play(steps);
    faults.push(...schedule.faults.map((fault) => `seed ${seed}, ${fault}`));
  }
  // Workers end soon after the last model, unless something still holds them.
  let { workers } = await measure();
  for (let tries = 0; workers > 0 && tries < 20; tries++) ({ workers } = await measure());
  return { outcomes, faults, workers };
}
