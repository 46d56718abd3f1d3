"""The manual's pages and their code blocks. docs/development.md says how each kind is checked."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]

_FENCED = re.compile(
    r"^(?: *<!-- ([a-z ]+): ([^\n]+) -->\n)? *(`{3,}|~{3,})([^\n]*)\n(.*?)^ *\3$", re.M | re.S
)


class Block(NamedTuple):
    page: str
    line: int  # of its first line of code
    language: str
    code: str
    mark: str | None  # from `<!-- mark: detail -->` on the line above
    detail: str | None

    def __str__(self):
        return f"{self.page}:{self.line}"


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(page):
    text = read(page)
    return [
        Block(page, text.count("\n", 0, found.start(5)) + 1, *found.group(4, 5, 1, 2))
        for found in _FENCED.finditer(text)
    ]


def prose(page):
    return _FENCED.sub("", read(page))
