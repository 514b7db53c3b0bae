"""The report's figures: what each one plots, and the caption that says what it shows."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle

from auditgen.catalog import METRICS, flips, in_direction, range_in_direction
from auditgen.report import formatting
from auditgen.report.drawing import INK, Dot, Panel, Plot, Row, Series, dot_plot, plot_grid
from auditgen.report.lookup import PALETTE, Group, Lookup
from auditgen.results import ArmResult, Curve, Estimate
from auditgen.text import INTERNAL, NO_MITIGATION, shorten

MAX_ROWS = 36
_MAX_PLOTS = 6
_MARKERS = "osD^vPX<>*"


@dataclass(frozen=True)
class Chart:
    svg: str
    caption: str
    alt: str

    @property
    def url(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"


class Charts:
    """Draws each chart once, and keeps it for the `figures` folder. None: nothing to draw."""

    def __init__(self, view: Lookup) -> None:
        self._view = view
        self.drawn: dict[str, Chart] = {}

    def _keep(self, kind: str, svg: str, caption: str, alt: str) -> Chart:
        number = sum(name.startswith(kind) for name in self.drawn) + 1
        self.drawn[f"{kind}-{number}"] = Chart(svg, caption, alt)
        return self.drawn[f"{kind}-{number}"]

    def _dot(self, row: Estimate | None, scale: float = 1) -> Dot:
        if row is None:
            return Dot(None)
        view = self._view

        def scaled(ends: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
            return ends[0] and scale * ends[0], ends[1] and scale * ends[1]

        value = in_direction(row.metric, row.value, view.flipped)
        band = view.band(row.metric, row.attribute, row.group) if row.verdict else None
        interval = range_in_direction(row.metric, row.low, row.high, view.flipped)
        return Dot(
            value and scale * value,
            None if row.low is None else scaled(interval),
            band and scaled(band),
            view.show(row).absent,
        )

    def _panel(self, metric: str, plain: bool = False) -> Panel:
        own, benefit = METRICS[metric], self._view.results.protocol.flag_is_benefit
        title = {"eod": "EOD", "di": "DI"}.get(metric, own.label)
        if plain and metric == "eod":
            title = (
                "Gap in cases flagged, per 100" if benefit else "Gap in non-cases cleared, per 100"
            )
        if plain and metric == "di":
            title = "Ratio of shares flagged" if benefit else "Ratio of shares not flagged"
        sides = ("", "")
        if metric in ("eod", "di", "spd", "impact_ratio"):
            worse, better = "worse off", "better off"
            left, right = (better, worse) if flips(metric, self._view.flipped) else (worse, better)
            sides = f"‹ group {left}", f"{right} ›"
        return Panel(title, own.parity if own.kind != "level" else None, sides)

    def _dots(
        self,
        kind: str,
        metrics: list[str],
        entries: list[tuple[str, Group | None, list[Estimate | None], bool]],
        caption: str,
        plain: bool = False,
    ) -> Chart | None:
        """An entry is a label, a group, an estimate for each metric (none: a heading), and hollow."""
        shown = entries[:MAX_ROWS]
        while shown and not shown[-1][2]:
            shown.pop()
        if not any(row and row.value is not None for _, _, rows, _ in shown for row in rows):
            return None
        scales = [100 if plain and metric == "eod" else 1 for metric in metrics]
        rows = [
            Row(label, group.color if group else INK, list(map(self._dot, own, scales)), hollow)
            for label, group, own, hollow in shown
        ]
        if len(shown) < len(entries):
            caption += f" The first {len(shown)} of {len(entries)} lines; metrics.csv has them all."
        described = "; ".join(
            f"{label}: "
            + ", ".join(f"{METRICS[r.metric].label} {self._view.show(r)}" for r in own if r)
            for label, _, own, _ in [entry for entry in shown if entry[2]][:7]
        )
        panels = [self._panel(metric, plain) for metric in metrics]
        return self._keep(
            kind, dot_plot(rows, panels), caption, f"Dots with 95% intervals. {described}."
        )

    def _widest(self, rows: list[Estimate | None]) -> str:
        """A sentence on the gap that lies furthest from parity."""
        gaps = [
            (abs(row.value - METRICS[row.metric].parity), row)
            for row in rows
            if row and row.value is not None
        ]
        if not gaps:
            return ""
        row = max(gaps, key=lambda pair: pair[0])[1]
        return (
            f"The widest {self._panel(row.metric).title} is that of {shorten(row.group, 60)} under "
            f"{self._view.label(row.arm)}: {self._view.show(row)}. "
        )

    def summary(self) -> Chart | None:
        view, summary = self._view, self._view.results.summary
        rows = summary.chart_rows
        entries: list[tuple[str, Group | None, list[Estimate | None], bool]] = []
        for row in rows:
            group = next((g for g in view.groups(row.attribute) if g.name == row.group), None)
            label = (
                f"{shorten(row.group, 44)} vs {shorten(row.reference, 24)}"
                if row.reference
                else row.group or "Everyone"
            )
            parts = [view.label(row.arm)] if len({r.arm[1:] for r in rows}) > 1 else []
            parts += [row.outcome] if len(view.outcomes) > 1 else []
            parts += [row.cohort] if row.cohort != INTERNAL else []
            own = [view.beside(row, metric) for metric in summary.chart_metrics]
            entries.append((f"{label} · {', '.join(parts)}" if parts else label, group, own, False))
        caption = "The most serious gaps. Dots are estimates, lines their 95% intervals, and the dashed line is no gap."
        if view.results.limits:
            caption += " Shading is the limit: it is met only if the whole line lies inside."
        return self._dots("summary", summary.chart_metrics, entries, caption, plain=True)

    def gaps(self, outcome: str) -> Chart | None:
        view = self._view
        arms = view.baselines(outcome)
        metrics = view.has(arms, ["eod", "di"])
        entries: list[tuple[str, Group | None, list[Estimate | None], bool]] = []
        for attribute in view.attributes:
            for index, group in enumerate(view.compared(attribute.name)):
                if len(arms) > 1:
                    entries.append((f"{group.name} against {group.reference}", None, [], False))
                elif index == 0:
                    entries.append(
                        (f"{attribute.name}, against {group.reference}", None, [], False)
                    )
                for arm in arms:
                    own = [view.get(arm, metric, group) for metric in metrics]
                    entries.append((arm.label if len(arms) > 1 else group.name, group, own, False))
        caption = self._widest([own[0] for _, _, own, _ in entries if own])
        return self._dots(
            "gaps", metrics, entries, caption + "Dashes mark parity; shading, any limit."
        )

    def mitigation(self, outcome: str, group: Group) -> Chart | None:
        view = self._view
        entries: list[tuple[str, Group | None, list[Estimate | None], bool]] = []
        effects = []
        for arm in view.mitigated(outcome, group.attribute):
            own = [
                view.get(arm, "eod", group),
                view.get(arm, "di", group),
                view.get(arm, "balanced_accuracy"),
            ]
            if arm.mitigation == NO_MITIGATION:
                entries += [(arm.label, None, [], False), ("no mitigation", group, own, True)]
            else:
                entries.append((arm.mitigation, group, own, False))
                effects.append(
                    change.effect if (change := view.get(arm, "eod_change", group)) else None
                )
        caption = (
            f"{shorten(group.name, 60)} against {shorten(group.reference, 60)}, before (hollow) and after each mitigation. Of "
            f"{len(effects)} tried, the EOD clearly shrank in {effects.count('shrank')}, overshot in "
            f"{effects.count('overshot')} and grew in {effects.count('grew')}."
        )
        return self._dots("mitigation", ["eod", "di", "balanced_accuracy"], entries, caption)

    def tradeoff(self, outcome: str, group: Group) -> Chart | None:
        view = self._view
        arms = view.mitigated(outcome, group.attribute)
        colors = dict(
            zip(
                dict.fromkeys(view.label(a.arm.baseline) for a in arms),
                cycle(PALETTE[::-1]),
                strict=False,
            )
        )
        markers = dict(
            zip(dict.fromkeys(arm.mitigation for arm in arms), cycle(_MARKERS), strict=False)
        )
        plots = []
        for metric in ("eod", "di"):
            points = [
                (
                    arm,
                    self._dot(view.get(arm, "auroc")).value,
                    self._dot(view.get(arm, metric, group)).value,
                )
                for arm in arms
            ]
            series = [
                Series(
                    [x],
                    [y],
                    colors[view.label(arm.arm.baseline)],
                    markers[arm.mitigation],
                    line=False,
                )
                for arm, x, y in points
                if x is not None and y is not None
            ]
            name = self._panel(metric).title
            if series:
                plots.append(
                    Plot(f"{name} against AUROC", series, "AUROC", name, METRICS[metric].parity)
                )
        if not plots:
            return None
        legend = [(name, color, "o") for name, color in colors.items()]
        legend += [
            ("no mitigation" if name == NO_MITIGATION else name, INK, marker)
            for name, marker in markers.items()
        ]
        aurocs = [series.x[0] for series in plots[0].series]
        caption = (
            f"What closing the gap for {shorten(group.name, 60)} costs: AUROC runs from {min(aurocs):.3f} to {max(aurocs):.3f}. "
            "Best is near the dashed line and far to the right. Color is the model; shape, the mitigation."
        )
        return self._keep(
            "tradeoff", plot_grid(plots, legend[:24]), caption, f"Scatter plots. {caption}"
        )

    def flag_rates(self, outcome: str, cohort: str) -> Chart | None:
        """Each group's share flagged in an external cohort, before and after mitigation."""
        view = self._view
        featured = view.featured(outcome)
        trained = [arm for arm in featured if view.arm(arm.arm).trained][:1] or featured[:1]
        entries: list[tuple[str, Group | None, list[Estimate | None], bool]] = []
        metrics = view.has(trained, ["selection_rate", "tpr"])
        for attribute in view.attributes:
            arms = [
                a
                for a in view.mitigated(outcome, attribute.name)
                if a.arm.baseline == trained[0].arm.baseline
            ]
            for arm in arms or trained:
                entries.append(
                    (
                        f"{arm.label}" if arm.target else f"{arm.label}, by {attribute.name}",
                        None,
                        [],
                        False,
                    )
                )
                for group in (group for group in view.groups(attribute) if group.named):
                    own = [view.get(arm, metric, group, cohort) for metric in metrics]
                    entries.append(
                        (group.name, group, own, bool(arms) and arm.mitigation == NO_MITIGATION)
                    )
        rates = [
            own[0].value for _, _, own, _ in entries if own and own[0] and own[0].value is not None
        ]
        span = (
            f" runs from {formatting.percent(min(rates))} to {formatting.percent(max(rates))}"
            if rates
            else ""
        )
        return self._dots(
            "flag-rates", metrics, entries, f"In “{cohort}”, the share flagged by group{span}."
        )

    def _curves(
        self,
        kind: str,
        outcome: str,
        plot: Callable[[ArmResult, list[Curve], dict[str, object]], Plot],
        caption: str,
    ) -> Chart | None:
        view, plots = self._view, []
        for arm in view.featured(outcome):
            for attribute in view.attributes:
                key = kind, arm.arm, attribute.name
                curves = [c for c in view.results.curves if (c.kind, c.arm, c.attribute) == key]
                legend = [(c.group, view.color(c.attribute, c.group), "") for c in curves]
                if curves:
                    plots.append(
                        plot(
                            arm,
                            curves,
                            {"title": f"{arm.label}, by {attribute.name}", "legend": legend},
                        )
                    )
        return (
            self._keep(kind, plot_grid(plots[:_MAX_PLOTS]), caption, f"Line plots. {caption}")
            if plots
            else None
        )

    def _series(self, curve: Curve, marker: str = "") -> Series:
        return Series(
            curve.x,
            curve.y,
            self._view.color(curve.attribute, curve.group),
            marker,
            curve.low,
            curve.high,
        )

    def calibration(self, outcome: str) -> Chart | None:
        view = self._view

        def plot(arm: ArmResult, curves: list[Curve], common: dict) -> Plot:
            series = [self._series(curve, "o") for curve in curves]
            return Plot(
                series=series,
                x_label="Predicted risk",
                y_label="Observed rate",
                diagonal=True,
                **common,
            )

        groups = [
            group
            for attribute in view.attributes
            for group in view.groups(attribute)
            if group.named
        ]
        rows = [
            view.get(arm, "observed_expected", group)
            for arm in view.featured(outcome)
            for group in groups
        ]
        finding = self._widest(rows).replace(
            "The widest Observed / expected", "The observed-to-expected ratio furthest from 1"
        )
        return self._curves(
            "calibration",
            outcome,
            plot,
            f"{finding}Below the diagonal, the model predicts more cases than occur.",
        )

    def decision(self, outcome: str) -> Chart | None:
        def plot(arm: ArmResult, curves: list[Curve], common: dict) -> Plot:
            floor = -0.3 * max(0.01, *(max(curve.y) for curve in curves))
            series = [self._series(curve) for curve in curves]
            return Plot(
                series=series,
                x_label="Risk threshold",
                y_label="Net benefit",
                level=0,
                floor=floor,
                **common,
            )

        caption = "Decision curves. Where a group’s line is above zero, acting on the model at that threshold does more for the group than flagging no one."
        return self._curves("decision", outcome, plot, caption)

    def thresholds(self, outcome: str) -> Chart | None:
        view = self._view
        sign = -1 if view.flipped else 1

        def plot(arm: ArmResult, curves: list[Curve], common: dict) -> Plot:
            series = []
            for curve in curves:
                y, low, high = (
                    [sign * v for v in values] for values in (curve.y, curve.low, curve.high)
                )
                ribbon = (low, high) if len(curves) <= 3 else ((), ())
                series.append(
                    Series(curve.x, y, view.color(curve.attribute, curve.group), "", *ribbon)
                )
            flagged = view.get(arm, "selection_rate")
            return Plot(
                series=series,
                x_label="Share of everyone flagged",
                y_label=curves[0].metric.upper(),
                level=0,
                mark=flagged.value if flagged else None,
                band=view.band(curves[0].metric, curves[0].attribute, curves[0].group),
                **common,
            )

        caption = (
            "The gap against the reference group at other thresholds; the dotted line is the one in use. "
            "Every gap closes at the two ends, where no one or everyone is flagged. Ribbons, drawn for up to three groups, are 95% intervals."
        )
        return self._curves("threshold", outcome, plot, caption)
