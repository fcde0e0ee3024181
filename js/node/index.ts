export { FlatrunError } from "../index.js";
export { readImage } from "./image/read.js";
export { createPool } from "./pool.js";
export { readAudio } from "./sound/read.js";
export type * from "./types.js";
