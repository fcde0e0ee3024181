"""Prints the best speed of PyPI's litert-lm on a bundle, by its own benchmark."""

import sys

import litert_lm

path = sys.argv[1]
threads, prompt_tokens, timed_tokens, rounds = map(int, sys.argv[2:])
litert_lm.set_min_log_severity(litert_lm.LogSeverity.SILENT)
benchmark = litert_lm.Benchmark(
    model_path=path,
    backend=litert_lm.Backend.CPU(thread_count=threads),
    prefill_tokens=prompt_tokens,
    decode_tokens=timed_tokens,
    # Else it saves its packed weights beside the bundle.
    cache_dir=":nocache",
)
results = [benchmark.run() for _ in range(rounds)]
first_ms = 1000 * min(it.time_to_first_token_in_second for it in results)
speed = max(it.last_decode_tokens_per_second for it in results)
print(f"  litert-lm: first token {first_ms:.0f} ms, {speed:.1f} tokens a second")
