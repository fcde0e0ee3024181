// Says what a file is when it is not what was asked for, since the cure depends on that.
/* eslint-disable no-control-regex */

/** The pattern matches the start of a file, read as one character for each byte. */
type Kind = [pattern: RegExp, description: string];

/** What arrives in place of a file. The patterns are too long for raw weights to match by chance. */
export const PLACEHOLDERS: Kind[] = [
  [/^version https:\/\/git-lfs/, "a Git LFS pointer; run `git lfs pull`, or use the download link"],
  [/^(\xef\xbb\xbf)?\s*<[!?a-z][\s -~]{12}/i, "an HTML or XML page; is the address right?"],
];

const KINDS: Kind[] = [
  ...PLACEHOLDERS,
  [/^(\xef\xbb\xbf)?\s*[{[]\s*["{]/, "JSON"],
  [/^\x1f\x8b/, "a gzip archive; unpack it, or serve it with Content-Encoding: gzip"],
  [/^(BZh\d|\xfd7zXZ|7z\xbc\xaf|\(\xb5\/\xfd|.{257}ustar)/s, "an archive; unpack it"],
  [/^\x93NUMPY/, "a NumPy .npy array"],
  [/^PK.{28}[\w/.-]+\.npy/s, "a NumPy .npz archive"],
  [/^PK.{28}metadata\.json|^\x89HDF/s, "a Keras model; convert it"],
  [/^PK.{28}[^/]*\/(data\.pkl|data\/|\.data\/)/s, "a PyTorch model; convert it"],
  [/^.{8}\{"/s, "safetensors weights"],
  [/^GGUF/, "a GGUF model"],
  [/^LITERTLM/, "a LiteRT-LM bundle"],
  [/^(\xff\xd8\xff|\x89PNG|RIFF.{4}WEBP)/s, "a picture"],
  [/^(ID3|fLaC|OggS|.{4}ftypM4A)/s, "a compressed sound"],
  [/^GIF8/, "a GIF picture"],
  [/^.{4}ftyp(hei|mif|avi)/s, "a HEIC or AVIF picture"],
  // Protocol Buffers have no mark, but both of these start with a small version in field 1.
  [/^\x08.[\x12\x3a]/s, "an ONNX model or a TensorFlow SavedModel; convert it"],
];

/** Such as "not a .tflite file, but a GGUF model". Undefined for a file of no known kind. */
export function wrongKind(file: Uint8Array, wanted: string, kinds = KINDS): string | undefined {
  const start = String.fromCharCode(...file.subarray(0, 512));
  const kind = kinds.find(([pattern]) => pattern.test(start))?.[1];
  return kind && `not ${wanted}, but ${kind}`;
}
