"""Writes docs/api.md from the docstrings of the public names.

python docs/make_api.py
"""

import ast
import inspect
import math
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from textwrap import dedent

PAGE = Path(__file__).with_name("api.md")
WIDTH = 100  # characters of a signature on one line

INTRODUCTION = """\
# API reference

<!-- Made by docs/make_api.py. -->

Start with [Masks in Python](tutorials/masks.md) and the [recipes](python.md). A name here is relative
to the package `bgsub_app`: `job.run` is `from bgsub_app.job import run`. Images are OpenCV's, times are
seconds, a size is (width, height) and a box (left, top, width, height), in pixels of the input.
`bgsub_kernels` is a package of its own.
"""

SECTIONS = {
    "Masks": "Subtractor Result pipeline.warm_start ColorModel",
    "Sources": """open_source sources.Source Frame sources.list_cameras sources.read_ahead
        sources.scenes.Scene""",
    "Settings and shapes": "Settings Zone Line Calibration",
    "Tracks and events": """Pipeline Step TrackedObject Track Event Analyser analysis.tracker.Tracker
        analysis.tracker.TrackerParameters analysis.repair.Repair analysis.regions.find_regions""",
    "Measures": """measures.measure measures.LiveMeasures measures.Measures measures.Summary
        measures.TrackMeasures measures.ZoneTime measures.Crossing""",
    "Labels": "detector_for Detector PatchModel TrackClassifier patches.description.describe",
    "Whole jobs": """job.run job.Options job.find_events spans.run batch.runner.run_batch
        watch.watcher.watch watch.config.CamerasFile alerts.Alert""",
    "Studies": """batch.study.runner.run_study batch.study.Study batch.study.Trial batch.study.load_study
        batch.study.save_study batch.study.is_likely_a_study""",
    "Stored results": """job.Results job.Report job.EventRecord review.catalogue.Catalogue review.query.Query
        results.decisions.Verdict""",
    "Drawing, writing and scoring": """outputs.drawing.overlay outputs.drawing.cutout outputs.drawing.canvas
        outputs.drawing.draw_outlines outputs.drawing.draw_boxes outputs.video.H264Writer
        outputs.video.LosslessWriter outputs.clips.write_clip analysis.scoring.Counts""",
    "Kernels": "bgsub_kernels.PixelMixture model.stages.stages_with evaluation.score",
    "Errors": "BgsubError SourceError SettingsError ImageError OutputError",
}
FIELDS_ELSEWHERE = {"Settings": "Its fields are the [settings](settings.md)."}
# Members that only bgsub's other packages use.
INTERNAL = """add_problems as_found_in as_text bin_origin changes commit ignores is_empty is_for_measuring
    is_idle json_text measure_with note_unfinished number_after of on_break plus process_if_idle retract
    sample_pictures skim"""
ALIASES = {
    "_Name": "str",
    "_Text": "str",
    "_Rounded": "float",
    "_Points": "tuple[Point, ...]",
    "_Point": "Point",
}

Sections = dict[str, dict[str, str]]


def tree(thing: type) -> ast.ClassDef | ast.FunctionDef:
    """Signatures come from the source, since their text at run time depends on Python's version."""
    return ast.parse(inspect.getsource(thing)).body[0]


def code(node: ast.AST) -> str:
    text = re.sub(r"Annotated\[(\w+), .*\]", r"\1", ast.unparse(node))
    return re.sub(r"\b_[A-Z]\w+", lambda name: ALIASES.get(name[0], name[0][1:]), text).replace("'", '"')


def parse(node: ast.ClassDef | ast.FunctionDef) -> tuple[str, Sections]:
    """A docstring's text, and the entries of each section, in NumPy's style or Google's."""
    text, *rest = re.split(r"^(\w+)(?:\n-{3,}|:)\n", ast.get_docstring(node) or "", flags=re.M)
    sections = {}
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        entries = re.findall(r"^(\S[^:\n]*)[:\n](.*\n?(?:    .*\n?)*)", dedent(body), re.M)
        title = "Parameters" if title == "Args" else title
        sections[title] = {name: " ".join(meaning.split()) for name, meaning in entries}
    return text.strip(), sections


def lists(sections: Sections) -> Iterator[str]:
    for title, entries in sections.items():
        lines = [f"- `{name}`{meaning and ': '}{meaning}" for name, meaning in entries.items() if shown(name)]
        if lines:
            yield f"{title}:\n\n" + "\n".join(lines)


def shown(name: str) -> bool:
    return not name.startswith("_") and name.partition(":")[0] not in INTERNAL.split()


def signature(name: str, function: ast.FunctionDef, width: float = WIDTH) -> str:
    arguments = re.sub(r"^(self|cls)(, /)?(, )?", "", code(function.args)).replace("=", " = ")
    returns = code(function.returns).strip('"')
    if "property" in ast.unparse(function.decorator_list):
        return f"{name}: {returns}"
    arrow = "" if returns == "None" else f" -> {returns}"
    if len(line := f"{name}({arguments}){arrow}") <= width:
        return line
    return f"{name}(\n    " + re.sub(r", (?=\*|/|\w+: )", ",\n    ", arguments) + f",\n){arrow}"


def attributes(classes: list[ast.ClassDef]) -> dict[str, str]:
    """Declared fields with their types and defaults, and then whatever else the docstrings list."""
    meanings = {name: text for each in classes for name, text in parse(each)[1].get("Attributes", {}).items()}
    fields = {}
    for node, after in (pair for each in classes for pair in pairwise([*each.body, None])):
        if isinstance(node, ast.AnnAssign):
            default = f" = {code(node.value)}" if node.value and not isinstance(node.value, ast.Call) else ""
            own = " ".join(after.value.value.split()) if isinstance(after, ast.Expr) else ""
            declared = f"{node.target.id}: {code(node.annotation).strip(chr(34))}{default}"
            fields[declared] = meanings.pop(node.target.id, own)
    return fields | meanings


def entry(name: str) -> Iterator[str]:
    path = name if name.startswith("bgsub_kernels.") else f"bgsub_app.{name}"
    thing = resolve_name(":".join(path.rsplit(".", 1)))
    text, sections = parse(node := tree(thing))
    assert text, f"{name} has no docstring"
    classes = [tree(base) for base in getattr(thing, "__mro__", ())[::-1] if "bgsub" in base.__module__]
    methods = {
        member.name: member
        for each in classes
        for member in each.body
        if isinstance(member, ast.FunctionDef) and ".setter" not in ast.unparse(member.decorator_list)
    }
    yield f"### {name}"
    if call := methods.get("__init__") if classes else node:
        yield f"```py\n{signature(node.name, call)}\n```"
    yield text
    yield from lists(sections | {"Attributes": {} if name in FIELDS_ELSEWHERE else attributes(classes)})
    if name in FIELDS_ELSEWHERE:
        yield FIELDS_ELSEWHERE[name]
    for key in filter(shown, methods):
        text, sections = parse(methods[key])
        yield f"**`{signature(f'{node.name}.{key}', methods[key], math.inf)}`**" + (text and f"<br>\n{text}")
        yield from lists(sections)


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def page() -> str:
    rows = (
        f"| {title} | {', '.join(f'[`{name}`](#{anchor(name)})' for name in names.split())} |"
        for title, names in SECTIONS.items()
    )
    parts = [INTRODUCTION.strip(), "\n".join(["| For | Names |", "|---|---|", *rows])]
    for title, names in SECTIONS.items():
        parts += [f"## {title}", *(part for name in names.split() for part in entry(name))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
