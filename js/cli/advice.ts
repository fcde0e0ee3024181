/** The library's errors advise in terms of its options. A command's user has flags instead. */
const REWORDINGS: [RegExp, string][] = [
  [/give range, such as .*/, "give --range 0,1 or --range -1,1, or --mean and --std"],
  [/give range: \[0, 1\] with .*/, "give --range 0,1 with --mean and --std"],
  [/leave out range/, "leave out --range"],
  [/with no range, mean or std/, "with no --range, --mean or --std"],
  [/give sampleRate/, "give --sample-rate"],
  [/(mono waveform, as floats or int16)$/, "$1. For Whisper's spectrogram, give --log-mel"],
  [/values: "(real|stored)"/g, "--values $1"],
  [/set `entry`/, "set --entry"],
  [/`tokenizer`/, "--tokenizer"],
  [/`chatTemplate`, or a string prompt/, "--chat-template"],
  [/^topP/, "--top-p"],
  [
    /Use `load` for each stream, or set `independentRuns`/,
    "Use the library's `load` for each stream, or give --independent-runs",
  ],
  [/load it with resize: "any"/, "start flatrun with --resize any"],
  [/\. Custom and Flex operators can be supplied as customOps$/, ""],
];

export const inTermsOfFlags = (message: string): string =>
  REWORDINGS.reduce((text, [advice, flags]) => text.replace(advice, flags), message);
