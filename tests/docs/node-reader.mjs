// The project of someone who reads the manual for Node, with the files that its snippets assume.
import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import sharp from "sharp";
import { ROOT } from "../../tools/lib/process.mjs";
import { colourClassifier } from "../js/support/labelled.mjs";
import { folder, saved } from "../js/support/scripts.mjs";

mkdirSync(join(folder, "node_modules"));
symlinkSync(ROOT, join(folder, "node_modules/flatrun"));
symlinkSync(join(ROOT, "node_modules/@tensorflow"), join(folder, "node_modules/@tensorflow"));
saved("mobilenet.tflite", colourClassifier());
// A file's kind is told from its content.
const green = sharp({ create: { width: 1, height: 1, channels: 3, background: "#0f0" } });
saved("photo.jpg", await green.png().toBuffer());

/** Runs a snippet in a new process, which must end by itself, and then evaluates an expression. */
export async function runInNode(code, expression) {
  const pixels = "Float32Array.from({ length: 4 * 4 * 3 }, (_, i) => (i % 3 === 1 ? 1 : -1))";
  const script = `const pixels = ${pixels}; ${code} console.log(JSON.stringify(await ${expression}));`;
  const { stdout } = await promisify(execFile)(process.execPath, [saved("snippet.mjs", script)], {
    cwd: folder,
  });
  return JSON.parse(stdout.trim().split("\n").at(-1));
}
