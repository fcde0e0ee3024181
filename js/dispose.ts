// Where an engine lacks the symbol, compilers lower `using` to the registered one.
export const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");
