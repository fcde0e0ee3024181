// A client of the Open Inference Protocol that shares no code with the server.
import { request } from "node:http";
import { buffer } from "node:stream/consumers";

const HEADER_LENGTH = "inference-header-content-length";

/** Resolves to the status, the JSON as text and parsed, and the bytes that follow it. */
export function send(url, { body, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const answer = async (response) => {
      const { statusCode: status, headers } = response;
      const bytes = await buffer(response);
      const length = Number(headers[HEADER_LENGTH] ?? bytes.length);
      const text = bytes.toString("utf8", 0, length);
      const json = headers["content-type"].match(/json|octet/) ? JSON.parse(text) : undefined;
      return { status, headers, text, json, binary: bytes.subarray(length) };
    };
    const method = body === undefined ? "GET" : "POST";
    request(url, { method, ...options }, (response) => resolve(answer(response)))
      .on("error", reject)
      .end(body);
  });
}

export function infer(url, model, json, { binary, ...options } = {}) {
  const head = Buffer.from(typeof json === "string" ? json : JSON.stringify(json));
  return send(`${url}/v2/models/${model}/infer`, {
    body: Buffer.concat([head, binary ?? Buffer.of()]),
    headers: binary ? { [HEADER_LENGTH]: head.length } : {},
    ...options,
  });
}

export const bytesOf = ({ buffer, byteOffset, byteLength }) =>
  Buffer.from(buffer, byteOffset, byteLength);

/** Asks the model `affine` about rows that are all `value`. Resolves to whether it is right. */
export async function askAffine(url, value, { rows = 1, isBinary = false, ...options } = {}) {
  const x = new Float32Array(3 * rows).fill(value);
  const y = x.map((_, i) => value * (1 + (i % 3)) + 10);
  const values = isBinary ? { parameters: { binary_data_size: x.byteLength } } : { data: [...x] };
  const request = {
    id: String(value),
    parameters: { binary_data_output: isBinary },
    inputs: [{ name: "x", datatype: "FP32", shape: [rows, 3], ...values }],
  };
  const binary = isBinary ? bytesOf(x) : undefined;
  const answer = await infer(url, "affine", request, { binary, ...options });
  if (answer.status !== 200) throw new Error(`${answer.status} ${answer.text}`);
  if (answer.json.id !== request.id) return false;
  return bytesOf(y).equals(
    isBinary ? answer.binary : bytesOf(Float32Array.from(answer.json.outputs[0].data)),
  );
}
