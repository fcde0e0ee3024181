export { FlatrunError } from "../index.js";
export { readImage } from "./image.js";
export { createPool } from "./pool.js";
export type * from "./types.js";
