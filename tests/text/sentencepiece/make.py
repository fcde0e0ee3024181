"""Trains the models of this folder, and records how sentencepiece 0.2.3 splits TEXTS."""

import contextlib
import io
import json
import tempfile
from pathlib import Path

import sentencepiece

HERE = Path(__file__).parent
CORPUS = [
    *(HERE.parents[2] / "LICENSE").read_text().splitlines(),
    *["Ça va, café à 東京 1234"] * 20,
]

TEXTS = [
    "The Work and any Derivative Works thereof",
    "  two  spaces,\ta tab and a line end\n ",
    "Ça va? 東京は 😀😀 ☃",
    "cafe\u0301 \ufb01le \uff21\u00a0\u200bx",
    "aaaaaaa ttttt 1234567 ssss",
    "a<turn>b <turn> c",
    "<0x41> <unk> \u2581 $& \\",
    "a \ufeffb",
    " ",
    "",
]

# A few of NFKC's rules, as code points: its whole table is 240 KB.
RULES = "65 301\tE9\nFB01\t66 69\nFF21\t41\nA0\t20\n9\t20\nA\t20\n200B\t\n"
AS_WRITTEN = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
BYTES = {"byte_fallback": True, "vocab_size": 480}


def variants(rules: str) -> dict[str, dict]:
    return {
        "unigram": {"model_type": "unigram", "normalization_rule_tsv": rules},
        "unigram-bytes": {"model_type": "unigram", **BYTES, **AS_WRITTEN},
        "bpe": {"model_type": "bpe", "normalization_rule_tsv": rules, "split_by_whitespace": False},
        # As Gemma's.
        "bpe-bytes": {
            "model_type": "bpe",
            "add_dummy_prefix": False,
            "split_digits": True,
            "allow_whitespace_only_pieces": True,
            "user_defined_symbols": ["<turn>", "\n"],
            **BYTES,
            **AS_WRITTEN,
        },
    }


def train(options: dict) -> bytes:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS),
        model_writer=model,
        minloglevel=2,
        **{"vocab_size": 220, **options},
    )
    return model.getvalue()


def main() -> None:
    expected = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("rules.tsv").write_text(RULES)
        for name, options in variants("rules.tsv").items():
            model = train(options)
            (HERE / f"{name}.model").write_bytes(model)
            processor = sentencepiece.SentencePieceProcessor(model_proto=model)
            splits = map(processor.encode, TEXTS)
            expected[name] = [
                [text, ids, processor.decode(ids)] for text, ids in zip(TEXTS, splits, strict=True)
            ]
    (HERE / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main()
