"""Builds the report as Markdown, and converts it to one self-contained HTML page."""

import base64
import html
import re
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import markdown
from matplotlib.figure import Figure

from ladder.results import encode_text

STYLE = """
body { font: 17px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 66rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 3rem; border-bottom: 2px solid #ccc; }
h3 { margin-top: 2.2rem; }
img { max-width: 100%; }
table { border-collapse: collapse; margin: 1rem 0; font-size: 15px; display: block;
        overflow-x: auto; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; border-bottom: 1px solid #ddd; vertical-align: top; }
th { background: #f2f2f2; }
code { font-size: .92em; white-space: nowrap; }
"""


class Markup(str):
    """Markdown that is already escaped. Page escapes every other string that it receives."""


def escape_markdown(text: str) -> Markup:
    if isinstance(text, Markup):
        return text
    escaped = html.escape(" ".join(text.split()), quote=False)
    escaped = re.sub(r"[\\`*\[\]|]|(?<![^\W_])_|_(?![^\W_])|^[#+-]", r"\\\g<0>", escaped)
    return Markup(re.sub(r"[~$]", lambda match: f"&#{ord(match[0])};", escaped))


def format_code(name: str) -> Markup:
    return Markup(f"`{name}`") if re.fullmatch(r"[\w./=;: -]+", name) else escape_markdown(name)


def format_markup(template: str, *arguments: str) -> Markup:
    """Substitutes the escaped `arguments` for the {} fields of the Markdown `template`."""
    return Markup(template.format(*map(escape_markdown, arguments)))


def format_code_list(versions: Sequence[str]) -> Markup:
    return Markup(", ".join(map(format_code, versions)))


class Page:
    def __init__(self) -> None:
        self.blocks: list[str] = []
        self.charts: dict[str, bytes] = {}

    def add_heading(self, level: int, title: str) -> None:
        self.blocks.append(f"{'#' * level} {escape_markdown(title)}")

    def add_paragraph(self, template: str, *arguments: str) -> None:
        self.blocks.append(format_markup(template, *arguments))

    def add_bullets(self, items: Sequence[str]) -> None:
        if items:
            self.blocks.append("\n".join(f"- {escape_markdown(item)}" for item in items))

    def add_table(
        self, header: Sequence[str], rows: Sequence[Sequence[str]], text_column_count: int = 1
    ) -> None:
        """The first `text_column_count` columns are left-aligned, and the others right-aligned."""
        delimiter_row = [
            Markup(":--" if i < text_column_count else "--:") for i in range(len(header))
        ]
        lines = (
            f"| {' | '.join(map(escape_markdown, cells))} |"
            for cells in (header, delimiter_row, *rows)
        )
        if rows:
            self.blocks.append("\n".join(lines))

    def add_chart(self, name: str, description: str, figure: Figure) -> None:
        image = BytesIO()
        figure.savefig(image, format="png", metadata={"Software": None})
        path = "charts/" + re.sub(r"[^\w-]", "_", name) + ".png"
        self.charts[path] = image.getvalue()
        self.blocks.append(f"![{escape_markdown(description)}]({path})")

    def format_markdown(self) -> str:
        return "\n\n".join(self.blocks) + "\n"

    def format_html(self, title: str) -> str:
        body = markdown.markdown(self.format_markdown(), extensions=["tables", "toc"])
        for path, image in self.charts.items():
            data_uri = f"data:image/png;base64,{base64.b64encode(image).decode()}"
            body = body.replace(f'src="{path}" />', f'src="{data_uri}" />')
        return (
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{html.escape(title)}</title>\n<style>{STYLE}</style>\n{body}\n</html>\n"
        )

    def format_files(self, directory: Path, title: str) -> dict[Path, bytes]:
        return {directory / path: image for path, image in self.charts.items()} | {
            directory / "README.md": encode_text(self.format_markdown()),
            directory / "index.html": encode_text(self.format_html(title)),
        }
