"""From margins to scores and events, with the shipped model's settings."""

import numpy as np
import pytest

import facsfast
from facsfast.synthesis.expression import pulse
from facsfast.tally import Tally

MODEL = facsfast.Model.shipped()
UNITS = len(MODEL.units)
LEVELS = UNITS + len(MODEL.sided)


def code(unit, levels, times, look_ahead=True, lean=0, others=None, **options):
    """Runs one unit at the given levels, with the rest at `others` or at rest."""
    table = np.zeros((len(times), LEVELS))
    for name, values in {unit: levels, **(others or {})}.items():
        table[:, MODEL.units.index(name)] = values
    if unit in MODEL.sided:
        table[:, UNITS + MODEL.sided.index(unit)] = lean
    table[np.isnan(levels)] = np.nan
    table[:, :UNITS] -= [MODEL.arrays[f"{name}/offset"] for name in MODEL.units]
    pipeline = facsfast.Pipeline(MODEL, look_ahead=look_ahead, **options)
    pipeline.push_margins(
        table / [MODEL.arrays[f"{n}/gain"] for n in MODEL.units + MODEL.sided], times
    )
    return pipeline.take(finish=True)


def closing(levels, times, look_ahead=True, lean=0):
    """The lids' two units, which see the same margin."""
    shut = {"AU43": levels / MODEL.arrays["AU45/still_score"]}
    return code("AU45", levels, times, look_ahead, lean, shut)


@pytest.mark.parametrize("rate", [15, 25, 60, 240])
@pytest.mark.parametrize("look_ahead", [True, False])
def test_blinks_are_found_at_any_frame_rate(rate, look_ahead):
    times = np.arange(10 * rate) / rate
    starts = [1.0, 4.0, 4.6, 8.0]
    noise = np.random.default_rng(rate).normal(0, 0.08, len(times))
    coded = code("AU45", sum(2.6 * pulse(times, s, 0.3) for s in starts) + noise, times, look_ahead)
    assert [event.au for event in coded.events] == ["AU45"] * 4
    for event, start in zip(coded.events, starts, strict=True):
        assert start <= event.onset_s <= event.apex_s <= event.offset_s <= start + 0.3
        assert event.apex_s == pytest.approx(start + 0.12, abs=0.06)


@pytest.mark.parametrize("rate", [15, 25, 240])
@pytest.mark.parametrize("look_ahead", [True, False])
def test_a_blink_a_closure_and_a_drop_of_the_gaze_are_told_apart(rate, look_ahead):
    times = np.arange(10 * rate) / rate
    for seconds, level, units in (
        (0.3, 3, ["AU45"]),
        (0.7, 3, ["AU43"]),
        (3, 3, ["AU43"]),
        (3, 1, []),
    ):
        during = (times > 3) & (times < 3 + seconds)
        events = closing(np.where(during, level, -0.3), times, look_ahead).events
        assert [event.au for event in events] == units
        for event in events:
            waited = 0.5 * (event.au == "AU43" and not look_ahead)
            assert (event.onset_s, event.offset_s) == pytest.approx(
                (3 + waited, 3 + seconds), abs=0.11
            )


@pytest.mark.parametrize("look_ahead", [True, False])
@pytest.mark.parametrize("frames", range(10, 17))
def test_no_closure_is_both_a_blink_and_shut_eyes(look_ahead, frames):
    levels = np.r_[np.zeros(30), np.full(frames, 3), np.zeros(30)]
    assert len(closing(levels, np.arange(len(levels)) / 25, look_ahead).events) == 1


@pytest.mark.parametrize("look_ahead", [True, False])
def test_a_long_wink_is_still_a_wink(look_ahead):
    half = np.r_[np.zeros(30), np.full(60, 1.9), np.zeros(30)]
    (event,) = closing(half, np.arange(120) / 25, look_ahead, lean=half).events
    assert event[1:3] == ("AU45", "left")
    assert (event.onset_frame, event.offset_frame) == (31, 90)


@pytest.mark.parametrize("before", [[], [0, 0, np.nan]])
def test_a_stream_that_finds_the_face_in_a_blink_reports_no_closure(before):
    levels = np.r_[before, 3, 3, 3, np.zeros(20)]
    events = closing(levels, np.arange(len(levels)) / 25, look_ahead=False).events
    assert [event.au for event in events] == ["AU45"]


def test_a_closure_that_losses_of_the_face_cut_up_is_not_counted_as_blinks():
    levels = np.r_[np.zeros(30), np.tile([*[3] * 8, np.nan, np.nan], 3)[:-2], np.zeros(30)]
    tally = Tally(MODEL)
    tally.add(closing(levels, np.arange(len(levels)) / 25))
    assert tally.blinks()["blinks"].tolist() == [0]


def test_in_a_still_lowered_lids_are_no_blink_and_shut_ones_are_both_units():
    assert closing(np.array([1.3]), [0], look_ahead=False).events == []
    assert [e.au for e in closing(np.array([3.0]), [0], look_ahead=False).events] == [
        "AU43",
        "AU45",
    ]


@pytest.mark.parametrize("unit", MODEL.sided)
@pytest.mark.parametrize("look_ahead", [True, False])
@pytest.mark.parametrize(("lean", "side"), [(1, "left"), (-1, "right"), (0.1, "both")])
def test_an_event_names_its_side_and_the_sides_columns_agree(unit, look_ahead, lean, side):
    times = np.arange(200) / 25
    curve = 3 * pulse(times, 3, 0.4 if unit == "AU45" else 2) / (1 + abs(lean))
    noise = np.random.default_rng(0).normal(0, 0.05, (2, len(times)))
    coded = code(unit, curve + noise[0], times, look_ahead, lean * curve + noise[1])
    assert [(event.au, event.side) for event in coded.events] == [(unit, side)]
    whole, left, right = (coded.present[:, MODEL.columns.index(unit + s)] for s in ("", "L", "R"))
    assert (left.any(), right.any()) == (side != "right", side != "left")
    np.testing.assert_array_equal(whole, np.maximum(left, right))


@pytest.mark.parametrize(("cheeks_from", "duchenne"), [(3, True), (4.6, False), (99, False)])
def test_a_smile_is_duchenne_if_the_cheeks_are_up_at_its_apex(cheeks_from, duchenne):
    times = np.arange(200) / 25
    smile = 3 * np.exp(-(((times - 4) / 0.8) ** 2))
    events = code("AU12", smile, times, others={"AU06": 3 * pulse(times, cheeks_from, 2)}).events
    assert {e.au: e.duchenne for e in events}.items() >= {("AU12", duchenne)}
    assert all(event.duchenne is None for event in events if event.au != "AU12")


def test_a_long_smile_does_not_make_the_resting_lips_a_pucker():
    times = np.arange(250) / 25
    smiling = times > 2
    events = code("AU12", 4.0 * smiling, times, others={"AU18": -4.0 * smiling}).events
    assert [event.au for event in events] == ["AU12"]


@pytest.mark.parametrize("look_ahead", [True, False])
def test_faintly_parted_lips_count_in_a_still_and_in_video_only_beside_a_clear_parting(look_ahead):
    times = np.arange(200) / 25
    faint = 1.5 * pulse(times, 3, 2)
    assert code("AU25", faint, times, look_ahead).events == []
    (event,) = code("AU25", faint + 1.5 * pulse(times, 3.4, 0.3), times, look_ahead).events
    assert event.offset_s > 4.4
    still = code("AU25", np.array([1.5]), [0], False, neutral_levels=np.zeros(LEVELS))
    assert [event.au for event in still.events] == ["AU25"]


@pytest.mark.parametrize(("dip", "frames", "events"), [(0.5, 3, 1), (0.1, 3, 2), (0.5, 8, 2)])
def test_only_a_short_and_shallow_dip_is_bridged(dip, frames, events):
    levels = np.r_[np.zeros(60), np.full(20, 2), np.full(frames, dip), np.full(20, 2), np.zeros(60)]
    coded = code("AU26", levels, np.arange(len(levels)) / 25, neutral_levels=np.zeros(LEVELS))
    assert len(coded.events) == events


def test_the_blink_rate_counts_both_eyes_and_the_time_that_they_were_seen():
    times = np.arange(1501) / 25
    blinks = sum(3.0 * ((times > start) & (times < start + 0.21)) for start in (2, 10, 20))
    wink = 1.5 * ((times > 25) & (times < 25.3))
    tally = Tally(MODEL)
    tally.add(code("AU45", np.where(times > 30, np.nan, blinks + wink), times, lean=wink))
    assert {name: column.item() for name, column in tally.blinks().items()} == pytest.approx(
        {
            "face_id": 0,
            "seconds_seen": 30.04,
            "blinks": 3,
            "per_minute": 180 / 30.04,
            "mean_duration_s": 0.2,
            "median_duration_s": 0.2,
        }
    )


def test_a_video_may_start_in_mid_expression():
    times = np.arange(250) / 25
    (event,) = code("AU02", np.where(times < 2, 1.2, -1.0), times).events
    assert (event.onset_frame, event.offset_frame) == (1, 50)


@pytest.mark.parametrize("look_ahead", [True, False])
def test_an_expression_held_throughout_is_reported_and_a_resting_face_is_not(look_ahead):
    times = np.arange(5000) / 25
    (event,) = code("AU12", np.full(5000, 2.5), times, look_ahead).events
    assert (event.onset_frame, event.offset_frame) == (1, 5000)
    assert code("AU12", np.full(5000, 0.8), times, look_ahead).events == []


def test_a_neutral_picture_replaces_adaptation():
    times = np.arange(50) / 25
    coded = code("AU04", np.full(50, 0.3), times, neutral_levels=-1.7 * np.eye(LEVELS)[2])
    np.testing.assert_allclose(coded.scores[:, 2], 2, atol=1e-5)
    assert [event.au for event in coded.events] == ["AU04"]


@pytest.mark.parametrize("seed", range(12))
def test_presence_intensity_and_events_never_disagree(seed):
    rng = np.random.default_rng(seed)
    unit, count = rng.choice(MODEL.units), 3000
    times = np.cumsum(rng.choice([0, 0.004, 0.04, 0.5], count, p=[0.02, 0.2, 0.76, 0.02]))
    levels = np.convolve(rng.normal(0, 0.5, count), np.ones(8), "same")
    levels[rng.random(count) < 0.01] = np.nan
    # A stream takes back the event of a blink that turns out to be a closure.
    coded = code(unit, levels, times, look_ahead=seed % 2 == 0 or unit in ("AU43", "AU45"))
    assert coded.frames.tolist() == list(range(1, count + 1))
    assert (coded.success == ~np.isnan(levels)).all()
    assert np.isnan(coded.intensity[~coded.success]).all()

    index = MODEL.units.index(unit)
    present, intensity = coded.present[:, index] == 1, coded.intensity[:, index]
    assert (present == (intensity >= 1)).all()
    assert 0 <= np.nanmin(intensity) <= np.nanmax(intensity) <= 5
    covered = np.zeros(count, int)
    for event in coded.events:
        frames = slice(event.onset_frame - 1, event.offset_frame)
        covered[frames] += 1
        assert event.peak == intensity[frames].max() == intensity[event.apex_frame - 1]
        assert event.apex_s == times[event.apex_frame - 1]
    assert present.any()
    assert (covered == present).all()


def test_taking_rows_early_changes_nothing_and_the_delay_is_bounded():
    rng = np.random.default_rng(0)
    margins, times = rng.normal(-1, 1, (4000, LEVELS)), np.arange(4000) / 25
    whole, stepwise = (facsfast.Pipeline(MODEL, look_ahead=True) for _ in range(2))
    whole.push_margins(margins, times)
    runs = []
    for start in range(0, 4000, 37):
        stepwise.push_margins(margins[start : start + 37], times[start : start + 37])
        runs.append(stepwise.take())
    runs.append(stepwise.take(finish=True))
    expected = whole.take(finish=True)
    assert len(runs[-1].frames) <= 60 * 25 + 1
    np.testing.assert_array_equal(np.concatenate([run.scores for run in runs]), expected.scores)
    assert [event for run in runs for event in run.events] == expected.events


@pytest.mark.parametrize("after", [0.0, np.nan, None])
def test_a_spike_is_no_event_even_just_before_the_face_goes(after):
    levels = np.r_[np.zeros(50), 3, 3, [] if after is None else np.full(50, after)]
    assert code("AU04", levels, np.arange(len(levels)) / 25).events == []


def test_a_slow_video_and_a_single_frame_still_give_events():
    assert len(code("AU04", np.r_[np.zeros(9), 3, np.zeros(9)], np.arange(19) / 2).events) == 1
    assert len(code("AU04", np.array([3.0]), [0]).events) == 1


@pytest.mark.parametrize("restart", [0, 1100])
def test_a_break_in_time_ends_events_and_releases_held_frames(restart):
    times = np.r_[1000 + np.arange(50) / 25, restart + np.arange(50) / 25]
    events = code("AU12", np.full(100, 3.0), times).events
    assert [(event.onset_frame, event.offset_frame) for event in events] == [(1, 50), (51, 100)]
    pipeline = facsfast.Pipeline(MODEL, look_ahead=True)
    pipeline.push_margins(np.zeros((100, LEVELS)), times)
    assert len(pipeline.take().frames) == 50


def test_a_few_repeated_timestamps_pass_and_a_stopped_clock_is_refused():
    levels = np.r_[np.zeros(20), np.full(20, 3), np.zeros(20)]
    (event,) = code("AU12", levels, np.arange(60) // 2 / 12).events
    assert (event.onset_frame, event.offset_frame) == (21, 40)
    with pytest.raises(ValueError, match="must advance"):
        code("AU12", levels, np.zeros(60))
