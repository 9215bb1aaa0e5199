"""Writes tests/released/VERSION, from what that release's own code does.

.venv/bin/python tools/pin_release.py VERSION COMMIT
"""

import argparse
import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "tests/released")]

import pins  # noqa: E402
from support import CLAUDE, run  # noqa: E402


def export(commit: str, source: Path) -> None:
    archive = source.with_suffix(".zip")
    subprocess.run(["git", "archive", "--output", archive, commit], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, source)


def install(source: Path, version: str, home: Path) -> Path:
    """A Python with that release, and with the libraries of this environment."""
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=source)
    wheel = source / f"dist/agent_telemetry-{version}-py3-none-any.whl"
    if not wheel.exists():
        sys.exit(f"that commit does not build version {version}")
    venv.create(home, symlinks=True)
    python = home / "bin/python"
    run(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel
    )
    # Python reads no .pth file in a folder that is added so, and today's code stays out of reach.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return python


def pickles(python: Path) -> dict[str, object]:
    done = run(python, pins.HERE / "pickles.py", "make", env=CLAUDE)
    print(done.stderr, end="")
    made = json.loads(done.stdout)
    for name, use in pins.use_pickles(python, made).items():
        if "error" in use:
            sys.exit(f"the release cannot use its own {name}:\n{use['error']}")
        made[name]["use"] = use
    return made


def examples(python: Path, folder: Path) -> dict[str, object]:
    return {
        path.relative_to(folder).as_posix(): pins.example_words(python, path)
        for path in sorted(folder.rglob("*.py"))
        if path != folder / "api/cli.py"  # It runs with its server.
    }


def copy_files(source: Path, target: Path) -> None:
    pages = [source / "README.md", *source.glob("docs/*.md")]
    with_code = [page for page in pages if b"```python" in page.read_bytes()]
    for path in [*source.glob("examples/**/*.py"), *with_code]:
        copy = target / f"{path.relative_to(source)}{pins.SUFFIX}"
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def main() -> None:
    parser = argparse.ArgumentParser(description="Pin a release for tests/released.")
    parser.add_argument("version")
    parser.add_argument("commit")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        export(options.commit, source)
        python = install(source, options.version, Path(scratch, "env"))
        found = {
            "surface": pins.surface(python),
            "pickles": pickles(python),
            "examples": examples(python, source / "examples"),
        }
        target = pins.HERE / options.version
        shutil.rmtree(target, ignore_errors=True)
        copy_files(source, target / "files")
    for kind, data in found.items():
        (target / f"{kind}.json").write_text(json.dumps(data, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
