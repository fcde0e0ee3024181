"use client";
import { load } from "flatrun";
import { useEffect } from "react";
import "../../sums.js";

export default function Page() {
  useEffect(() => {
    globalThis.check = (options) => runSums(load, "/sums.tflite", options);
  }, []);
  return <p>{`load is a ${typeof load}`}</p>;
}
