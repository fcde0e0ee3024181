import { invalidInput, quote, quoteAll } from "../errors.js";

/** The signature of that key, or with none the model itself. */
export function runnerOf<T>(
  model: NoInfer<T> & { signatures: Readonly<Record<string, T>> },
  key: string | undefined,
): T {
  if (key === undefined) return model;
  if (Object.hasOwn(model.signatures, key)) return model.signatures[key];
  const keys = quoteAll(Object.keys(model.signatures)) || "none";
  throw invalidInput(`There is no signature ${quote(String(key))}; the model has ${keys}`);
}
