// Draws a language model's next token where its logits are, so that only the id is read back. The
// rule is that of js/text/sample.ts. One workgroup surveys the logits, once for each threshold it tries.
import type { Draw } from "../engine.js";
import { BufferSet, write } from "./buffers.js";
import { bindGroupOf, encodePass } from "./commands.js";
import type { Gpu } from "./device.js";

const THREADS = 256;

const CODE = `
struct Settings {
  count: u32, suppressedCount: u32,
  temperature: f32, topK: f32, topP: f32, chance: f32,
  suppressed: array<u32>,
}
@group(0) @binding(0) var<storage> settings: Settings;
// As bits, since the id takes the place of the first.
@group(0) @binding(1) var<storage, read_write> logits: array<vec4u>;
var<workgroup> parts: array<vec3f, ${THREADS}>;
var<workgroup> whole: vec3f;
var<private> thread: u32;
var<private> highest: f32;
const MOST = 0x1.fffffep127;

// NaN, -infinity and what lies past the end are all -MOST, and infinity is MOST.
fn quadAt(n: u32) -> vec4f {
  let bits = logits[n];
  let isNumber = ((bits & vec4(0x7fffffff)) <= vec4(0x7f800000)) & (4 * n + vec4(0, 1, 2, 3) < vec4(settings.count));
  return select(vec4(-MOST), bitcast<vec4f>((bits & vec4(0x80000000)) | min(bits & vec4(0x7fffffff), vec4(0x7f7fffff))), isNumber);
}

fn weightsOf(x: vec4f, threshold: f32, areEqual: bool) -> vec4f {
  let weights = select(exp((x - highest) / settings.temperature), vec4f(1), vec4(areEqual) | (x == vec4(highest)));
  return select(vec4f(), weights, x >= vec4(threshold));
}

// The weight of the logits that reach a threshold, the least of those, and the greatest of the rest.
fn survey(threshold: f32, areEqual: bool) -> vec3f {
  var sums = vec4f();
  var least = vec4f(MOST);
  var greatest = vec4f(-MOST);
  for (var first = thread; 4 * first < settings.count; first += ${8 * THREADS}) {
    for (var n = 0u; n < 8; n++) {
      let x = quadAt(first + n * ${THREADS});
      sums += weightsOf(x, threshold, areEqual);
      least = select(least, min(least, x), x >= vec4(threshold));
      greatest = select(greatest, max(greatest, x), x < vec4(threshold));
    }
  }
  var own = vec3(0, MOST, -MOST);
  for (var j = 0; j < 4; j++) { own = joined(own, vec3(sums[j], least[j], greatest[j])); }
  for (var reach = ${THREADS / 2}u; reach > 0; reach /= 2) {
    if (thread < 2 * reach && thread >= reach) { parts[thread] = own; }
    workgroupBarrier();
    if (thread < reach) { own = joined(own, parts[thread + reach]); }
  }
  if (thread == 0) { whole = own; }
  return workgroupUniformLoad(&whole);
}

fn joined(a: vec3f, b: vec3f) -> vec3f { return vec3(a.x + b.x, min(a.y, b.y), max(a.z, b.z)); }

// The greatest threshold at which the logits weigh \`wanted\`, by halving their range.
fn thresholdFor(wanted: f32, range: vec2f, areEqual: bool) -> f32 {
  var low = range[0];
  var high = range[1];
  // The count ends it even where a GPU takes tiny numbers for 0.
  for (var turn = 0; low < high && turn < 300; turn++) {
    let middle = low / 2 + high / 2;
    let found = survey(select(high, middle, middle > low), areEqual);
    if (found.x >= wanted) { low = found.y; } else { high = found.z; }
  }
  return low;
}

@compute @workgroup_size(${THREADS})
fn main(@builtin(local_invocation_index) local: u32) {
  thread = local;
  if (local == 0) {
    for (var n = 0u; n < settings.suppressedCount; n++) {
      logits[settings.suppressed[n] / 4][settings.suppressed[n] % 4] = 0xff800000;
    }
  }
  storageBarrier();
  let peak = survey(MOST, true);
  let top = peak.z;
  highest = top;
  if (peak.x > 0 || top == -MOST) {
    if (local == 0) { logits[0].x = 0xffffffff; }
    return;
  }
  // All that lie further below the highest have a probability of under 2^-24 together.
  var threshold = max(top - settings.temperature * log(0x1p24 * f32(settings.count)), -0x1.fffffcp127);
  if (settings.topK < f32(settings.count)) {
    threshold = thresholdFor(settings.topK, vec2(threshold, top), true);
  }
  if (settings.topP < 1 && threshold < top) {
    threshold = thresholdFor(settings.topP * survey(threshold, false).x, vec2(threshold, top), false);
  }

  // Each thread weighs a stretch of ids, and the one whose stretch is hit finds the id.
  let length = (settings.count + ${4 * THREADS - 1}) / ${4 * THREADS};
  var own = 0.0;
  for (var n = local * length; n < (local + 1) * length; n++) { own += dot(weightsOf(quadAt(n), threshold, false), vec4(1)); }
  parts[local].x = own;
  workgroupBarrier();
  var total = 0.0;
  for (var n = 0; n < ${THREADS}; n++) { total += parts[n].x; }
  var left = settings.chance * total;
  var stretch = 0u;
  var inStretch = 0.0;
  for (var n = 0u; n < ${THREADS} && left >= 0; n++) {
    if (parts[n].x > 0) { stretch = n; inStretch = left; left -= parts[n].x; }
  }
  if (local != stretch) { return; }
  var id = 0u;
  for (var n = local * length; n < (local + 1) * length && inStretch >= 0; n++) {
    let weights = weightsOf(quadAt(n), threshold, false);
    for (var j = 0u; j < 4 && inStretch >= 0; j++) {
      if (weights[j] > 0) { id = 4 * n + j; inStretch -= weights[j]; }
    }
  }
  logits[0].x = id;
}`;

const SETTINGS_WORDS = 6;

export class Drawer {
  readonly buffers: BufferSet;
  readonly #gpu: Gpu;
  #pipeline: GPUComputePipeline | undefined;
  #settings: GPUBuffer | undefined;
  #bindGroups = new WeakMap<GPUBuffer, GPUBindGroup>();

  constructor(gpu: Gpu) {
    this.#gpu = gpu;
    this.buffers = new BufferSet(gpu.device);
  }

  get isReady(): boolean {
    return this.#pipeline !== undefined;
  }

  async prepare(): Promise<void> {
    const gpu = this.#gpu;
    this.#pipeline = await gpu.checked(() => gpu.pipelineFor(CODE, "auto"));
  }

  /** Leaves an int32 at the start of `logits`: the id, or -1 if the highest logit is not finite. */
  encode(encoder: GPUCommandEncoder, logits: GPUBuffer, count: number, draw: Draw): void {
    const [{ device }, pipeline] = [this.#gpu, this.#pipeline!];
    const { temperature, topK, topP, uniform } = draw;
    const suppressed = draw.suppressed.filter((id) => id >= 0 && id < count);
    const words = new Uint32Array(SETTINGS_WORDS + Math.max(suppressed.length, 1));
    words.set([count, suppressed.length]);
    words.set(suppressed, SETTINGS_WORDS);
    const reals = [
      Math.min(temperature, 2 ** 100),
      Math.min(topK, count),
      topP,
      temperature > 0 ? uniform : 0,
    ];
    new Float32Array(words.buffer).set(reals, 2);
    if (!this.#settings || this.#settings.size < words.byteLength) {
      this.buffers.destroy();
      this.#settings = this.buffers.create(words.byteLength);
      this.#bindGroups = new WeakMap();
    }
    write(device, this.#settings, words);
    if (!this.#bindGroups.has(logits)) {
      const resources = [this.#settings, logits].map((buffer) => ({ buffer }));
      this.#bindGroups.set(logits, bindGroupOf(device, pipeline.getBindGroupLayout(0), resources));
    }
    encodePass(encoder, [{ pipeline, bindGroup: this.#bindGroups.get(logits)!, grid: [1, 1] }]);
  }
}
