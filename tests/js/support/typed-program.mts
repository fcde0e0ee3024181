// Only compiled, against the declarations in dist/.
import { FlatrunError, load, type Tensor } from "flatrun";
import { loadLanguageModel } from "flatrun/text";

export async function classify(pixels: Float32Array): Promise<Float32Array | Tensor | undefined> {
  try {
    using model = await load(new URL("model.tflite", location.href), { backend: "cpu" });
    const [scores] = await model.run(pixels);
    if (scores.dtype === "float32") return scores.data;
    model.runSync([scores, ["text"], { data: [1n], shape: [1] }]).at(0);
    // @ts-expect-error A number is no input.
    await model.run(1);
    return (await model.signatures.main.run({ image: pixels })).scores;
  } catch (error) {
    if (error instanceof FlatrunError && error.code === "aborted") return undefined;
    throw error;
  }
}

export async function answer(content: string): Promise<string> {
  using model = await loadLanguageModel("model.litertlm", { worker: true });
  // @ts-expect-error Ids go in an Int32Array.
  model.encode([1]);
  for await (const { text } of model.generate([{ role: "user", content }], { topK: 4 }))
    return text;
  return "";
}
