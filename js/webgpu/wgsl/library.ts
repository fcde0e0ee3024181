// WGSL functions that a shader gets by calling them. Where WGSL leaves a result open or loose
// (NaN, division, sine), they settle it as the CPU does.

/** Every shader's first uniform. It is 0, but the compiler cannot know that. */
const ZERO = "u32(u.v0)";

const FUNCTIONS: Readonly<Record<string, string>> = {
  // Tells the host that only the CPU can give this run's answer, or its error.
  fault: "() { atomicStore(&faulted, 1u); }",
  hasFaulted: "() -> bool { return atomicLoad(&faulted) != 0; }",
  narrow: "(wide: vec2i) -> i32 { if (wide.y != wide.x >> 31) { fault(); } return wide.x; }",
  inside: `(index: i32, extent: i32) -> i32 {
    if (u32(index) < u32(extent)) { return index; }
    fault();
    return 0;
  }`,

  packBytes: `(v: vec4i) -> u32 {
    let bytes = (vec4u(v) & vec4u(255)) << vec4u(0, 8, 16, 24);
    return bytes.x | bytes.y | bytes.z | bytes.w;
  }`,
  signedBytes:
    "(word: u32) -> vec4i { return vec4i(vec4u(word) << vec4u(24, 16, 8, 0)) >> vec4u(24); }",
  dotBytes: "(a: u32, b: u32) -> i32 { return dot(signedBytes(a), signedBytes(b)); }",
  // Exact where the two cancel, and free of overflow where they do not.
  addWide: "(a: i32, b: i32) -> f32 { return select(f32(a) + f32(b), f32(a + b), (a ^ b) < 0); }",

  // The compiler may assume that no constant is NaN or infinite, so it is not shown these.
  fromBits: `(bits: u32) -> f32 { return bitcast<f32>(bits | ${ZERO}); }`,
  // x, rounded to float32: no algebra reaches through it. See Shader.opaque.
  opaque: "(x: f32) -> f32 { return fromBits(bitcast<u32>(x)); }",
  nan: "() -> f32 { return fromBits(0x7fc00000); }",
  infinity: "() -> f32 { return fromBits(0x7f800000); }",
  isNan: "(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffff) > 0x7f800000; }",
  bound: `(x: f32, low: f32, high: f32) -> f32 { return select(clamp(x, low, high), x, isNan(x)); }`,
  greater:
    "(a: f32, b: f32) -> f32 { return select(select(b, a, a > b), nan(), isNan(a) || isNan(b)); }",
  lesser: "(a: f32, b: f32) -> f32 { return -greater(-a, -b); }",

  // A GPU multiplies by the reciprocal. One Newton step makes 6 / 3 a whole 2 again.
  divide: `(x: f32, y: f32) -> f32 {
    let rough = opaque(x / y);
    let rest = opaque(fma(-rough, y, x)) / y;
    return select(rough + rest, rough, isNan(rest) || abs(rest) >= 1e-5 * abs(rough));
  }`,
  roundAway: "(x: f32) -> f32 { return trunc(x + select(0.49999997, -0.49999997, x < 0)); }",
  // The bits of the nearest float16, with ties to even. pack2x16float may round either way, and
  // promises nothing past 65504.
  halfBits: `(x: f32) -> u32 {
    let bits = bitcast<u32>(x) & 0x7fffffff;
    let normal = min((bits - 0x38000000 + 0xfff + ((bits >> 13) & 1)) >> 13, 0x7c00);
    let size = select(normal, u32(round(abs(x) * 0x1p24)), bits < 0x38800000);
    return select(size, 0x7e00, isNan(x)) | ((bitcast<u32>(x) >> 16) & 0x8000);
  }`,
  saturated: `(x: f32, low: i32, high: i32) -> i32 {
    return select(select(clamp(i32(x), low, high), high, x >= f32(high)), 0, isNan(x));
  }`,
  divisor: `(x: i32, y: i32) -> i32 {
    if (y == 0 || x == -2147483648) { fault(); }
    return y;
  }`,
  flooredRemainder: `(x: i32, y: i32) -> i32 {
    let rest = x - x / divisor(x, y) * y;
    return select(rest, rest + y, rest != 0 && (rest < 0) != (y < 0));
  }`,
  flooredQuotient: `(x: i32, y: i32) -> i32 {
    let whole = x / divisor(x, y);
    return whole - i32(whole * y != x && (x < 0) != (y < 0));
  }`,

  exponential: "(x: f32) -> f32 { return select(exp(x), x, isNan(x)); }",
  logistic:
    "(x: f32) -> f32 { return select(select(1 / (1 + exp(-x)), 0, x < -87), x, isNan(x)); }",
  // Some drivers compute tanh from exp(2x), which overflows.
  tangent: "(x: f32) -> f32 { return tanh(bound(x, -10, 10)); }",
  logarithm:
    "(x: f32) -> f32 { return select(select(log(x), -infinity(), x == 0), nan(), x < 0 || isNan(x)); }",
  root: "(x: f32) -> f32 { return select(sqrt(x), nan(), x < 0); }",
  power: `(x: f32, y: f32) -> f32 {
    if (y == 0 || x == 1) { return 1; }
    if (y == 1 || y == 2 || y == 3) { return x * select(x, 1, y == 1) * select(1, x, y == 3); }
    if (isNan(x) || isNan(y)) { return nan(); }
    let sign = select(1.0, -1.0, bitcast<i32>(x) < 0 && fract(y * 0.5) == 0.5);
    if (x == -1 && y == floor(y)) { return sign; }
    if (x == 0 || abs(x) == infinity()) { return sign * select(0, infinity(), (y < 0) == (x == 0)); }
    if (x < 0 && y != floor(y)) { return nan(); }
    return sign * pow(abs(x), y);
  }`,
  // P(X < x) for a standard normal X, within 1e-7: Abramowitz and Stegun, 7.1.26.
  normalBelow: `(x: f32) -> f32 {
    let t = 1 / (1 + 0.23164189 * abs(x));
    let series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
    let tail = 0.5 * series * exp(-0.5 * min(x * x, 170));
    return select(1 - tail, tail, x < 0);
  }`,
  // x / (2 pi) modulo 1, in units of 2^-32, for |x| >= 512. x is m 2^e with m whole, so only the
  // 64 bits of 1 / (2 pi) that follow its first e count (Payne and Hanek, 1983).
  phase: `(x: f32) -> u32 {
    const BITS = array(0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u);
    let m = (bitcast<u32>(x) & 0x7fffff) | 0x800000;
    let first = ((bitcast<u32>(x) >> 23) & 255) - 118;
    let n = first / 32;
    let window = (vec2(BITS[n], BITS[n + 1]) << vec2(first % 32)) | ((vec2(BITS[n + 1], BITS[n + 2]) >> vec2(1)) >> vec2(31 - first % 32));
    let turn = m * window.x + u32(f32(m) * (f32(window.y) * 0x1p-32));
    return select(turn, ~turn, x < 0);
  }`,
  // sin(x + quarters * pi / 2). WGSL promises 11 bits of its own, and only from -pi to pi.
  sine: `(x: f32, quarters: i32) -> f32 {
    if ((bitcast<u32>(x) & 0x7f800000) == 0x7f800000) { return nan(); }
    var turns = round(x * 0.63661977);
    var r = fma(turns, -7.54979e-8, opaque(fma(turns, -4.837513e-4, opaque(fma(turns, -1.5703125, x)))));
    if (abs(x) >= 512) {
      let turn = phase(x);
      turns = f32((turn + 0x20000000) >> 30);
      r = f32(bitcast<i32>(turn << 2)) * 3.6572952e-10;
    }
    let s = r * r;
    let odd = r * (1 - s / 6 * (1 - s / 20 * (1 - s / 42 * (1 - s / 72))));
    let even = 1 - s / 2 * (1 - s / 12 * (1 - s / 30 * (1 - s / 56)));
    let quarter = i32(turns) + quarters;
    return select(even, odd, (quarter & 1) == 0) * select(-1.0, 1.0, (quarter & 2) == 0);
  }`,
};

/** The functions that `code` calls, directly or not, by name. */
export function libraryFor(code: string, found = new Map<string, string>()): Map<string, string> {
  for (const [, name] of code.matchAll(/\b([a-z]\w*)\(/g)) {
    if (found.has(name) || !Object.hasOwn(FUNCTIONS, name)) continue;
    found.set(name, `fn ${name}${FUNCTIONS[name]}`);
    libraryFor(FUNCTIONS[name], found);
  }
  return found;
}
