"""Writes docs/api.md from the docstrings of the public names.

python docs/make_api.py
"""

import ast
import inspect
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from textwrap import dedent

PAGE = Path(__file__).with_name("api.md")

INTRODUCTION = """\
# API reference

<!-- Made by docs/make_api.py. -->

What programs call; the [recipes](python.md) show it in use, and `help()` has the types and details. Names are
relative to `bgsub_app`, so `job.run` is `from bgsub_app.job import run`. Images are OpenCV's and times are
seconds. A size is (width, height) and a box (left, top, width, height), in the input's pixels."""

# Each name, with the parameters, fields and methods that get a line. "*" also names all its other fields.
SECTIONS = {
    "Masks": {
        "Subtractor": "**changes apply background explain reset save load close",
        "Result": "posterior mask shadow working_posterior working_mask",
        "pipeline.warm_start": "",
        "ColorModel": "fit posterior log_likelihoods save load",
    },
    "Sources": {
        "open_source": "spec fps",
        "sources.Source": "size problems status seek seek_time when interrupt",
        "Frame": "image picture index time",
        "sources.list_cameras": "",
        "sources.read_ahead": "",
        "sources.scenes.Scene": "image labels objects",
    },
    "Settings and shapes": {
        "Settings": "replace save load",
        "Zone": "*",
        "Line": "*",
        "Calibration": "*",
    },
    "Tracks and events": {
        "Pipeline": "process flush finish dismissed",
        "Step": "objects sightings events tracks ongoing interval *",
        "TrackedObject": "centroid area moving guessed *",
        "Track": "path crops doubts *",
        "Event": "peak thumbnail *",
        "Analyser": "update finish",
        "analysis.tracker.Tracker": "",
        "analysis.regions.find_regions": "",
    },
    "Measures": {
        "measures.measure": "observations",
        "measures.LiveMeasures": "counts summary",
        "measures.Measures": "*",
        "measures.TrackMeasures": "distance mean_speed *",
        "measures.Crossing": "*",
        "measures.Visit": "*",
    },
    "Labels": {
        "detector_for": "",
        "Detector": "posterior features",
        "PatchModel": "fit posterior",
        "TrackClassifier": "classes fit posterior predict save load",
        "patches.description.describe": "",
    },
    "Whole jobs": {
        "job.run": "source on_event cancel",
        "job.Options": "save load_model overwrite *",
        "job.find_events": "",
        "spans.run": "",
        "batch.runner.run_batch": "",
        "batch.study.runner.run_study": "study",
        "watch.watcher.watch": "analysers",
        "watch.config.CamerasFile": "load",
        "alerts.Alert": "*",
    },
    "Stored results": {
        "job.Results": "report events tracks observations measures background",
        "job.Report": "",
        "review.catalogue.Catalogue": "load items decide",
        "review.query.Query": "*",
        "results.decisions.Verdict": "*",
    },
    "Drawing, writing and scoring": {
        "outputs.drawing.canvas": "",
        "outputs.drawing.draw_outlines": "",
        "outputs.drawing.draw_boxes": "",
        "outputs.video.H264Writer": "write",
        "outputs.video.LosslessWriter": "",
        "outputs.clips.write_clip": "",
        "analysis.scoring.Counts": "add f_measure",
        "evaluation.score": "",
    },
    "Kernels": {
        "bgsub_kernels.PixelMixture": """frame components update log_likelihood_ratio posterior weights means
            sigmas""",
        "model.stages.stages_with": "",
    },
    "Errors": dict.fromkeys(["BgsubError", "SourceError", "SettingsError", "ImageError", "OutputError"], ""),
}
# Public too, but seldom called. The page only names them.
OTHERS = """measures.Summary measures.ZoneTime job.EventRecord outputs.drawing.overlay outputs.drawing.cutout
    batch.study.Study batch.study.Trial batch.study.load_study batch.study.save_study
    batch.study.is_likely_a_study"""
# Classes that programs do not construct, or give no arguments.
WITHOUT_SIGNATURE = "Result", "sources.Source", "Detector", "analysis.tracker.Tracker"
WHOLE_DOCSTRING = "model.stages.stages_with", "Line"
# Parameters and fields that only bgsub itself uses.
INTERNAL = "tentative", "opener", "clock", "left_out", "is_cut", "tracklets"


def resolve(name: str) -> type:
    path = name if name.startswith("bgsub_kernels.") else f"bgsub_app.{name}"
    return resolve_name(":".join(path.rsplit(".", 1)))


def tree(thing: type) -> ast.ClassDef | ast.FunctionDef:
    """Signatures come from the source, since their text at run time depends on Python's version."""
    return ast.parse(inspect.getsource(thing)).body[0]


def parse(node: ast.ClassDef | ast.FunctionDef) -> tuple[list[str], dict[str, str]]:
    """A docstring's paragraphs, and the entries of its sections, in NumPy's style or Google's."""
    text, *rest = re.split(r"^\w+(?:\n-{3,}|:)\n", ast.get_docstring(node) or "", flags=re.M)
    entries = re.findall(r"^(\S[^:\n]*)[:\n](.*\n?(?:    .*\n?)*)", "\n".join(map(dedent, rest)), re.M)
    paragraphs = [" ".join(each.split()) for each in text.strip().split("\n\n")]
    return paragraphs, {name: " ".join(meaning.split()) for name, meaning in entries}


def signature(name: str, function: ast.FunctionDef) -> str:
    """The call without its parameters' types, and its result's type unless that says little."""
    if "property" in ast.unparse(function.decorator_list):
        return name
    given = function.args
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults
    words = [parameter(*each) for each in zip(given.args, defaults, strict=True)]
    keywords = [parameter(*each) for each in zip(given.kwonlyargs, given.kw_defaults, strict=True)]
    words += ["*", *keywords] if any(keywords) else []
    words += [f"**{given.kwarg.arg}"] if given.kwarg else []
    returns = ast.unparse(function.returns).replace("'", "")
    arrow = "" if returns in ("None", "Self", "Array") else f" -> {returns}"
    return f"{name}({', '.join(filter(None, words))}){arrow}"


def parameter(argument: ast.arg, default: ast.expr | None) -> str:
    if argument.arg in ("self", "cls", *INTERNAL):
        return ""
    if default is None:
        return argument.arg
    value = ast.unparse(default) if isinstance(default, ast.Constant | ast.Tuple) else "..."
    return f"{argument.arg}={value}".replace("'", '"')


def fields(classes: list[ast.ClassDef]) -> dict[str, str]:
    """The declared fields, each with the docstring below it, if it has one."""
    return {
        node.target.id: " ".join(after.value.value.split()) if isinstance(after, ast.Expr) else ""
        for each in classes
        for node, after in pairwise([*each.body, None])
        if isinstance(node, ast.AnnAssign) and node.target.id not in INTERNAL
    }


def entry(name: str, members: list[str]) -> Iterator[str]:
    node = tree(thing := resolve(name))
    paragraphs, meanings = parse(node)
    assert paragraphs[0], f"{name} has no docstring"
    classes = [tree(base) for base in getattr(thing, "__mro__", ())[::-1] if "bgsub" in base.__module__]
    methods = {
        member.name: member
        for each in classes
        for member in each.body
        if isinstance(member, ast.FunctionDef) and ".setter" not in ast.unparse(member.decorator_list)
    }
    declared = fields(classes)
    meanings = declared | {key: text for each in classes for key, text in parse(each)[1].items()} | meanings

    yield f"### {name}"
    if name not in WITHOUT_SIGNATURE and (call := methods.get("__init__") if classes else node):
        yield f"`{signature(node.name, call)}`"
    yield " ".join(paragraphs) if name in WHOLE_DOCSTRING else paragraphs[0]
    lines = [
        f"- `{signature(key, methods[key])}`: {parse(methods[key])[0][0]}"
        if key in methods
        else f"- `{key}`: {meanings[key]}"
        for key in members
        if key != "*"
    ]
    if "*" in members:
        others = ", ".join(f"`{key}`" for key in declared if key not in members)
        lines.append(f"- Also {others}." if lines else f"Fields: {others}.")
    if lines:
        yield "\n".join(lines)


def page() -> str:
    parts = [INTRODUCTION]
    for title, names in SECTIONS.items():
        parts += [f"## {title}", *(part for name in names for part in entry(name, names[name].split()))]
    others = ", ".join(f"`{name}`" for name in OTHERS.split() if resolve(name))
    return "\n\n".join([*parts, "## Also public", f"{others}."]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
