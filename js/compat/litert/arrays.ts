// A Tensor holds an array that nobody else can see. These spare it copies and fresh memory, whose
// first use costs more than the copy.

type AnyArray = Float32Array | Int32Array | Uint8Array;

const given = new WeakSet<AnyArray>();
/** Of the largest tensor that was deleted lately. A loop makes another of its size. */
let spare: WeakRef<AnyArray> | undefined;

const MIN_SPARE_BYTES = 1 << 16;

/** Marks an array that its holder gives up, so that the next `ownCopy` of it takes it as it is. */
export function giveUp<T extends AnyArray>(array: T): T {
  given.add(array);
  return array;
}

export function ownCopy(source: AnyArray, type: Uint8ArrayConstructor): AnyArray {
  if (given.delete(source)) return source;
  const unused = spare?.deref();
  if (!(unused instanceof type) || unused.length !== source.length) return new type(source);
  spare = undefined;
  unused.set(source);
  return unused;
}

export function recycle(array: AnyArray): void {
  const least = spare?.deref()?.byteLength ?? MIN_SPARE_BYTES;
  if (array.byteLength >= least) spare = new WeakRef(array);
}
