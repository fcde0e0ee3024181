export { loadLanguageModel } from "./load.js";
export type * from "./types.js";
