"""The report's comparisons of representations and classifiers, with the figures that it gives."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from facsfast.comparisons import tasks as named
from facsfast.comparisons.tasks import Task
from facsfast.comparisons.trials import Trials, cell
from facsfast.evaluation.bootstrap import Bootstrap
from facsfast.methods.method import COARTICULATION, Method

_NONLINEAR = "inverse_quadratic"
_PIXELS, _GABOR = Method("pixels"), Method("gabor")
_PIXELS_NONLINEAR, _GABOR_NONLINEAR = (replace(m, kernel=_NONLINEAR) for m in (_PIXELS, _GABOR))
_UPPER_UNITS = ("AU01", "AU02", "AU04", "AU05", "AU06", "AU07")
_TWO_WAY = (named.BLINK, named.RAISE, named.LOWER, named.RAISE_OR_LOWER)


def _among(tasks: list[Task], *names: str) -> list[Task]:
    return [task for task in tasks if task.name in names]


def _moving(trials: Trials, tasks: list[Task]) -> list[Task]:
    return [task for task in tasks if np.median(trials.sequences(task, _GABOR).lengths) > 2]


def representations(trials: Trials, tasks: list[Task]) -> None:
    reported = {"pca": 79.3, "lfa": 81.1, "ica": 95.5, "fisher": 75.7, "gabor": 95.5}
    reported |= {"flow": 85.6, "explicit": 57.1}
    for task in _among(tasks, named.ACTIONS, named.LABELS):
        neutrals = trials.sequences(task, _GABOR).neutrals
        if all(neutral is None for neutral in neutrals):
            del reported["flow"]
        methods = {name: Method(name, "nearest") for name in reported}
        title = "Table 1: representations, by nearest neighbour"
        trials.accuracies(title, [task], methods, {named.ACTIONS: list(reported.values())})
        for best in ("gabor", "ica"):
            trials.compare(f"{best} beats pca", [task], methods[best], methods["pca"])
        for other in sorted({"flow", "explicit"} & set(methods)):
            trials.compare(f"gabor beats {other}", [task], methods["gabor"], methods[other])


def dynamics(trials: Trials, tasks: list[Task]) -> None:
    tasks = _moving(trials, _among(tasks, named.ACTIONS))
    bank = Method("pca", "hmm", states=(3,), mixtures=(1,), derivatives=False)
    methods = {name: replace(bank, representation=name) for name in ("pca", "ica", "gabor-pca")}
    title = "Section 9.7: an HMM of three states for each action"
    trials.accuracies(title, tasks, methods, {named.ACTIONS: [None, 96.3, None]})
    for name, method in methods.items():
        trials.compare(
            f"HMMs beat nearest neighbour on {name}", tasks, method, Method(name, "nearest")
        )


def hmm_banks(trials: Trials, tasks: list[Task]) -> None:
    tasks = _moving(trials, _among(tasks, *_TWO_WAY, named.THREE_WAY, named.LABELS))
    on_gabor = Method("gabor-pca", "hmm")
    on_pixel_svms = replace(_PIXELS_NONLINEAR, classifier="svm-hmm")
    on_svms = replace(_GABOR_NONLINEAR, classifier="svm-hmm")
    trials.accuracies(
        "Table 4: HMM banks",
        tasks,
        {
            "on Gabors": on_gabor,
            "on SVMs of differences": on_pixel_svms,
            "on SVMs of Gabors": on_svms,
        },
        {
            named.BLINK: [95.7, 98.1, None],
            named.RAISE: [None, None, 90.6],
            named.LOWER: [None, None, 75.0],
            named.RAISE_OR_LOWER: [None, 93.5, None],
            named.THREE_WAY: [70.2, 66.9, None],
        },
    )
    blinks = _among(tasks, named.BLINK)
    trials.compare("HMMs do better on SVM margins than on Gabors", blinks, on_pixel_svms, on_gabor)
    trials.compare("HMMs beat the SVM at the peak", blinks, on_pixel_svms, _PIXELS_NONLINEAR)
    for task in _among(tasks, named.THREE_WAY):
        for title, method, reported in (
            ("Table 2: HMMs on SVMs", on_svms, [[39, 5, 4], [2, 6, 6], [5, 19, 38]]),
            ("Table 3: HMMs on Gabors", on_gabor, [[35, 6, 7], [0, 7, 7], [1, 16, 45]]),
        ):
            said = trials.said(task, method)
            rows = {
                f"coded {coded}": {
                    name: {"value": int(task.codes[said == k, row].sum()), "interval": None}
                    | {"reported": reported[row][k]}
                    for k, name in enumerate(task.classes)
                }
                for row, coded in enumerate(task.classes)
            }
            trials.table(title, rows, "d")


def svms(trials: Trials, tasks: list[Task]) -> None:
    tasks = _among(tasks, *_TWO_WAY, named.LABELS)
    methods = {"differences, linear": _PIXELS, "differences, nonlinear": _PIXELS_NONLINEAR}
    methods |= {"Gabors, linear": _GABOR, "Gabors, nonlinear": _GABOR_NONLINEAR}
    reported = {
        named.BLINK: [78.3, 95.9, 94.8, 95.9],
        named.RAISE: [65.6, 88.5, 91.7, 91.7],
        named.LOWER: [64.3, 67.9, 75.0, 82.1],
        named.RAISE_OR_LOWER: [90.3] * 4,
    }
    trials.accuracies("Table 5: SVMs on peak frames", tasks, methods, reported)
    tasks = [task for task in tasks if task.name != named.RAISE_OR_LOWER]
    trials.compare("Gabors help a linear SVM", tasks, _GABOR, _PIXELS)
    trials.compare("A nonlinear kernel helps on differences", tasks, _PIXELS_NONLINEAR, _PIXELS)


def frequencies(trials: Trials, tasks: list[Task]) -> None:
    tasks = _among(tasks, named.BLINK, named.RAISE, named.LABELS)
    methods = {
        f"{low:g}-{4 * low:g}, {name}": replace(method, frequencies=(low, 4 * low))
        for name, method in (("linear", _GABOR), ("nonlinear", _GABOR_NONLINEAR))
        for low in (1.5, 3, 6, 12)
    }
    trials.accuracies("Section 7.4: cycles across the face", tasks, methods, {})
    for task in tasks:
        best = "3-12" if task.name == named.BLINK else "6-24"
        for other in ("1.5-6", "12-48"):
            pair = methods[f"{best}, linear"], methods[f"{other}, linear"]
            trials.compare(f"{best} cycles beat {other}", [task], *pair)


def alignment(trials: Trials, tasks: list[Task]) -> None:
    tasks = _among(tasks, named.BLINK, named.RAISE, named.LOWER, named.LABELS)
    bases = {"differences, nonlinear": _PIXELS_NONLINEAR, "Gabors, linear": _GABOR}
    methods = {
        f"{way.upper()}, {name}": replace(method, alignment=way)
        for name, method in bases.items()
        for way in ("2d", "3d")
    }
    reported = {named.BLINK: [95.5, 95.5, None, 94.8], named.RAISE: [83.3, 88.5, None, 91.7]}
    trials.accuracies("Section 7.3: alignment", tasks, methods, reported)
    flat = replace(_PIXELS_NONLINEAR, alignment="2d")
    others = [task for task in tasks if task.name != named.BLINK]
    trials.compare("3D alignment beats 2D", others, _PIXELS_NONLINEAR, flat)


def duchenne(trials: Trials, tasks: list[Task]) -> None:
    tasks = _among(tasks, named.DUCHENNE)
    methods = {
        f"{title}, {kernel}": Method(name, kernel=kernel, difference=difference)
        for title, name, difference in (
            ("differences", "pixels", True),
            ("Gabors of differences", "gabor", True),
            ("pictures", "pixels", False),
            ("Gabors of pictures", "gabor", False),
        )
        for kernel in ("linear", "polynomial", "gaussian")
    }
    reported = [87.0 if name == "Gabors of differences, gaussian" else None for name in methods]
    trials.accuracies("Section 9.5: smiles", tasks, methods, {named.DUCHENNE: reported})
    trials.compare("Gabors help a linear SVM", tasks, _GABOR, _PIXELS)
    trials.compare("A Gaussian kernel helps on Gabors", tasks, Method(kernel="gaussian"), _GABOR)
    plain = methods["Gabors of pictures, gaussian"], methods["pictures, gaussian"]
    trials.compare("Gabors help without a neutral picture", tasks, *plain)


def coarticulation(trials: Trials, _: list[Task]) -> None:
    manifest, sequences = trials.faces(Method(crop="upper"))
    codes = manifest.present[:, np.isin(manifest.units, _UPPER_UNITS)]
    rows = np.flatnonzero(~np.isnan(codes).any(axis=1))
    codes, sequences = codes[rows], sequences.with_rows(rows)
    together = sequences.subjects[codes.sum(axis=1) > 1]
    if manifest.exclusive or codes.shape[1] < 4 or len(set(together)) < 3:
        return
    draw, table, joint = Bootstrap(sequences.subjects), {}, {}
    for name in ("svm", *COARTICULATION):
        right = trials.predict(sequences, codes, False, Method(classifier=name)).present == codes
        joint[name], network = draw.mean(right.all(axis=1)), name == "network"
        table[name] = {
            "per unit": cell(draw.mean(right.mean(axis=1)), 0.98 if network else None),
            "jointly": cell(joint[name], 0.93 if network else None),
        }
    trials.table("Section 9.6: upper-face units in combination", table)
    for other in COARTICULATION[:2]:
        gain = joint["interpolated"] - joint[other]
        trials.finding(f"Interpolation beats {other} models", "all units right", gain)


def intensity(trials: Trials, _: list[Task]) -> None:
    """Among the rows that have the unit, as in section 7.2."""
    manifest, sequences = trials.faces(Method())
    graded = np.flatnonzero((manifest.intensity > 1).sum(axis=0) >= 10)
    if not len(graded):
        return
    scores = trials.predict(sequences, manifest.present[:, graded], False, _GABOR_NONLINEAR).scores
    draw, table = Bootstrap(manifest.subject), {}
    for margins, unit in zip(scores.T, graded, strict=True):
        grades, name = manifest.intensity[:, unit], manifest.units[unit]
        correlation = draw.correlation(margins, grades, grades >= 1)
        table[name] = {"correlation": cell(correlation)}
        trials.finding("The margin rises with intensity", name, correlation)
    trials.table("Section 7.2: the SVM's margin against coded intensity", table, ".2f")


COMPARISONS: tuple[Callable[[Trials, list[Task]], None], ...] = (
    representations,
    hmm_banks,
    svms,
    frequencies,
    alignment,
    intensity,
    duchenne,
    coarticulation,
    dynamics,
)
