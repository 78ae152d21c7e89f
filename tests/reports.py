"""A report, read as a browser would: by the standard library's parser, not by our templates."""

import base64
import io
from dataclasses import dataclass, field
from html.parser import HTMLParser

import numpy as np
from PIL import Image

from cropviewer.workflows.report import write_report

_VOID = {"meta", "link", "img"}


@dataclass
class Node:
    tag: str
    attributes: dict = field(default_factory=dict)
    children: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(c if isinstance(c, str) else c.text for c in self.children).strip()

    def all(self, tag=None, **attributes):
        found = []
        for child in (c for c in self.children if isinstance(c, Node)):
            fits = tag in (None, child.tag) and attributes.items() <= child.attributes.items()
            found += [child] * fits + child.all(tag, **attributes)
        return found

    def section(self, anchor):
        [section] = self.all("section", id=anchor)
        return section

    def tables(self, *having):
        """The rows, as dictionaries, of each table that has those headings."""
        found = []
        for table in self.all("table"):
            heads, *rows = ([cell.text for cell in row.all()] for row in table.all("tr"))
            found += [[dict(zip(heads, r, strict=True)) for r in rows]] * ({*having} <= {*heads})
        return found

    def facts(self):
        return [(t.text, d.text) for t, d in zip(self.all("dt"), self.all("dd"), strict=True)]

    def pixels(self):
        data = base64.b64decode(self.attributes["src"].partition(",")[2])
        return np.array(Image.open(io.BytesIO(data)).convert("RGBA")).astype(int)


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Node("page")]

    def handle_starttag(self, tag, attributes):
        self.open[-1].children.append(node := Node(tag, dict(attributes)))
        self.open += [node] * (tag not in _VOID)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def read_page(path):
    parser = _Parser()
    parser.feed(path.read_text(encoding="utf-8"))
    [page] = parser.open
    return page


def report_of(folder):
    write_report(folder, folder / "report.html")
    return read_page(folder / "report.html")
