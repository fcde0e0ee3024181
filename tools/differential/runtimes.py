"""Runs a model. Each runtime gives the outputs of all its runs, or the reason for none."""

import json
import multiprocessing
import os
import subprocess
from base64 import b64decode, b64encode
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tensor import Array, Tensor

Answer = list[Array] | str
TIME_LIMIT_S = 60


class LiteRt:
    """In a process of its own, since LiteRT aborts on some models."""

    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        self.pipe, far_end = multiprocessing.Pipe()
        context = multiprocessing.get_context("fork")
        self.child = context.Process(target=serve_litert, args=(far_end,), daemon=True)
        self.child.start()
        far_end.close()

    def restart(self) -> None:
        self.child.kill()
        self.child.join()
        self.start()

    def run(
        self, model: bytes, inputs: Sequence[Tensor], runs: int, kernels: OpResolverType
    ) -> Answer:
        try:
            self.pipe.send((model, inputs, runs, kernels))
            if self.pipe.poll(TIME_LIMIT_S):
                answer: Answer = self.pipe.recv()
                return answer
        except (EOFError, ConnectionError):
            pass
        self.restart()
        return "it crashed or hung"


def serve_litert(pipe: Connection) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    while True:
        try:
            pipe.send(interpret(*pipe.recv()))
        except (RuntimeError, ValueError) as error:
            pipe.send(" ".join(str(error).split()))


def interpret(
    model: bytes, inputs: Sequence[Tensor], runs: int, kernels: OpResolverType
) -> list[Array]:
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
    fed = list(zip(interpreter.get_input_details(), inputs))
    for details, tensor in fed:
        if -1 in details["shape_signature"]:
            interpreter.resize_tensor_input(details["index"], tensor.shape)
    interpreter.allocate_tensors()
    outputs: list[Array] = []
    for _ in range(runs):
        for details, tensor in fed:
            interpreter.set_tensor(details["index"], tensor.data)
        interpreter.invoke()
        for details in interpreter.get_output_details():
            # get_tensor refuses a tensor with no elements.
            shape, dtype = details["shape"], details["dtype"]
            outputs.append(
                np.zeros(shape, dtype) if 0 in shape else interpreter.get_tensor(details["index"])
            )
    return outputs


class Flatrun:
    """The built package, in a Node process that answers each line of JSON with another."""

    def __init__(self) -> None:
        script = Path(__file__).with_name("flatrun-host.mjs")
        self.node = subprocess.Popen(
            ["node", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def run(self, model: bytes, inputs: Sequence[Tensor], runs: int, backend: str) -> Answer:
        assert self.node.stdin and self.node.stdout
        request = {
            "model": b64encode(model).decode(),
            "backend": backend,
            "inputs": [encode(tensor) for tensor in inputs],
            "runs": runs,
            "timeoutMs": TIME_LIMIT_S * 1000,
        }
        print(json.dumps(request), file=self.node.stdin, flush=True)
        line = self.node.stdout.readline()
        if not line:
            raise SystemExit("Node has stopped. Did `npm run build` run first?")
        reply = json.loads(line)
        return reply.get("error") or [decode(**output) for output in reply["outputs"]]


def encode(tensor: Tensor) -> dict[str, Any]:
    assert tensor.data is not None, "an input that is fed needs data"
    parts = tensor.data.flat if tensor.dtype == "string" else [tensor.data.tobytes()]
    return {
        "dtype": tensor.dtype,
        "shape": tensor.data.shape,
        "parts": [b64encode(part).decode() for part in parts],
    }


def decode(dtype: str, shape: list[int], parts: list[str]) -> Array:
    if dtype == "string":
        return np.array([b64decode(part) for part in parts], object).reshape(shape)
    return np.frombuffer(b64decode(parts[0]), dtype).reshape(shape)
