// Passes a file to a worker piece by piece, so that it is never held twice. One buffer goes back and
// forth: empty to ask for a piece, and filled in answer. A piece of no bytes is the end.
import type { Download } from "../platform/platform.js";
import { downloadAsSource } from "../source.js";
import { checkChunk, type OpenFile, sizeOf, unreadable } from "../transfer.js";
import type { Source } from "../types.js";

const PIECE_BYTES = 1 << 20;

export interface PipedFile {
  size: number | undefined;
  local?: Download["local"];
  port: MessagePort;
}

export interface PipeListener {
  /** It may throw. */
  onPiece(piece: Uint8Array<ArrayBuffer>): void;
  onError(error: Error): void;
}

/** Gives what to send to the worker, and this thread's end, which has to be closed. */
export function sendFile(file: OpenFile, listener: PipeListener): [PipedFile, MessagePort] {
  const { source, content } = file;
  const { port1, port2 } = new MessageChannel();
  let left = "chunks" in content ? new Uint8Array() : content;
  const answer = async (buffer: ArrayBuffer): Promise<void> => {
    while (left.length === 0 && "chunks" in content) {
      const { done, value } = await content.chunks.read();
      if (done) break;
      left = checkChunk(value);
    }
    const piece = new Uint8Array(buffer, 0, Math.min(PIECE_BYTES, left.length));
    piece.set(left.subarray(0, piece.length));
    left = left.subarray(piece.length);
    if (piece.length > 0) listener.onPiece(piece);
    port1.postMessage(piece, [buffer]);
  };
  port1.onmessage = ({ data }: MessageEvent<ArrayBuffer>) =>
    answer(data).catch((error) => listener.onError(unreadable(source, error)));
  return [{ size: sizeOf(file), port: port2 }, port1];
}

export function receiveFile({ port, ...file }: PipedFile): Source {
  let buffer = new ArrayBuffer(PIECE_BYTES);
  const read = (): Promise<{ done: boolean; value: Uint8Array }> =>
    new Promise((resolve) => {
      port.onmessage = ({ data }: MessageEvent<Uint8Array<ArrayBuffer>>) => {
        ({ buffer } = data);
        if (data.length === 0) port.close();
        resolve({ done: data.length === 0, value: data });
      };
      port.postMessage(buffer, [buffer]);
    });
  return downloadAsSource({ ...file, chunks: { read, cancel: () => Promise.resolve() } });
}
