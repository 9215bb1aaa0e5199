"""MkDocs hooks that add to the site the files outside docs/ that the pages link to."""

import os
import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
OUTSIDE = "repository"  # The site's folder for them.
REFERENCE = ("api.md", "names.md", "words.md")  # A search for a name should find its meaning first.
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#]+")

origins: dict[str, Path] = {}


def on_files(files: Files, config: object) -> Files:
    waiting = [ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *DOCS.rglob("*.md")]
    origins.clear()
    while waiting:
        path = waiting.pop()
        if (uri := _uri(path)) in origins:
            continue
        origins[uri] = path
        if not path.is_relative_to(DOCS):
            files.append(File.generated(config, uri, content=_as_page(path)))
        if path.suffix == ".md":
            linked = [(path.parent / target).resolve() for target in LINK.findall(_text(path))]
            waiting += [each for each in linked if each.exists()]  # MkDocs reports the others.
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    origin, folder = origins[page.file.src_uri], posixpath.dirname(page.file.src_uri)
    if origin.name in REFERENCE:
        page.meta["search"] = {"boost": 3}  # In the page itself, GitHub would show this.
    if origin.suffix != ".md":
        return markdown

    def relink(link: re.Match[str]) -> str:
        return posixpath.relpath(_uri((origin.parent / link[0]).resolve()), folder or os.curdir)

    return LINK.sub(relink, markdown)


def _uri(path: Path) -> str:
    """The path of a repository file's page within the site."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    return f"{OUTSIDE}/{path.relative_to(ROOT).as_posix().removesuffix('.md')}.md"


def _as_page(path: Path) -> str:
    """A file or folder as Markdown. Source files are shown as code blocks."""
    if path.suffix == ".md":
        return _text(path)
    title = f"---\nsearch: {{exclude: true}}\n---\n# {path.relative_to(ROOT).as_posix()}\n"
    return title + "".join(
        f'\n````{file.suffix[1:]} title="{file.name}"\n{_text(file)}````\n'
        for file in (sorted(path.glob("*.py")) if path.is_dir() else [path])
    )


def _text(path: Path) -> str:
    return path.read_text("utf-8")
