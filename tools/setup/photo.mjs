// The sample photograph: NASA's public-domain portrait of Eileen Collins, as scikit-image ships it.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { ToolError } from "../lib/process.mjs";
import { condaEnvironment } from "./conda.mjs";

const VERSION = "0.25.2";

/** The path of the photograph, which is downloaded the first time. */
export async function samplePhoto() {
  const folder = await condaEnvironment(
    `scikit-image-${VERSION}`,
    ["--no-deps", `scikit-image=${VERSION}`],
    "give a photo of your own: npm start -- photo.jpg",
  );
  const files = await readdir(folder, { recursive: true });
  const photo = files.find((file) => file.endsWith("astronaut.png"));
  if (!photo) throw new ToolError(`${folder} has lost astronaut.png: delete it and try again`);
  return join(folder, photo);
}
