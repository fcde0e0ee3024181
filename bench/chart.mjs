// npm run bench:chart -- [RESULTS.json] [CHART.svg]: draws the benchmark's speed-ups.
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { escapeText } from "entities";
import { main, ROOT, ToolError, userPath } from "../tools/lib/process.mjs";
import { describeSetting } from "./report.mjs";

const WIDTH = 850;
const BARS_LEFT = 300;
const BARS_WIDTH = 320;
const BARS_TOP = 64;
const ROW_HEIGHT = 26;

const STYLE = `
  text { font: 13px system-ui, sans-serif; fill: #1f2328; dominant-baseline: middle }
  .title { font-size: 16px; font-weight: 600 }
  .quiet { fill: #59636e }
  .bar { fill: #1a7f64 }
  .peer { stroke: #1f2328; stroke-dasharray: 3 3 }`;

/** @param {import("./measure.mjs").Results} results */
function drawChart(results) {
  const rows = results.models.flatMap(({ name, flatrun, litert, speedup }) =>
    speedup && flatrun.error === undefined && litert.error === undefined
      ? {
          name,
          speedup,
          times: `${flatrun.runMs.toFixed(1)} against ${litert.runMs.toFixed(1)} ms`,
        }
      : [],
  );
  if (!results.speedup) throw new ToolError("No model ran on both engines");
  const scale = BARS_WIDTH / Math.max(1, ...rows.map(({ speedup }) => speedup));
  const bottom = BARS_TOP + rows.length * ROW_HEIGHT;
  const peer = Math.round(BARS_LEFT + scale);

  const bars = rows.map(({ name, speedup, times }, i) => {
    const middle = BARS_TOP + (i + 0.5) * ROW_HEIGHT;
    const length = Math.round(speedup * scale);
    return `<text x="${BARS_LEFT - 10}" y="${middle}" text-anchor="end">${escapeText(name)}</text>
<rect class="bar" x="${BARS_LEFT}" y="${middle - 9}" width="${length}" height="18"/>
<text x="${Math.max(BARS_LEFT + length, peer) + 8}" y="${middle}">${speedup.toFixed(1)}× <tspan class="quiet">${times}</tspan></text>`;
  });
  const title = `flatrun runs at ${results.speedup.toFixed(1)}× the speed of LiteRT.js (geometric mean)`;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" viewBox="0 0 ${WIDTH} ${bottom + 36}">
<title>${title}</title>
<style>${STYLE}
</style>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
<text class="title" x="16" y="22">${title}</text>
<text class="quiet" x="16" y="44">${escapeText(describeSetting(results))}</text>
${bars.join("\n")}
<path class="peer" d="M${peer} ${BARS_TOP}V${bottom + 6}"/>
<text class="quiet" x="${peer}" y="${bottom + 18}" text-anchor="middle">LiteRT.js ${escapeText(results.machine.litert)}</text>
</svg>
`;
}

await main(async () => {
  const [input = join(ROOT, "build/bench/results.json"), output = join(ROOT, "docs/speed.svg")] =
    process.argv.slice(2).map(userPath);
  if (!existsSync(input)) throw new ToolError(`There is no ${input}: npm run bench writes it`);
  await writeFile(output, drawChart(JSON.parse(await readFile(input, "utf8"))));
  console.log(`Saved in ${output}`);
});
