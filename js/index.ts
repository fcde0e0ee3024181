export { FlatrunError, type ErrorCode } from "./errors.js";
export { load } from "./load.js";
export { configure } from "./runtime/assets.js";
export type * from "./types.js";
