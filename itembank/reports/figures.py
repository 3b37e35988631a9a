"""The figures of the reports, each drawn from the exam's own data."""

from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from itembank import wording
from itembank.domain.decision import Decision, Interval
from itembank.measure.bayesian import Posterior
from itembank.reports.document import Figure
from itembank.reports.drawing import (
    BAND,
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    RED,
    as_percent,
    axes,
    finish,
    legend,
    short,
)
from itembank.results.history import SittingRecord, TopicsHistory
from itembank.results.report import ModelCurves, Series
from itembank.results.review import ItemReview
from itembank.results.sittings import Classification
from itembank.results.standards import Bayesian, Comparison

_ABILITY = "Ability (0 is average; the unit is the logit)"
_LOOKS = {
    Decision.CLEAR_FAIL: (RED, "X"),
    Decision.AMBIGUOUS_FAIL: (ORANGE, "v"),
    Decision.AMBIGUOUS_PASS: (GREEN, "^"),
    Decision.CLEAR_PASS: (BLUE, "o"),
}
_MOST_INTERVALS = 90
MOST_SITTINGS = 24


def _cut(plot: Axes, at: float, label: str = "Pass mark") -> None:
    plot.axvline(at, color=INK, linestyle="--", linewidth=1.2, label=label)


def _band(plot: Axes, band: Interval, step: float) -> None:
    half, (low, high) = step / 2, band
    plot.axvspan(
        low - half,
        high + half,
        facecolor=BAND,
        edgecolor=ORANGE,
        linestyle=":",
        zorder=0,
        label="Too close to call",
    )


def posterior(bayesian: Bayesian, pass_mark: float) -> Figure:
    plot = axes("Average score on these items", "", 2.3, left=0.3)
    belief = Posterior(bayesian.posterior_a, bayesian.posterior_b)
    scores = np.linspace(belief.quantile(0.0005), belief.quantile(0.9995), 160)
    logs = (belief.a - 1) * np.log(scores) + (belief.b - 1) * np.log1p(-scores)
    heights = np.exp(logs - logs.max())
    plot.plot(scores, heights, color=BLUE)
    inside = (scores >= bayesian.interval[0]) & (scores <= bayesian.interval[1])
    plot.fill_between(
        scores[inside],
        heights[inside],
        color=BLUE,
        alpha=0.2,
        label="95% interval",
    )
    plot.axvline(
        bayesian.median,
        color=BLUE,
        linestyle=":",
        label=f"Median {wording.percent(bayesian.median)}",
    )
    _cut(plot, pass_mark, f"Announced {wording.percent(pass_mark)}")
    plot.set(yticks=[], ylim=(0, 1.05))
    plot.spines["left"].set_visible(False)
    as_percent(plot.xaxis)
    legend(plot)
    reading = (
        "The curve is highest at the averages that past cohorts make most likely; the pass mark is "
        f"{bayesian.multiplier:g} times its middle."
    )
    return finish(plot, "Where the pass mark comes from", reading)


def distribution(result: Classification) -> Figure:
    plot = axes("Total marks", "Candidates")
    marks = np.array([line.marks for line in result.candidates])
    # Bars are whole steps of marks wide, and none straddles the pass mark.
    totals = np.unique(np.round([*marks, result.marks_to_pass, *(result.ambiguous_band or ())], 6))
    step = float(np.diff(totals).min(initial=1))
    width = step * max(1, np.ceil(result.total_marks / step / (100 if len(marks) > 500 else 50)))
    edge = result.marks_to_pass - step / 2
    bars = Counter(np.floor((marks - edge) / width).astype(int).tolist())
    for label, passing in (("Below", False), ("At or above", True)):
        if side := sorted(bar for bar in bars if (bar >= 0) == passing):
            look: dict[str, Any] = (
                {"color": BLUE, "edgecolor": "white"}
                if passing
                else {"color": "white", "edgecolor": RED, "hatch": "////"}
            )
            starts = edge + width * np.array(side)
            heights = [bars[bar] for bar in side]
            plot.bar(starts, heights, width, align="edge", linewidth=0.6, label=label, **look)
    if result.ambiguous_band:
        _band(plot, result.ambiguous_band, step)
    _cut(plot, edge)
    plot.set_xlim(min(0, marks.min()) - width, result.total_marks + width)
    plot.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend(plot)
    band = "; those in the shaded band are too close to call" if result.ambiguous_band else ""
    return finish(plot, "The scores", f"Each bar counts the candidates with those marks{band}.")


def intervals(result: Classification, curves: ModelCurves) -> Figure:
    ranked = sorted(result.candidates, key=lambda line: line.marks)
    shown, what = ranked, "candidate"
    if len(ranked) > _MOST_INTERVALS:
        shown = list({line.marks: line for line in ranked}.values())
        what = "total"
        shown = shown[:: 1 + len(shown) // _MOST_INTERVALS]
    plot = axes(f"Each {what}, from the lowest marks to the highest", "Ability")
    z = NormalDist().inv_cdf(1 - result.alpha / 2)
    for decision, (colour, marker) in _LOOKS.items():
        points = np.array(
            [(n, c.theta, c.sem) for n, c in enumerate(shown) if c.decision == decision]
        )
        if len(points):
            place, theta, sem = points.T
            plot.vlines(place, theta - z * sem, theta + z * sem, color=colour, linewidth=0.9)
            plot.plot(
                place,
                theta,
                marker,
                color=colour,
                markersize=4,
                label=wording.term(decision).capitalize(),
            )
    plot.axhline(curves.theta_cut, color=INK, linestyle="--", linewidth=1.2, label="Cut")
    plot.set(xticks=[], xlim=(-1, len(shown)))
    legend(plot)
    reading = (
        f"Each line is the range in which one {what}'s true ability probably lies; where it "
        "crosses the dashed cut, the result is too close to call."
    )
    return finish(plot, "Candidates against the cut", reading)


def p_values(curves: ModelCurves, alpha: float, result: Classification | None) -> Figure:
    plot = axes("Total marks", "p-value")
    _band(plot, curves.ambiguous_band, float(np.diff(curves.totals).min()))
    plot.plot(curves.totals, curves.p_values, color=BLUE)
    if result:
        points = sorted({(line.marks, line.p_value) for line in result.candidates})
        x, y = np.array(points[:: 1 + len(points) // 400]).T
        plot.plot(x, y, "o", color=INK, markersize=3, label="Candidates")
    plot.axhline(alpha, color=INK, linestyle=":", linewidth=1, label=f"Threshold {alpha:.3g}")
    legend(plot)
    reading = (
        "The higher the curve, the more easily a candidate who is exactly at the standard could "
        "get that total by luck."
    )
    return finish(plot, "How doubtful each total is", reading)


def marks_against_ability(curves: ModelCurves) -> Figure:
    plot = axes(_ABILITY, "Expected marks", 2.4)
    plot.plot(curves.theta, curves.expected_marks, color=BLUE)
    _cut(plot, curves.theta_cut)
    legend(plot)
    return finish(
        plot,
        "Marks and ability",
        "Read up from an ability to the marks that it usually earns on this paper.",
    )


def _each_item(curves: ModelCurves, lines: Sequence[Series], label: str) -> Axes:
    plot = axes(_ABILITY, label, 2.5)
    paths = [np.column_stack([curves.theta, line]) for line in lines[:: 1 + len(lines) // 400]]
    plot.add_collection(LineCollection(paths, color=GREY, linewidth=0.5, alpha=0.6))
    for name, item, style in (
        ("Easiest", int(np.argmin(curves.difficulties)), "-"),
        ("Hardest", int(np.argmax(curves.difficulties)), "-."),
    ):
        plot.plot(
            curves.theta,
            lines[item],
            style,
            color=BLUE,
            label=f"{name}: {short(curves.items[item], 16)}",
        )
    _cut(plot, curves.theta_cut)
    plot.set_ylim(bottom=0)
    legend(plot)
    return plot


def item_curves(curves: ModelCurves) -> Figure:
    plot = _each_item(curves, curves.item_scores, "Share of the item's marks")
    as_percent(plot.yaxis)
    return finish(
        plot,
        "Item characteristic curves",
        "Each line is an item; the further right it rises, the harder it is.",
    )


def item_information(curves: ModelCurves) -> Figure:
    plot = _each_item(curves, curves.item_information, "Information")
    reading = (
        "Each line is an item, and peaks at the ability that it measures best; peaks near the "
        "pass mark help most."
    )
    return finish(plot, "Item information", reading)


def test_information(curves: ModelCurves) -> Figure:
    plot = axes(_ABILITY, "Information", 2.5, right=0.65)
    plot.plot(curves.theta, curves.information, color=BLUE, label="Information")
    _cut(plot, curves.theta_cut)
    errors = plot.twinx()
    errors.plot(
        curves.theta,
        np.maximum(curves.information, 1e-9) ** -0.5,
        ":",
        color=RED,
        label="Standard error",
    )
    errors.set(ylabel="Standard error", ylim=(0, 4 * curves.sem_at_cut))
    errors.spines["right"].set_visible(True)
    plot.set_ylim(bottom=0)
    legend(plot)
    reading = (
        "The paper measures most closely where the solid line is high and the dotted one low, "
        "ideally at the pass mark."
    )
    return finish(plot, "Test information and standard error", reading)


def one_scale(result: Classification, curves: ModelCurves) -> Figure:
    plot = axes(_ABILITY, "How many")
    abilities = [line.theta for line in result.candidates if line.theta is not None]
    everything = np.array([*abilities, *curves.difficulties])
    edges = np.linspace(everything.min() - 0.01, everything.max() + 0.01, 31)
    people, items = (np.histogram(values, edges)[0] for values in (abilities, curves.difficulties))
    plot.stairs(people / people.max(), edges, fill=True, color=BLUE, label="Candidates (above)")
    plot.stairs(-items / items.max(), edges, hatch="\\\\\\", color=GREY, label="Items (below)")
    _cut(plot, curves.theta_cut)
    plot.set_yticks([-1, 0, 1], [str(items.max()), "0", str(people.max())])
    legend(plot)
    reading = (
        "Abler candidates and harder items lie to the right; a candidate has an even chance on "
        "the items directly below."
    )
    return finish(plot, "Candidates and items on one scale", reading)


def options(item: ItemReview) -> Figure:
    plot = axes("Candidates, by their marks on the other items", "Share who chose it", 2.2)
    common = sorted(item.options, key=lambda choice: (not choice.is_key, -choice.candidates))[:5]
    for choice, marker, colour in zip(
        common, "osD^v", (BLUE, RED, GREEN, ORANGE, GREY), strict=False
    ):
        label = f"{choice.answer} (key)" if choice.is_key else choice.answer
        line = "-" if choice.is_key else ":"
        plot.plot(
            choice.by_ability,
            marker=marker,
            linestyle=line,
            color=colour,
            markersize=4,
            label=label,
        )
    bands = len(common[0].by_ability)
    plot.set_xticks([0, bands - 1], ["Weakest", "Strongest"])
    plot.set_ylim(-0.04, 1.04)
    as_percent(plot.yaxis)
    legend(plot)
    reading = (
        "The key should rise from left to right; another answer that rises instead may be the "
        "right one."
    )
    return finish(plot, f"Answers to item {item.item}", reading)


def methods(comparison: Comparison) -> Figure:
    rows = comparison.methods
    plot = axes("Pass mark", "", 1.1 + 0.28 * len(rows), left=2.0)
    for place, row in enumerate(rows):
        if row.interval:
            plot.hlines(place, *row.interval, color=BLUE)
        plot.plot(
            row.pass_mark,
            place,
            "s" if row.is_stored else "o",
            color=INK if row.is_stored else BLUE,
        )
    plot.set_yticks(range(len(rows)), [row.method + " (stored)" * row.is_stored for row in rows])
    plot.set_ylim(len(rows) - 0.5, -0.5)
    as_percent(plot.xaxis)
    reading = "Each point is the pass mark that a method gives, and its line is the 95% interval."
    return finish(plot, "The methods side by side", reading)


def years(sittings: Sequence[SittingRecord]) -> Figure:
    """Draw the cohorts and papers of sittings that are linked."""
    rows = sittings[-MOST_SITTINGS:]
    plot = axes("Percentage points from the average", "", 1.1 + 0.3 * len(rows), left=2.5)
    for label, marker, colour, offset, effects in (
        (
            "Cohort's strength",
            "o",
            BLUE,
            -0.15,
            [(r.cohort_effect, r.cohort_interval) for r in rows],
        ),
        ("Paper's ease", "s", ORANGE, 0.15, [(r.paper_effect, r.paper_interval) for r in rows]),
    ):
        places = np.arange(len(rows)) + offset
        ends = 100 * np.array([effect[1] for effect in effects])
        plot.hlines(places, ends[:, 0], ends[:, 1], color=colour)
        plot.plot(
            100 * np.array([effect[0] for effect in effects]),
            places,
            marker,
            color=colour,
            markersize=4,
            label=label,
        )
    plot.axvline(0, color=GREY, linewidth=0.8)
    _name_sittings(plot, rows)
    legend(plot)
    reading = (
        "Right is a stronger cohort or an easier paper; a line that crosses 0 may be no real "
        "difference."
    )
    return finish(plot, _of_series("Cohorts and papers across the years", rows), reading)


def standards(sittings: Sequence[SittingRecord]) -> Figure:
    """Draw the pass marks of linked sittings on one scale."""
    rows = sittings[-MOST_SITTINGS:]
    plot = axes("Pass mark", "", 1.1 + 0.3 * len(rows), left=2.5)
    places = np.arange(len(rows))
    ends = np.array([row.standard_interval for row in rows])
    plot.hlines(places, ends[:, 0], ends[:, 1], color=BLUE)
    scores, pass_marks = np.array([(row.standard_score, row.pass_mark) for row in rows]).T
    plot.plot(scores, places, "o", color=BLUE, markersize=4, label="On the average paper")
    plot.plot(pass_marks, places, "x", color=GREY, markersize=4, label="On its own paper")
    low, high = plot.get_xlim()
    plot.set_xlim(min(low, high - 0.02), max(high, low + 0.02))  # or rounding looks like a gap
    as_percent(plot.xaxis)
    _name_sittings(plot, rows)
    legend(plot)
    reading = (
        "Each dot is what a candidate exactly on that year's pass mark would score on the average "
        "paper. Dots in a column mean a steady standard; further right is stricter."
    )
    return finish(plot, _of_series("Each year's pass mark on one scale", rows), reading)


def topics(result: TopicsHistory) -> Figure:
    """Of the weakest, if there are many."""
    scored = [topic for topic in result.topics if topic.facility is not None]
    shown = sorted(scored, key=lambda topic: topic.facility or 0)[:5]
    plot = axes("Year", "Share of the marks", left=0.8)
    for topic, marker, colour in zip(
        shown, "osD^v", (RED, BLUE, GREEN, ORANGE, GREY), strict=False
    ):
        points = [(year.year, year.facility) for year in result.years if year.topic == topic.topic]
        plot.plot(
            *zip(*points, strict=True),
            marker=marker,
            color=colour,
            markersize=4,
            label=short(topic.topic, 14),
        )
    plot.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    plot.ticklabel_format(axis="x", useOffset=False)
    as_percent(plot.yaxis)
    legend(plot)
    title = "The topics by year" if len(shown) == len(scored) else "The five weakest topics by year"
    return finish(
        plot, title, "A line that falls while the others hold is a topic that is slipping."
    )


def _of_series(title: str, rows: Sequence[SittingRecord]) -> str:
    return f"{title}: {rows[0].series}" if rows[0].series else title


def _name_sittings(plot: Axes, rows: Sequence[SittingRecord]) -> None:
    names = [f"{short(r.exam, 18)}{' resit' if r.resit else ''}, {r.date}" for r in rows]
    plot.set_yticks(range(len(rows)), names)
    plot.set_ylim(len(rows) - 0.5, -0.5)
