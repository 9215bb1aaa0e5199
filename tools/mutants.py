"""Makes small faults in the reading and deciding code, and reports those that no test notices.

mutmut writes the mutants and switches between them. `mutmut run` would collect the tests again for
each one, which takes far longer than they do, so this collects them once and forks.
"""

import ast
import collections
import contextlib
import difflib
import gc
import io
import mmap
import os
import shutil
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import tomllib
from mutmut import __main__ as mutmut
from mutmut.configuration import get_mutants_dir
from mutmut.mutation.trampoline import set_mutant_under_test
from mutmut.state import state

EXPLANATIONS = Path(__file__).with_suffix(".toml")
SECONDS_FOR_A_TEST = 5  # A mutant that hangs is noticed too.
WORKERS = os.cpu_count()


class Mutant(NamedTuple):
    id: str  # mutmut's name for it, which ends in a number that any edit can change.
    function: str
    change: str


def write_mutants(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with contextlib.redirect_stdout(io.StringIO()):  # It lists every file.
        mutmut.copy_src_dir()
        mutmut.copy_also_copy_files()
        mutmut.create_mutants(WORKERS)


def read_mutants(source):
    """mutmut puts each mutant beside its original, as a function named `x_NAME__mutmut_7`."""
    for path in sorted(source.rglob("*.py")):
        module = ".".join(path.relative_to(source).with_suffix("").parts)
        text = path.read_text("utf-8")
        lines = [line.strip() for line in text.splitlines()]
        bodies = {
            node.name: [
                line.replace(node.name, "") for line in lines[node.lineno - 1 : node.end_lineno]
            ]
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.FunctionDef) and "__mutmut_" in node.name
        }
        for name, body in bodies.items():
            stem, _, number = name.rpartition("__mutmut_")
            if number != "orig":
                function = f"{module.partition('.')[2]}.{stem[2:].replace('ǁ', '.')}"
                change = describe_change(bodies[f"{stem}__mutmut_orig"], body)
                yield Mutant(f"{module}.{name}", function, change)


def describe_change(before, after):
    """The mutated line. If lines only went away, those."""
    difference = list(difflib.unified_diff(before, after, n=0))[2:]
    added = [line[1:] for line in difference if line.startswith("+")]
    removed = [line[1:] for line in difference if line.startswith("-")]
    return " ".join(added).strip() or f"without {' '.join(removed)}"


def skip_tests_that_start_a_process(event, _):
    if event == "subprocess.Popen":
        pytest.skip("a mutant is active in this process only")


def run(test):
    test.ihook.pytest_runtest_protocol(item=test, nextitem=None)


class Trial:
    """A pytest plugin that runs the tests against each mutant.

    The package is imported by then, so no mutant takes part in the detection at import.
    """

    def __init__(self, mutants):
        self.mutants = mutants
        self.survivors = []
        self.in_fork = False

    def pytest_runtestloop(self, session):
        self.tests = session.items
        self.callers = self.find_callers()
        if session.testsfailed:
            return True
        # For each test, the last mutant that it noticed. The forks share this memory.
        self.last_noticed = memoryview(mmap.mmap(-1, 4 * len(self.tests))).cast("I")
        gc.freeze()  # Or each fork would copy the whole heap.
        waiting, running = list(enumerate(self.mutants, 1))[::-1], {}
        while waiting or running:
            if waiting and len(running) < WORKERS:
                number, mutant = waiting.pop()
                running[os.fork() or self.try_and_exit(number, mutant)] = mutant
            else:
                pid, status = os.wait()
                mutant = running.pop(pid)
                if status == 0:
                    self.survivors.append(mutant)
        return True

    def find_callers(self):
        """Runs the tests once without a mutant, to learn which of them call each function."""
        callers = collections.defaultdict(list)
        set_mutant_under_test("stats")
        for index, test in enumerate(self.tests):
            state()._stats.clear()
            run(test)
            for function in state()._stats:
                callers[function].append(index)
        return callers

    def try_and_exit(self, number, mutant):
        """In a fork: exits with 0 if every test passes."""
        try:
            self.in_fork, self.number = True, number
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            set_mutant_under_test(mutant.id)
            callers = self.callers[mutant.id.rpartition("__mutmut_")[0]]
            # A test that noticed a neighbour is the likeliest to notice this one.
            for index in sorted(callers, key=lambda i: (self.last_noticed[i], i), reverse=True):
                signal.alarm(SECONDS_FOR_A_TEST)
                run(self.tests[index])
            os._exit(0)
        finally:
            os._exit(1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        if self.in_fork and call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            self.last_noticed[self.tests.index(item)] = self.number
            os._exit(1)


def report(mutants, survivors, only):
    """Prints what needs attention, and returns whether there is any."""
    explained = {
        (function, change)
        for function, entries in tomllib.loads(EXPLANATIONS.read_text("utf-8")).items()
        for entry in entries
        if entry["reason"] and function.startswith(only)
        for change in entry["changes"]
    }
    survived = {(mutant.function, mutant.change) for mutant in survivors}
    unexplained, stale = survived - explained, explained - survived
    for label, findings in (("Survived", unexplained), ("Stale explanation", stale)):
        for function, change in sorted(findings):
            print(f"{label}: {function}: {change}")
    print(
        f"{len(mutants)} mutants, {len(survivors)} survivors, {len(unexplained)} unexplained, "
        f"{len(stale)} stale explanations"
    )
    return bool(unexplained or stale)


def main(only=""):
    folder = get_mutants_dir().resolve()
    write_mutants(folder)
    mutants = [m for m in read_mutants(folder / "src") if m.function.startswith(only)]
    if not mutants:
        return f"No mutated function's name starts with {only!r}. Try `_decision.rules`."
    os.chdir(folder)
    sys.path.insert(0, str(folder / "src"))
    sys.addaudithook(skip_tests_that_start_a_process)
    trial = Trial(mutants)
    options = ["-qq", "--tb=no", "--assert=plain", "--capture=sys", "--basetemp=tmp"]
    options += ["-p", "no:hypothesispytest", "-p", "no:logging", "-p", "no:unraisableexception"]
    options += ["-o", "tmp_path_retention_policy=failed"]
    if pytest.main([*options, "tests/detection"], plugins=[trial]):
        return "The tests fail without any mutant."
    return report(mutants, trial.survivors, only)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
