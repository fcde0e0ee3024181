// Clients that send much, stall, or do not read, and models that take or give much.
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout } from "node:timers/promises";
import { writeModel } from "../../js/support/model-writer.mjs";
import { send } from "./client.mjs";

/** y is `value` in the shape `dims`: a short request may ask for any size of answer. */
export const filler = () =>
  writeModel({
    tensors: { dims: { dtype: "int32", shape: [1] }, value: { shape: [] }, y: { shape: [-1] } },
    nodes: [{ op: "FILL", inputs: ["dims", "value"], outputs: ["y"] }],
    inputs: ["dims", "value"],
    outputs: ["y"],
  });

export const fillRequest = (count, value, isBinary) =>
  JSON.stringify({
    parameters: { binary_data_output: isBinary },
    inputs: [
      { name: "dims", datatype: "INT32", shape: [1], data: [count] },
      { name: "value", datatype: "FP32", shape: [], data: [value] },
    ],
  });

/** A request for the input "x", whose data is given as text. */
export const requestOf = (shape, data, datatype = "FP32", more = "") =>
  `{${more}"inputs":[{"name":"x","datatype":"${datatype}","shape":[${shape}],"data":${data}}]}`;

export const listOf = (value, count) => `[${`${value},`.repeat(count - 1)}${value}]`;

export const headOf = (model, length) =>
  `POST /v2/models/${model}/infer HTTP/1.1\r\nHost: a\r\n` +
  `${length === undefined ? "Transfer-Encoding: chunked" : `Content-Length: ${length}`}\r\n\r\n`;

/** Writes these pieces and no more. It reads nothing until it is asked to. */
export function rawClient(url, ...pieces) {
  const socket = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
  for (const piece of pieces) socket.write(piece);
  return socket;
}

export async function statusOf(socket) {
  const [bytes] = await once(socket, "data");
  return Number(bytes.toString("latin1", 9, 12));
}

/** `name` includes the labels. */
export async function metric(url, name) {
  const lines = (await send(`${url}/metrics`)).text.split("\n");
  return Number(lines.find((line) => line.startsWith(name))?.split(" ")[1]);
}

export async function until(condition, mostMs = 10_000) {
  for (const end = performance.now() + mostMs; !(await condition()); await setTimeout(10)) {
    expect(performance.now()).toBeLessThan(end);
  }
}
