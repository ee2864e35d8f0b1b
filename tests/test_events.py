"""From margins to scores and events, with the shipped model's settings."""

import numpy as np
import pytest

import facsfast
from facsfast.synthesis.expression import pulse

MODEL = facsfast.Model.shipped()


def code(unit, levels, times, look_ahead=True, **options):
    """Runs one unit at the given levels, with the others at rest."""
    table = np.zeros((len(times), len(MODEL.units)))
    table[:, MODEL.units.index(unit)] = levels
    table[np.isnan(levels)] = np.nan
    gain, offset = ([MODEL.arrays[f"{u}/{k}"] for u in MODEL.units] for k in ("gain", "offset"))
    pipeline = facsfast.Pipeline(MODEL, look_ahead=look_ahead, **options)
    pipeline.push_margins((table - offset) / gain, times)
    return pipeline.take(finish=True)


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


def test_a_drop_of_the_gaze_is_no_blink_but_shut_eyes_are_reported():
    times = np.arange(250) / 25
    during = (times > 3) & (times < 6)
    assert code("AU45", np.where(during, 1.0, -0.5), times).events == []
    (event,) = code("AU45", np.where(during, 3.0, -0.5), times).events
    assert (event.onset_s, event.offset_s) == pytest.approx((3, 6), abs=0.1)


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
    coded = code("AU04", np.full(50, 0.3), times, neutral_levels=[0, 0, -1.7, 0, 0])
    np.testing.assert_allclose(coded.scores[:, 2], 2, atol=1e-5)
    assert [event.au for event in coded.events] == ["AU04"]


@pytest.mark.parametrize("seed", range(12))
def test_presence_intensity_and_events_never_disagree(seed):
    rng = np.random.default_rng(seed)
    unit, count = rng.choice(MODEL.units), 3000
    times = np.cumsum(rng.choice([0, 0.004, 0.04, 0.5], count, p=[0.02, 0.2, 0.76, 0.02]))
    levels = np.convolve(rng.normal(0, 0.5, count), np.ones(8), "same")
    levels[rng.random(count) < 0.01] = np.nan
    coded = code(unit, levels, times, look_ahead=seed % 2 == 0)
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
    margins, times = rng.normal(-1, 1, (4000, 5)), np.arange(4000) / 25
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
    pipeline.push_margins(np.zeros((100, 5)), times)
    assert len(pipeline.take().frames) == 50


def test_a_few_repeated_timestamps_pass_and_a_stopped_clock_is_refused():
    levels = np.r_[np.zeros(20), np.full(20, 3), np.zeros(20)]
    (event,) = code("AU12", levels, np.arange(60) // 2 / 12).events
    assert (event.onset_frame, event.offset_frame) == (21, 40)
    with pytest.raises(ValueError, match="must advance"):
        code("AU12", levels, np.zeros(60))
