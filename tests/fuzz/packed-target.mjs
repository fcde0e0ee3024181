// The fuzz target for metadata and bundles. packed.mjs bundles it with the TypeScript that it calls.
import assert from "node:assert";
import { chooseModel, modelsIn } from "../../js/packed/bundle.ts";
import { addMetadata } from "../../js/packed/metadata.ts";
import { zip } from "../js/support/zips.mjs";
import { allowRefusal } from "./refusals.mjs";

const MAX_MEMORY_BYTES = 1 << 20;

function checkGrowth(parts, file) {
  const unpacked = [...parts].reduce((sum, { length }) => sum + length, 0);
  assert(unpacked <= file.length + MAX_MEMORY_BYTES, `${file.length} bytes became ${unpacked}`);
}

async function readAsBundle(file) {
  const models = await modelsIn(file, undefined, MAX_MEMORY_BYTES);
  checkGrowth(models?.values() ?? [], file);
  await chooseModel(file, [...(models?.keys() ?? [])].at(-1), MAX_MEMORY_BYTES);
}

async function readAsMetadata(block, file) {
  const entry = () => ({
    subgraph: 0,
    inputs: [{ name: "x", index: 0 }],
    outputs: [{ name: "y", index: 1 }],
  });
  const description = { main: entry(), signatures: [["key", entry()]] };
  await addMetadata(description, block, file, MAX_MEMORY_BYTES);
  checkGrowth(Object.values(description.metadata?.files ?? {}), file);
  // It has to be able to leave a worker.
  structuredClone(description);
}

/** The bytes serve as a bundle, and as a metadata block that a zip follows. */
export async function fuzz(data) {
  const bytes = new Uint8Array(data);
  // A fuzzer cannot guess checksums, so every other length is put in a sound zip.
  const file = bytes.length % 2 ? zip({ "labels.txt": bytes }) : bytes;
  await readAsBundle(file).catch(allowRefusal);
  await readAsMetadata(bytes, file).catch(allowRefusal);
}
