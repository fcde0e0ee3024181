"""A TensorFlow Lite C library through ctypes. It knows the C API's names and nothing of flatrun."""

import ctypes
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from typing import Any, NamedTuple

# By TfLiteType.
DTYPES = (
    "none float32 int32 uint8 int64 string bool int16 complex64 int8 float16 float64 complex128 "
    "uint64 resource variant uint32 uint16 int4 bfloat16 int2 uint4"
).split()

# The result, and then the arguments. Each name follows "TfLite".
PROTOTYPES: dict[str, list[Any]] = {
    "ModelCreate": [c_void_p, c_char_p, c_size_t],
    "ModelDelete": [None, c_void_p],
    "InterpreterOptionsCreate": [c_void_p],
    "InterpreterOptionsSetNumThreads": [None, c_void_p, c_int],
    "InterpreterOptionsDelete": [None, c_void_p],
    "InterpreterCreate": [c_void_p, c_void_p, c_void_p],
    "InterpreterDelete": [None, c_void_p],
    "InterpreterGetSignatureRunner": [c_void_p, c_void_p, c_char_p],
    "SignatureRunnerDelete": [None, c_void_p],
    "TensorType": [c_int, c_void_p],
    "TensorNumDims": [c_int, c_void_p],
    "TensorDim": [c_int, c_void_p, c_int],
    "TensorByteSize": [c_size_t, c_void_p],
    "TensorData": [c_void_p, c_void_p],
    "TensorCopyFromBuffer": [c_int, c_void_p, c_char_p, c_size_t],
}
# An interpreter takes a tensor's position where a signature runner takes its name.
for owner, key_type in [("Interpreter", c_int), ("SignatureRunner", c_char_p)]:
    PROTOTYPES |= {
        f"{owner}ResizeInputTensor": [c_int, c_void_p, key_type, ctypes.POINTER(c_int), c_int],
        f"{owner}AllocateTensors": [c_int, c_void_p],
        f"{owner}Invoke": [c_int, c_void_p],
        f"{owner}GetInputTensor": [c_void_p, c_void_p, key_type],
        f"{owner}GetOutputTensor": [c_void_p, c_void_p, key_type],
    }

Key = int | bytes


class Value(NamedTuple):
    dtype: str
    shape: list[int]
    data: bytes


class CallFailed(Exception):
    """The library has said why on stderr."""


class Library:
    def __init__(self, path: str) -> None:
        library = ctypes.CDLL(path)
        self.functions = {name: library[f"TfLite{name}"] for name in PROTOTYPES}
        for name, function in self.functions.items():
            function.restype, *function.argtypes = PROTOTYPES[name]

    def call(self, name: str, *args: Any) -> Any:
        return self.functions[name](*args)

    def check(self, name: str, *args: Any) -> Any:
        """Calls a function whose failure is a null pointer, or a status other than 0."""
        result = self.call(name, *args)
        if result is None or (PROTOTYPES[name][0] is c_int and result != 0):
            raise CallFailed(f"TfLite{name} failed")
        return result


class Runner:
    """An interpreter or a signature runner; `kind` is that part of its functions' names."""

    def __init__(self, library: Library, kind: str, handle: int) -> None:
        self.library, self.kind, self.handle = library, kind, handle

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self.library.call(f"{self.kind}Delete", self.handle)

    def check(self, name: str, *args: Any) -> Any:
        return self.library.check(self.kind + name, self.handle, *args)

    def signature(self, key: str) -> "Runner":
        handle = self.check("GetSignatureRunner", key.encode())
        return Runner(self.library, "SignatureRunner", handle)

    def feed(self, inputs: dict[Key, Value]) -> None:
        for key, (_, shape, _) in inputs.items():
            self.check("ResizeInputTensor", key, (c_int * len(shape))(*shape), len(shape))
        self.check("AllocateTensors")
        for key, (_, _, data) in inputs.items():
            tensor = self.check("GetInputTensor", key)
            self.library.check("TensorCopyFromBuffer", tensor, data, len(data))

    def invoke(self) -> None:
        self.check("Invoke")

    def output(self, key: Key) -> Value:
        call, tensor = self.library.call, self.check("GetOutputTensor", key)
        return Value(
            DTYPES[call("TensorType", tensor)],
            [call("TensorDim", tensor, axis) for axis in range(call("TensorNumDims", tensor))],
            ctypes.string_at(call("TensorData", tensor), call("TensorByteSize", tensor)),
        )


def create_interpreter(library: Library, file: bytes, threads: int) -> Runner:
    """The library borrows `file`, so the caller keeps it."""
    model = library.check("ModelCreate", file, len(file))
    options = library.check("InterpreterOptionsCreate")
    library.call("InterpreterOptionsSetNumThreads", options, threads)
    try:
        return Runner(library, "Interpreter", library.check("InterpreterCreate", model, options))
    finally:
        library.call("InterpreterOptionsDelete", options)
        library.call("ModelDelete", model)
