// The filter of helpers/resample.ts and the normalisation, for a picture that is in a texture.
import { type ImagePlan, LUMA, type Size } from "../../helpers/image-plan.js";
import type { TensorInfo } from "../../types.js";
import { computed, isReal, type Shader, type Value } from "../graph/value.js";
import { fromReal, limitsOf } from "../wgsl/numbers.js";
import { coordinates } from "../wgsl/walk.js";

/** Declares fn(row, column) -> vec4f: a bilinear filter that widens when it shrinks. */
function declareFilter(
  shader: Shader,
  picture: Size,
  { layout, window, background }: ImagePlan,
  isFlattened: boolean,
): string {
  const pair = (x: number, y: number): string => `vec2(${shader.float(x)}, ${shader.float(y)})`;
  const spacing = pair(
    (window.width * picture.width) / layout.width,
    (window.height * picture.height) / layout.height,
  );
  shader.include("@group(1) @binding(0) var picture: texture_2d<f32>;");
  return shader.declare(
    "fn",
    `(row: i32, column: i32) -> vec4f {
      let size = ${pair(picture.width, picture.height)};
      let centre = ${pair(window.left, window.top)} * size + (vec2f(vec2(column, row)) + 0.5) * ${spacing};
      let background = vec4(${background.map((value) => shader.float(value)).join(", ")}, 0);
      if (any(centre < vec2f()) || any(centre > size)) { return background; }
      let radius = max(${spacing}, vec2f(1));
      let first = vec2i(max(floor(centre - radius + 0.5), vec2f()));
      let end = vec2i(ceil(min(centre + radius - 0.5, size)));
      var sum = vec4f();
      var total = 0.0;
      for (var y = first.y; y < end.y; y++) {
        for (var x = first.x; x < end.x; x++) {
          let weights = radius - abs(vec2f(vec2(x, y)) + 0.5 - centre);
          let texel = round(255 * textureLoad(picture, vec2(x, y), 0));
          sum += weights.x * weights.y * ${isFlattened ? "mix(background, texel, texel.a / 255)" : "texel"};
          total += weights.x * weights.y;
        }
      }
      return sum / total;
    }`,
  );
}

export function normalized(
  picture: Size,
  info: TensorInfo,
  plan: ImagePlan,
  isFlattened: boolean,
): Value {
  const { shape, channels, isPlanar, width, height } = plan.layout;
  return computed(
    { ...info, shape },
    {
      inputs: [],
      width: 1,
      element(shader) {
        const byChannel = (values: number[]): string =>
          `vec4(${[0, 1, 2, 3].map((channel) => shader.float(values[channel] ?? 1)).join(", ")})[channel]`;
        const place = isPlanar
          ? coordinates(shader, "i", ["channel", "row", "column"], [height, width])
          : coordinates(shader, "i", ["row", "column", "channel"], [width, channels]);
        const value = channels === 1 ? `dot(pixel.rgb, vec3(${String(LUMA)}))` : "pixel[channel]";
        return `${place}
          let pixel = ${declareFilter(shader, picture, plan, isFlattened)}(row, column);
          let real = divide(${value} - ${byChannel(plan.mean)}, ${byChannel(plan.std)});
          return ${isReal(info) ? fromReal(shader, "real", info) : `saturated(roundAway(real), ${limitsOf(info).join(", ")})`};`;
      },
    },
  );
}
