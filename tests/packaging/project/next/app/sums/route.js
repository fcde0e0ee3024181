import { load } from "flatrun";
import "../../../sums.js";

export async function GET() {
  return Response.json(await runSums(load, "../sums.tflite", { threads: 2 }));
}
