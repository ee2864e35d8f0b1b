"""Figures that need people of the open data: the recipe is rerun without each quarter of them."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import blinks
import numpy as np
from coded_faces import CodedFace, Codes, code, lightness, never_empty, picture
from model_card import report_resting
from report import Report, data_folder

import facsfast
from facsfast.synthesis.acting import ACTIONS, SIDED
from facsfast.training.material import Material, gather
from facsfast.training.recipe import train
from facsfast.training.sources import read_rows, stills

FOLDS = 4
Models = dict[str, facsfast.Model]


def blind_models(material: Material) -> Models:
    people = sorted({shot.person for shot in material.varied})
    folds = [people[fold::FOLDS] for fold in range(FOLDS)]
    models = [train(material, left_out=fold) for fold in folds]
    return {person: model for fold, model in zip(folds, models, strict=True) for person in fold}


def joined(parts: list[Codes]) -> Codes:
    return Codes(
        *(np.concatenate(each) for each in zip(*(vars(p).values() for p in parts), strict=True))
    )


def studio_portraits(data: Path, models: Models, report: Report) -> None:
    sources = [s for s in stills(data) if s.person.startswith(("london", "ontario"))]
    faces = [CodedFace(picture(s.path), None, np.fmax(*s.labels[0].T)) for s in sources]
    parts = [code([face], False, models[s.person]) for face, s in zip(faces, sources, strict=True)]
    resting = [part for part, source in zip(parts, sources, strict=True) if source.neutral]
    report_resting("London and Ontario", joined(resting), report)
    tones = {s.person: lightness(picture(s.path)) for s in sources if s.neutral}
    for low, high in ((0, 50), (50, 65), (65, 101)):
        own = [(p, s) for p, s in zip(parts, sources, strict=True) if low <= tones[s.person] < high]
        calm = joined([part for part, source in own if source.neutral]).present
        title = f"  L* {low} to {high}, {len(calm)} people"
        report.figure(f"{title}: neutral faces with any unit", calm.any(axis=1).mean())
        for unit in ("AU12", "AU25"):
            report.figure(f"{title}: {unit} F1", joined([part for part, _ in own]).f1(unit))


def rendered(data: Path, models: Models, report: Report) -> None:
    """For what no real face at hand shows often enough: AU14, AU18, AU23 and single sides."""
    parts, sides = [], defaultdict(list)
    for seed, source in enumerate(s for s in stills(data) if s.neutral and "london" in s.person):
        model, face = models[source.person], facsfast.Synthesiser(source.path)
        parts.append(code(variants(face, source.path, 20, seed), True, model))
        neutral = facsfast.measure_neutral(face.render({}), model=model)
        for unit in SIDED:
            for side, wanted in (("L", (True, False)), ("R", (False, True)), ("", (True, True))):
                image = face.render({unit + side: 5 if unit == "AU45" else 4}, seed=seed)
                found = facsfast.analyze_image(image, neutral, model=model)[0]
                right = (found.left.present[unit], found.right.present[unit]) == wanted
                sides[f"{unit} on {'one side' if side else 'both sides'}"].append(right)
    for unit in ACTIONS:
        report.figure(f"rendered: {unit} AUC", joined(parts).auc(unit))
    for name, hits in sides.items():
        report.figure(f"rendered: {name}, share with both sides right", np.mean(hits))


def variants(face: facsfast.Synthesiser, neutral: Path, count: int, seed: int) -> list[CodedFace]:
    return [
        CodedFace(image, neutral, np.array(list(codes.values()), float))
        for image, codes in face.variants(count, seed)
    ]


def turned(data: Path, models: Models, report: Report) -> None:
    """Pointing'04's real turns, against each sitting's frontal picture."""
    folder = data / "open/pointing04"
    rows = read_rows(folder / "labels.csv")
    front = {(r["person"], r["series"]): r["file"] for r in rows if r["pan"] == r["tilt"] == "0"}
    variant = cache(never_empty)
    for pan in (15, 30, 45, 60):
        parts = defaultdict(list)
        for seed, row in enumerate(rows):
            if abs(int(row["pan"])) != pan or row["tilt"] != "0":
                continue
            model, path = models[f"pointing04/{row['person']}"], folder / row["file"]
            neutral = folder / front[row["person"], row["series"]]
            parts["rest"].append(
                code([CodedFace(picture(path), neutral, np.zeros(20))], True, model)
            )
            if pan < 60:
                faces = variants(facsfast.Synthesiser(path), neutral, 15, seed)
                for name, fill in (("filled", True), ("untreated", False)):
                    parts[name].append(code(faces, True, variant(model, fill)))
        rest = joined(parts.pop("rest"))
        report.figure(
            f"pan {pan}, real faces at rest: units present in each", rest.present.sum(1).mean()
        )
        report.figure(f"pan {pan}, real faces at rest: share of units empty", rest.empty.mean())
        for name, own in parts.items():
            report.figure(f"pan {pan}, rendered actions, {name}: mean AUC", joined(own).mean_auc())


def measure(data: Path, models: Models, report: Report) -> None:
    for each in (blinks.measure, studio_portraits, rendered, turned):
        each(data, models, report)


if __name__ == "__main__":
    results = Report()
    measure(data_folder(), blind_models(gather(data_folder())), results)
    results.finish()
