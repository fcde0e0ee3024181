import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { FlatrunError, messageOf, quote, wrapError } from "../../errors.js";

/** Gives a file's bytes to `use`. Any failure of either names the file. */
export async function fromFile<T>(
  path: string,
  use: (bytes: Buffer) => T | Promise<T>,
): Promise<T> {
  const bytes = await readFile(path).catch(cannot("read", path));
  try {
    if (bytes.length === 0) throw new Error("it is empty");
    return await use(bytes);
  } catch (error) {
    const code = (error as FlatrunError).code === "limit" ? "limit" : "invalid_input";
    throw new FlatrunError(code, `Could not use ${quote(path)}: ${messageOf(error)}`);
  }
}

export async function toFile(path: string, bytes: Uint8Array): Promise<void> {
  await mkdir(dirname(path), { recursive: true })
    .then(() => writeFile(path, bytes))
    .catch(cannot("write", path));
}

export const cannot =
  (verb: string, path: string) =>
  (error: unknown): never => {
    throw wrapError("fetch", `Could not ${verb} ${quote(path)}`, error);
  };
