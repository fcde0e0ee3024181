"""Runs a case's model. Each runtime gives the outputs of all its runs, or the reason for none."""

import json
import multiprocessing
import os
import subprocess
from base64 import b64decode, b64encode
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from case import Array, Case, Tensor

Answer = list[Array] | str
TIME_LIMIT_S = 20


def run_litert(case: Case, model: bytes, kernels: OpResolverType) -> Answer:
    """In a process of its own, since LiteRT aborts on some models."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=send_litert_answer, args=(case, model, kernels, sender)
    )
    child.start()
    sender.close()
    try:
        answer: Answer = receiver.recv() if receiver.poll(TIME_LIMIT_S) else "it hung"
    except EOFError:
        answer = "it crashed"
    child.kill()
    child.join()
    return answer


def send_litert_answer(case: Case, model: bytes, kernels: OpResolverType, to: Connection) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    try:
        interpreter = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
        interpreter.allocate_tensors()
        outputs: list[Array] = []
        for _ in range(case.runs):
            for details, tensor in zip(interpreter.get_input_details(), case.fed()):
                interpreter.set_tensor(details["index"], tensor.data)
            interpreter.invoke()
            for details in interpreter.get_output_details():
                # get_tensor refuses a tensor with no elements.
                shape, dtype = details["shape"], details["dtype"]
                empty = 0 in shape
                outputs.append(
                    np.zeros(shape, dtype) if empty else interpreter.get_tensor(details["index"])
                )
        to.send(outputs)
    except (RuntimeError, ValueError) as error:
        to.send(" ".join(str(error).split()))


class Flatrun:
    """The built package, in a Node process that answers each line of JSON with another."""

    def __init__(self) -> None:
        script = Path(__file__).with_name("flatrun-host.mjs")
        self.node = subprocess.Popen(
            ["node", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def run(self, case: Case, model: bytes, backend: str) -> Answer:
        assert self.node.stdin and self.node.stdout
        request = {
            "model": b64encode(model).decode(),
            "backend": backend,
            "inputs": [encode(tensor) for tensor in case.fed()],
            "runs": case.runs,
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
