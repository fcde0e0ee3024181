import { platform } from "#platform";
import { invalidInput } from "../../errors.js";
import { hasRelaxedSimd } from "../../runtime/relaxed-simd.js";

const FEATURES = {
  relaxedSimd: hasRelaxedSimd,
  threads: () => platform.canShareMemory(),
  jspi: () => "Suspending" in WebAssembly,
  // flatrun has no such backend.
  webnn: () => false,
};

export function supportsFeature(feature: keyof typeof FEATURES): Promise<boolean> {
  return Object.hasOwn(FEATURES, feature)
    ? Promise.resolve(FEATURES[feature]())
    : Promise.reject(invalidInput(`There is no feature ${String(feature)}`));
}
