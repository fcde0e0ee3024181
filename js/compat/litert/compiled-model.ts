import { FlatrunError, invalidInput, quote } from "../../errors.js";
import type { Model, Runner } from "../../index.js";
import type { CompileOptions } from "./compile.js";
import {
  type Results,
  Signature,
  type SignatureRunner,
  type TensorDetails,
  type Tensors,
} from "./signature.js";
import type { Tensor } from "./tensor.js";

/** LiteRT's key for the first subgraph of a model that has no signatures. */
const NO_SIGNATURE = "<placeholder signature>";

/** It runs its first signature, unless another is named. */
export class CompiledModel implements SignatureRunner {
  readonly key: string;
  readonly options: Required<CompileOptions>;
  readonly #signatures: Readonly<Record<string, SignatureRunner>>;
  #model: Model | undefined;

  /** Takes ownership of `model`. */
  constructor(model: Model, options: Required<CompileOptions>) {
    const runners: [string, Runner][] = Object.entries(model.signatures);
    if (runners.length === 0) runners.push([NO_SIGNATURE, model]);
    this.key = runners[0][0];
    this.options = options;
    this.#signatures = Object.fromEntries(
      runners.map(([key, runner]) => [key, new Signature(key, runner, model, options)]),
    );
    this.#model = model;
  }

  get signatures(): Record<string, SignatureRunner> {
    this.#held();
    return this.#signatures;
  }

  get deleted(): boolean {
    return this.#model === undefined;
  }

  /** Whether the accelerator that was asked for runs every node. */
  get isFullyAccelerated(): boolean {
    const { placement } = this.#held();
    const { accelerator } = this.options;
    const wanted = accelerator === "wasm" ? "cpu" : accelerator;
    return placement.every(({ backend }) => backend === wanted || backend === "folded");
  }

  getInputDetails(): readonly TensorDetails[] {
    return this.signatures[this.key].getInputDetails();
  }

  getOutputDetails(): readonly TensorDetails[] {
    return this.signatures[this.key].getOutputDetails();
  }

  run(input: Tensor | Tensor[]): Promise<Tensor[]>;
  run(input: Record<string, Tensor>): Promise<Record<string, Tensor>>;
  run(key: string, input: Tensor | Tensor[]): Promise<Tensor[]>;
  run(key: string, input: Record<string, Tensor>): Promise<Record<string, Tensor>>;
  run(input: Tensors): Promise<Results>;
  run(key: string, input: Tensors): Promise<Results>;
  async run(first: string | Tensors, second?: Tensors): Promise<Results> {
    const [key, input] = typeof first === "string" ? [first, second!] : [this.key, first];
    const { signatures } = this;
    if (Object.hasOwn(signatures, key)) return signatures[key].run(input);
    const keys = Object.keys(signatures).map(quote).join(", ");
    throw invalidInput(`There is no signature ${quote(key)}; the model has ${keys}`);
  }

  delete(): void {
    this.#model?.dispose();
    this.#model = undefined;
  }

  #held(): Model {
    if (this.#model) return this.#model;
    throw new FlatrunError("disposed", "The model was used after delete()");
  }
}
