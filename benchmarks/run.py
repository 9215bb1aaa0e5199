"""Measures the library beside its peers, interleaved in one run, and prints a table of ratios."""

import argparse
import os
import platform

import calls
import delivery
import growth
import imports
import logs
import mcp_calls
import mistakes
import report

SUITES = {
    "imports": imports.rows,
    "logs": logs.rows,
    "calls": calls.rows,
    "mcp": mcp_calls.rows,
    "mistakes": mistakes.rows,
    "delivery": delivery.rows,
    "growth": growth.rows,
    "report": report.rows,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SUITES)
    only = parser.parse_args().only
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Work | Against | Ours | Theirs | Ratio |\n|---|---|---|---|---|")
    for name in [only] if only else SUITES:
        for row in SUITES[name]():
            print(f"| {' | '.join(row)} |", flush=True)
