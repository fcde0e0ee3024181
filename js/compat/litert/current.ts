// The one LiteRt that `loadLiteRt` makes, as far as a tensor needs it.
import { FlatrunError } from "../../errors.js";
import type { Environment } from "./environment.js";

interface EnvironmentOwner {
  getDefaultEnvironment(): Environment;
}

export const current: { loaded?: EnvironmentOwner } = {};

export class LiteRtNotLoadedError extends FlatrunError {
  constructor() {
    super("backend", "LiteRT is not initialized: await loadLiteRt() first");
  }
}

export function loaded(): EnvironmentOwner {
  if (current.loaded) return current.loaded;
  throw new LiteRtNotLoadedError();
}

export const getDefaultEnvironment = (): Environment => loaded().getDefaultEnvironment();
