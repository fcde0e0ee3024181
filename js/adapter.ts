const SOFTWARE = /swiftshader|llvmpipe|lavapipe|basic render|software/i;

/** Whether a WebGPU adapter, or a device's, runs on the CPU. Deno and old browsers may not say so. */
export function isSoftware(source: GPUAdapter | GPUDevice): boolean {
  const info = "info" in source ? source.info : source.adapterInfo;
  return (
    Boolean(info?.isFallbackAdapter ?? Reflect.get(source, "isFallbackAdapter")) ||
    SOFTWARE.test(`${info?.architecture} ${info?.description}`)
  );
}
