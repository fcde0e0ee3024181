// A JPEG that was cut short and then padded, as by a download that stopped. libjpeg decodes the
// padding as if it were the rest of the picture, and does not warn.

const END_OF_IMAGE = Buffer.of(0xff, 0xd9);
/** A shorter run of one byte at the end is taken for data. */
const MIN_PADDING = 32;
/** The data's own last bytes may equal the padding's. */
const SLACK = 8;

/** `isWhole` says whether a JPEG has data for every pixel. */
export async function isCutAndPadded(
  file: Buffer,
  isWhole: (file: Buffer) => Promise<boolean>,
): Promise<boolean> {
  const isEndAt = (at: number): boolean => file.subarray(at - 2, at).equals(END_OF_IMAGE);
  const end = file.length - (isEndAt(file.length) ? 2 : 0);
  let start = end;
  while (start > 0 && file[start - 1] === file[end - 1]) start--;
  if (end - start < MIN_PADDING || isEndAt(start)) return false;
  const isWholeUpTo = (length: number): Promise<boolean> =>
    isWhole(Buffer.concat([file.subarray(0, length), END_OF_IMAGE]));
  // A plain area is coded as such a run too, but then the picture needs all of it.
  return !(await isWholeUpTo(start + SLACK)) && (await isWholeUpTo(end - SLACK));
}
