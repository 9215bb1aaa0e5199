"""Fuzzes the parsers with atheris: `python tools/fuzz.py [TARGET] [--seconds N]`."""

import argparse
import subprocess
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["agent_telemetry"]):
    from parser_properties import PROPERTIES, WORDS

FOLDER = Path(".fuzz")


def fuzz(target: str, seconds: int) -> None:
    corpus, words = FOLDER / target, FOLDER / f"{target}.dict"
    corpus.mkdir(parents=True, exist_ok=True)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
    words.write_text("".join(f'"{word}"\n' for word in escaped))
    options = [f"-max_total_time={seconds}", f"-dict={words}", f"-artifact_prefix={corpus}-"]
    atheris.Setup([sys.argv[0], *options, "-max_len=5000", str(corpus)], PROPERTIES[target])
    atheris.Fuzz()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", nargs="?", choices=PROPERTIES)
    parser.add_argument("--seconds", type=int, default=600)
    args = parser.parse_args()
    if args.target:
        fuzz(args.target, args.seconds)
    for target in PROPERTIES:  # A process each, since `Fuzz` never returns.
        subprocess.run([sys.executable, __file__, target, f"--seconds={args.seconds}"], check=True)
