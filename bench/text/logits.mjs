// For fidelity.py: node logits.mjs MODEL.tflite PREFILLED IDS OUT. It prefills the first of the ids,
// decodes each of the rest, and writes those steps' logits as float32. It does so in Chromium, whose
// dot product takes activations in 8 bits. Node 20 takes them in 16, and is more exact.
import { call, withPages } from "./pages.mjs";

const [file, prefilled, ids, out] = process.argv.slice(2);
await withPages([file], async ({ newPage, urls }) => {
  const page = await newPage();
  const [download] = await Promise.all([
    page.waitForEvent("download", { timeout: 0 }),
    call(page, "downloadLogits", urls[0], Number(prefilled), JSON.parse(ids)),
  ]);
  await download.saveAs(out);
});
