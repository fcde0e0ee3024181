import { invalidInput, quote, quoteAll } from "../errors.js";
import { onlyOne, prefersSignature } from "../names.js";
import type { Model, Runner, TensorInfo } from "../types.js";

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

/** The key of a model's only signature, if these are the names of that signature's inputs. */
export function signatureNaming(
  model: Pick<Runner, "inputs"> & { signatures: Readonly<Record<string, Pick<Runner, "inputs">>> },
  names: readonly string[],
): string | undefined {
  const only = onlyOne(Object.entries(model.signatures));
  return only && prefersSignature(names, model, only[1]) ? only[0] : undefined;
}

/** A model's only signature, if it is the first subgraph under other names. */
export function twinOf(runner: Runner | Model): Runner | undefined {
  const only = "signatures" in runner ? onlyOne(Object.values(runner.signatures)) : undefined;
  const isAmbiguous = ({ name, index }: TensorInfo): boolean =>
    runner.inputs.some((input) => input.name === name && input.index !== index);
  return only?.subgraph === 0 && !only.inputs.some(isAmbiguous) ? only : undefined;
}
