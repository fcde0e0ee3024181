"""Runs random one-operator models on flatrun and on LiteRT, and lists where they differ."""

import argparse
import importlib
import re
import sys
from collections import Counter
from pathlib import Path

from ai_edge_litert.interpreter import OpResolverType
from case import GENERATORS, Case
from compare import difference
from draw import Draw
from model_file import model_file
from runtimes import Flatrun, LiteRt

HERE = Path(__file__).parent
KEPT_MODELS = HERE.parents[1] / "build" / "differential"
# Some operators and types have a kernel in only one of LiteRT's two sets.
LITERT_KERNELS = (OpResolverType.BUILTIN_REF, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
AGREE, DIFFER, ONLY_FLATRUN, NEITHER = "agree", "differ", "only flatrun runs", "neither runs"


def judge(
    case: Case, model: bytes, flatrun: Flatrun, litert: LiteRt, backends: list[str]
) -> tuple[str, str]:
    """The verdict and its reason. It is enough to agree with either set of LiteRT's kernels."""
    ours = {backend: flatrun.run(model, case.fed(), case.runs, backend) for backend in backends}
    errors = [answer for answer in ours.values() if isinstance(answer, str)]
    if any(error.startswith(("internal", "timeout")) for error in errors):
        return DIFFER, "; ".join(errors)
    misses: list[str] = []
    refusal = ""
    for kernels in LITERT_KERNELS:
        want = litert.run(model, case.fed(), case.runs, kernels)
        if isinstance(want, str):
            refusal = want
            continue
        found = {backend: difference(case, got, want) for backend, got in ours.items()}
        if not any(found.values()):
            return AGREE, ""
        misses += [f"{backend}: {miss}" for backend, miss in found.items() if miss]
    if misses:
        return DIFFER, misses[0]
    return (NEITHER, f"{errors[0]}; LiteRT: {refusal}") if errors else (ONLY_FLATRUN, refusal)


def try_operator(
    op: str, flags: argparse.Namespace, flatrun: Flatrun, litert: LiteRt
) -> Counter[str]:
    verdicts: Counter[str] = Counter()
    backends = flags.backends.split(",")
    for seed in range(flags.seed, flags.seed + flags.cases):
        draw = Draw([seed, *op.encode()])
        case = draw.one_of(*GENERATORS[op])(op, draw)
        model = model_file(case.graphs())
        verdict, reason = judge(case, model, flatrun, litert, backends)
        if verdict == DIFFER:
            # An earlier case may have damaged LiteRT's memory.
            litert.restart()
            verdict, reason = judge(case, model, flatrun, litert, backends)
        verdicts[verdict] += 1
        if verdict == DIFFER or (flags.verbose and verdict != AGREE):
            print(f"  {op} seed {seed}, {verdict}: {case}\n    {reason}")
        if verdict == DIFFER:
            KEPT_MODELS.mkdir(parents=True, exist_ok=True)
            (KEPT_MODELS / f"{op}-{seed}.tflite").write_bytes(model)
    return verdicts


def summary(verdicts: Counter[str]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for operator names")
    parser.add_argument("--family", default="*", help="a file in families/, without .py")
    parser.add_argument("--cases", type=int, default=50, help="for each operator")
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--backends", default="reference,cpu")
    parser.add_argument("--verbose", action="store_true", help="also list what LiteRT refuses")
    flags = parser.parse_args()

    for family in sorted(HERE.glob(f"families/{flags.family}.py")):
        importlib.import_module(f"families.{family.stem}")
    ops = [op for op in sorted(GENERATORS) if re.search(flags.only, op)]
    if not ops:
        parser.error("no operator matches")
    flatrun, litert = Flatrun(), LiteRt()
    total: Counter[str] = Counter()
    for op in ops:
        verdicts = try_operator(op, flags, flatrun, litert)
        print(f"{op}: {summary(verdicts)}", flush=True)
        total += verdicts
    print(f"In all: {summary(total)}")
    return 1 if total[DIFFER] > 0 or total[AGREE] == 0 else 0


if __name__ == "__main__":
    sys.exit(main())
