// The one LiteRt that `loadLiteRt` makes, which the free functions stand for.
import { FlatrunError } from "../../errors.js";
import type { Environment } from "./environment.js";
import type { LiteRt } from "./litert.js";

export const current: { loading?: Promise<LiteRt>; loaded?: LiteRt } = {};

export class LiteRtNotLoadedError extends FlatrunError {
  constructor() {
    super("backend", "LiteRT is not initialized: await loadLiteRt() first");
  }
}

export function getGlobalLiteRt(): LiteRt {
  if (current.loaded) return current.loaded;
  throw new LiteRtNotLoadedError();
}

export const getGlobalLiteRtPromise = (): Promise<LiteRt> | undefined => current.loading;

export const getDefaultEnvironment = (): Environment => getGlobalLiteRt().getDefaultEnvironment();

export const getWebGpuDevice = (): GPUDevice | null => getGlobalLiteRt().getWebGpuDevice();

export const setWebGpuDevice = (device: GPUDevice): void =>
  getGlobalLiteRt().setWebGpuDevice(device);
