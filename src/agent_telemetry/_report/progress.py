"""Shows how far a long read has come, if stderr is a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import TextIO

from tqdm import tqdm

from .database import Database
from .files import Source


@contextmanager
def progress_of(
    database: Database, sources: list[Source], terminal: TextIO | None
) -> Iterator[Callable[[Path], None]]:
    """Draw a bar after the first second. Call the given function as each file's read begins."""
    if not (terminal and terminal.isatty()):
        yield lambda path: None
        return
    total = sum(path.stat().st_size for source in sources for path in source.files)
    before = size = 0  # The bytes of the earlier files, and of the file that is being read.
    has_ended = Event()

    def begin(path: Path) -> None:
        nonlocal before, size
        before, size = before + size, path.stat().st_size

    def draw() -> None:
        layout = "Reading events {bar} {percentage:3.0f}% {elapsed}"
        with tqdm(
            total=total, file=terminal, delay=1, leave=False, miniters=0, bar_format=layout
        ) as bar:
            while not has_ended.wait(0.2):
                bar.update(max(0, int(before + size * database.query_progress() / 100) - bar.n))

    database.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    drawing = Thread(target=draw)
    drawing.start()
    try:
        yield begin
    finally:
        has_ended.set()
        drawing.join()
