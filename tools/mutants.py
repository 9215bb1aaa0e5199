"""Makes small changes (mutants) to the detection code, and lists those that no test notices.

mutmut writes the mutants and switches between them. `mutmut run` would collect the tests again for
each mutant, which takes far longer than running them. This script collects them once and forks.
"""

import ast
import collections
import contextlib
import difflib
import gc
import io
import os
import shutil
import signal
import sys
from typing import NamedTuple

import pytest
from mutmut import __main__ as mutmut
from mutmut.configuration import get_mutants_dir
from mutmut.mutation.trampoline import set_mutant_under_test
from mutmut.state import state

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
    """Yields the mutants, which mutmut writes as functions named like `x_NAME__mutmut_7`."""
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
    """Returns the lines that a mutant added, or else the lines that it removed."""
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
        self.callers = self.find_callers(session.items)
        if session.testsfailed:
            return True
        gc.freeze()  # Or each fork would copy the whole heap.
        waiting, running = list(self.mutants), {}
        while waiting or running:
            if waiting and len(running) < WORKERS:
                mutant = waiting.pop()
                running[os.fork() or self.try_and_exit(mutant)] = mutant
            else:
                pid, status = os.wait()
                mutant = running.pop(pid)
                if status == 0:
                    self.survivors.append(mutant)
        return True

    def find_callers(self, tests):
        """Runs the tests once without a mutant, to learn which of them call each function."""
        callers = collections.defaultdict(list)
        set_mutant_under_test("stats")
        for test in tests:
            state()._stats.clear()
            run(test)
            for function in state()._stats:
                callers[function].append(test)
        return callers

    def try_and_exit(self, mutant):
        """Runs the tests against one mutant in a forked process, which exits with 0 if all pass."""
        try:
            self.in_fork = True
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            set_mutant_under_test(mutant.id)
            for test in self.callers[mutant.id.rpartition("__mutmut_")[0]]:
                signal.alarm(SECONDS_FOR_A_TEST)
                run(test)
            os._exit(0)
        finally:
            os._exit(1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        if self.in_fork and call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            os._exit(1)


def main(only=""):
    folder = get_mutants_dir().resolve()
    write_mutants(folder)
    mutants = [m for m in read_mutants(folder / "src") if m.function.startswith(only)]
    if not mutants:
        return f"No mutated function's name starts with {only!r}. Try `_detection.decision`."
    os.chdir(folder)
    sys.path.insert(0, str(folder / "src"))
    sys.addaudithook(skip_tests_that_start_a_process)
    trial = Trial(mutants)
    options = ["-qq", "--tb=no", "--assert=plain", "--capture=sys", "--basetemp=tmp"]
    options += ["-p", "no:hypothesispytest", "-p", "no:logging", "-p", "no:unraisableexception"]
    options += ["-o", "tmp_path_retention_policy=failed"]
    if pytest.main([*options, "tests/detection"], plugins=[trial]):
        return "The tests fail without any mutant."
    for function, change in sorted({(each.function, each.change) for each in trial.survivors}):
        print(f"Survived: {function}: {change}")
    print(f"{len(mutants)} mutants, {len(trial.survivors)} survivors")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
