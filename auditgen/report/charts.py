"""The report's figures: what each one plots, and the caption that says what it shows."""

from dataclasses import dataclass
from itertools import cycle

from auditgen.catalog import METRICS, flips, in_direction, range_in_direction
from auditgen.report import formatting
from auditgen.report.dot_plot import Dot, Panel, Row, dot_plot
from auditgen.report.drawing import INK, Span
from auditgen.report.embedding import Embedded, embed
from auditgen.report.lookup import PALETTE, Group, Lookup
from auditgen.report.plot_grid import Plot, Series, plot_grid
from auditgen.results import Estimate
from auditgen.text import INTERNAL, NO_MITIGATION, shorten

MAX_ROWS = 36
_MARKERS = "osD^vPX<>*"
# A line of a dot plot: its label, group, estimate in each panel (none for a heading), and hollow.
Entry = tuple[str, Group | None, list[Estimate | None], bool]


@dataclass(frozen=True)
class Chart:
    svg: str
    caption: str
    alt: str

    @property
    def embedded(self) -> Embedded:
        return embed(self.svg)


class Charts:
    """Draws each chart once, and keeps it for the `figures` folder. None: nothing to draw."""

    def __init__(self, view: Lookup) -> None:
        self._view = view
        self.drawn: dict[str, Chart] = {}

    def keep(self, kind: str, svg: str, caption: str, alt: str) -> Chart:
        number = sum(name.startswith(kind) for name in self.drawn) + 1
        self.drawn[f"{kind}-{number}"] = Chart(svg, caption, alt)
        return self.drawn[f"{kind}-{number}"]

    def _dot(self, row: Estimate | None, scale: float = 1) -> Dot:
        if row is None:
            return Dot(None)
        view = self._view

        def scaled(ends: Span) -> Span:
            low, high = (None if end is None else scale * end for end in ends)
            return (low, high) if scale > 0 else (high, low)

        value = in_direction(row.metric, row.value, view.flipped)
        band = view.band(row.metric, row.attribute, row.group) if row.verdict else None
        interval = range_in_direction(row.metric, row.low, row.high, view.flipped)
        return Dot(
            value and scale * value,
            None if row.low is None else scaled(interval),
            band and scaled(band),
            view.show(row).absent,
        )

    def _scale(self, metric: str, plain: bool) -> float:
        """Page 1 counts flags per 100 people, as its sentences do."""
        if not (plain and metric == "eod"):
            return 1
        return 100 if self._view.results.protocol.flag_is_benefit else -100

    def _panel(self, metric: str, plain: bool = False) -> Panel:
        own, benefit = METRICS[metric], self._view.results.protocol.flag_is_benefit
        title = {"eod": "EOD", "di": "DI", "observed_expected": "observed / expected"}.get(
            metric, own.label
        )
        if plain and metric == "eod":
            title = "Gap in cases flagged, per 100" if benefit else "Gap in false alerts, per 100"
        if plain and metric == "di":
            title = "Ratio of shares flagged" if benefit else "Ratio of shares not flagged"
        if metric == "selection_ratio":
            title = "Ratio of shares flagged"
        sides = ("", "")
        if metric in ("eod", "di", "spd", "impact_ratio", "selection_ratio"):
            worse, better = "worse off", "better off"
            more_is_worse = self._scale(metric, plain) < 0 or (
                metric == "selection_ratio" and not benefit
            )
            turned = flips(metric, self._view.flipped) != more_is_worse
            left, right = (better, worse) if turned else (worse, better)
            sides = f"‹ group {left}", f"{right} ›"
        reach = 0.1 if own.ratio else 0.05 * abs(self._scale(metric, plain))
        return Panel(title, own.parity if own.kind != "level" else None, sides, reach)

    def _dots(
        self,
        kind: str,
        metrics: list[str],
        entries: list[Entry],
        caption: str,
        plain: bool = False,
    ) -> Chart | None:
        shown = entries[:MAX_ROWS]
        while shown and not shown[-1][2]:
            shown.pop()
        if not any(row and row.value is not None for _, _, rows, _ in shown for row in rows):
            return None
        scales = [self._scale(metric, plain) for metric in metrics]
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
        return self.keep(
            kind, dot_plot(rows, panels), caption, f"Dots with 95% intervals. {described}."
        )

    def widest(self, rows: list[Estimate | None]) -> str:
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
            f"The {self._panel(row.metric).title} furthest from {METRICS[row.metric].parity:g} is "
            f"that of {shorten(row.group, 60)} under "
            f"{self._view.label(row.arm)}: {self._view.show(row)}. "
        )

    def summary(self) -> Chart | None:
        view, summary = self._view, self._view.results.summary
        rows = summary.chart_rows
        entries: list[Entry] = []
        for row in rows:
            group = next((g for g in view.groups(row.attribute) if g.name == row.group), None)
            own = [view.beside(row, metric) for metric in summary.chart_metrics]
            reference = next((gap.reference for gap in own if gap and gap.reference), "")
            label = shorten(row.group, 44) or "Everyone"
            label += f" vs {shorten(reference, 24)}" if reference else ""
            parts = [view.label(row.arm)] if len({r.arm[1:] for r in rows}) > 1 else []
            parts += [row.outcome] if len(view.outcomes) > 1 else []
            parts += [row.cohort] if row.cohort != INTERNAL else []
            entries.append((f"{label} · {', '.join(parts)}" if parts else label, group, own, False))
        caption = (
            "The most serious gaps. A dot is the estimate, and its line the 95% interval: the "
            "range that the true figure likely lies in. The dashed line is no gap."
        )
        if view.results.limits:
            caption += " Shading is the limit: it is met only if the whole line lies inside."
        return self._dots("summary", summary.chart_metrics, entries, caption, plain=True)

    def gaps(self, outcome: str) -> Chart | None:
        view = self._view
        arms = view.baselines(outcome)
        metrics = view.has(arms, ["eod", "di"])
        entries: list[Entry] = []
        groups = view.compared()
        if len(groups) * len(arms) + len(view.attributes if len(arms) == 1 else groups) > MAX_ROWS:
            groups = view.by_widest_gap(arms, groups)
        heading = ""
        for group in groups:
            subject = group.name if len(arms) > 1 else f"{group.attribute},"
            if heading != (heading := f"{subject} against {group.reference}"):
                entries.append((heading, None, [], False))
            for arm in arms:
                own = [view.get(arm, metric, group) for metric in metrics]
                entries.append((arm.label if len(arms) > 1 else group.name, group, own, False))
        caption = self.widest([own[0] for _, _, own, _ in entries if own])
        return self._dots(
            "gaps", metrics, entries, caption + "Dashes mark parity; shading, any limit."
        )

    def mitigation(self, outcome: str, group: Group) -> Chart | None:
        view = self._view
        entries: list[Entry] = []
        changes: dict[str, list[str | None]] = {"eod": [], "di": []}
        for arm in view.mitigated(outcome, group.attribute):
            own = [*(view.get(arm, m, group) for m in changes), view.get(arm, "balanced_accuracy")]
            if arm.mitigation == NO_MITIGATION:
                entries += [(arm.label, None, [], False), ("no mitigation", group, own, True)]
                continue
            entries.append((arm.mitigation, group, own, False))
            for metric, effects in changes.items():
                change = view.get(arm, f"{metric}_change", group)
                effects.append(change.effect if change else None)
        tallies = (
            f"the gap in {metric.upper()} clearly shrank in {effects.count('shrank')}, overshot "
            f"in {effects.count('overshot')} and grew in {effects.count('grew')}"
            for metric, effects in changes.items()
        )
        caption = (
            f"{shorten(group.name, 60)} against {shorten(group.reference, 60)}, before (hollow) "
            f"and after each mitigation. Of {len(changes['di'])} tried, {'; '.join(tallies)}."
        )
        return self._dots("mitigation", [*changes, "balanced_accuracy"], entries, caption)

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
            f"What closing the gap for {shorten(group.name, 60)} costs: AUROC runs from "
            f"{min(aurocs):.3f} to {max(aurocs):.3f}. "
            "Best is near the dashed line and far to the right. Color is the model; shape, the "
            "mitigation."
        )
        return self.keep(
            "tradeoff", plot_grid(plots, legend[:24]), caption, f"Scatter plots. {caption}"
        )

    def flag_rates(self, outcome: str, cohort: str) -> Chart | None:
        """Each group's share flagged in an external cohort, before and after mitigation."""
        view = self._view
        featured = view.featured(outcome)
        trained = [arm for arm in featured if view.arm(arm.arm).trained][:1] or featured[:1]
        entries: list[Entry] = []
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
