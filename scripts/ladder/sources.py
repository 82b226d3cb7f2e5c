"""The opening comments of the versions, and the tree that their "Builds on" lines form."""

import re
from collections.abc import Set
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from ladder.results import ROOT


@dataclass(frozen=True)
class Source:
    title: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    is_cuda: bool = False

    def __getitem__(self, label: str) -> str:
        return self.fields.get(label, "")


def read_source(path: Path) -> Source:
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    text_by_label, label = {"": ""}, ""
    for line in takewhile(lambda line: line.startswith("//"), lines):
        text = line[2:]
        if match := re.match(r" ?(Builds on|Bottleneck|Change|Threads|Memory|needs):", text):
            label, text = match[1], text[match.end() :]
        text_by_label[label] = f"{text_by_label.get(label, '')} {text.strip()}".strip()
    if first_word := re.match(r"\W*([\w+-]+)", text_by_label.get("Builds on", "")):
        text_by_label["Builds on"] = first_word[1]
    return Source(text_by_label.pop(""), text_by_label, path.suffix == ".cu")


def read_sources(family: str) -> dict[str, Source]:
    paths = (ROOT / "src" / family).glob("*")
    return {path.stem: read_source(path) for path in paths if path.suffix in (".cpp", ".cu")}


def count_descendants(version: str, sources: dict[str, Source]) -> int:
    """Counts the versions that build on `version`, directly or transitively."""
    subtree = {version}
    while children := {name for name in sources if sources[name]["Builds on"] in subtree} - subtree:
        subtree |= children
    return len(subtree) - 1


def sort_versions(
    versions: Set[str], gpu_versions: Set[str], sources: dict[str, Source]
) -> list[str]:
    """Returns `versions` in ladder order: a preorder traversal of each tree, the largest first.

    Among siblings, CPU versions precede GPU versions, and small subtrees precede large ones.
    """
    parents = {version: sources.get(version, Source())["Builds on"] for version in versions}

    def traverse_subtree(version: str) -> list[str]:
        subtrees = [traverse_subtree(child) for child in versions if parents[child] == version]
        subtrees.sort(key=lambda names: (names[0] in gpu_versions, len(names), names))
        return [version, *(name for names in subtrees for name in names)]

    trees = [traverse_subtree(version) for version in versions if parents[version] not in versions]
    trees.sort(key=lambda names: (-len(names), names))
    ordered_versions = [name for names in trees for name in names]
    versions_in_cycles = sorted(versions - set(ordered_versions))
    return ordered_versions + versions_in_cycles
