"""The page that shows a study."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from facsfast.pages import estimate, heading, page, paragraph, plot, table


def study_page(results: dict[str, Any]) -> str:
    return page(f"Bartlett et al. 2001, rerun on {results['manifest']}", _parts(results))


def _parts(results: dict[str, Any]) -> Iterator[str]:
    yield paragraph(
        "Every figure is for people left out of training. Round brackets hold 95% intervals over "
        "subjects, or over tracks in Figure 6. Square brackets hold the report's figure, which "
        "is from other data. A comparison that the manifest cannot pose is missing."
    )
    yield table(
        ["Task", "Subjects", "Rows in each class"],
        (
            [name, task["subjects"], ", ".join(f"{k} {n}" for k, n in task["classes"].items())]
            for name, task in results["tasks"].items()
        ),
    )
    yield from map(paragraph, results["notes"])
    yield heading("The report's findings")
    yield paragraph(
        "The gain is in accuracy, correlation or pixels. Its interval gives the verdict."
    )
    yield table(
        ["Claim", "On", "Gain", "Verdict"],
        (
            [f["claim"], f["task"], estimate(f["value"], f["interval"], "+.3f"), f["verdict"]]
            for f in results["findings"]
        ),
    )
    for each in results["tables"]:
        title, rows = each["title"], each["rows"]
        yield heading(title)
        yield table(
            ["", *next(iter(rows.values()))],
            (
                [name, *(_text(c, each["format"]) for c in row.values())]
                for name, row in rows.items()
            ),
        )
        if title.startswith("Figure"):
            yield plot(title, (6, 3), partial(_curves, rows))


def _text(cell: dict[str, Any], form: str) -> str:
    reported = "" if cell["reported"] is None else f" [{cell['reported']:{form}}]"
    return estimate(cell["value"], cell["interval"], form) + reported


def _curves(rows: dict[str, Any], figure: Figure) -> None:
    axes = figure.subplots()
    for name, row in rows.items():
        axes.plot(list(row), [cell["value"] for cell in row.values()], "o-", label=name)
    axes.set(xlabel="Particles" if len(rows) == 1 else "Noise, pixels", ylabel="Error, pixels")
    axes.set_ylim(0)
    axes.legend()
