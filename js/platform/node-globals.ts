// Jest's jsdom environment hides or replaces these globals, so the bundler imports them by name.
export { URL } from "node:url";
export { TextDecoder, TextEncoder } from "node:util";
export { MessageChannel } from "node:worker_threads";
