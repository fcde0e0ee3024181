"use client";
import { load } from "flatrun";
import { loadLanguageModel } from "flatrun/text";
import { useEffect } from "react";
import "../../sums.js";
import "../../talk.js";

export default function Page() {
  useEffect(() => {
    globalThis.check = (options, { talks } = {}) =>
      talks
        ? runTalk(loadLanguageModel, "/tiny.litertlm", options)
        : runSums(load, "/sums.tflite", options);
  }, []);
  return <p>{`load is a ${typeof load}`}</p>;
}
