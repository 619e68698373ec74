"""The learning curve: the learner's win share against fixed agents, and its gap to a judge, as the run goes on."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from twod_env.game import Agent, Stream, root_key
from twod_env.notes import note_if_it_fails

from ..analysis.judges import judge_made_for
from ..loading.spec import Spec
from ..matches.evaluate import evaluate
from ..output import meanings
from ..output.csv_files import write_csv
from ..output.curves import draw_curves
from ..output.progress import ProgressBar
from ..output.signals import Interrupted, Signals
from ..storage.records import Progress
from ..storage.run_folder import CURVE_FILE, CURVE_PICTURE, GAP_COLUMNS, SHARE_COLUMNS
from ..studies.shortcuts import grade
from .process_state import isolated_randomness
from .run import Run

_COLUMNS = ("steps", "seconds", "opponent", *SHARE_COLUMNS, *GAP_COLUMNS, "sampled")
_FEWEST_GRADED_GAMES = 2

Row = dict[str, Any]  # A row of curve.csv, by its columns. A point of the curve has one row for each opponent.


class Curve:
    """Measures the points of a run's curve, prints them, and writes curve.csv and curve.png.

    Once the run has learned anything, a failure here gives a note and does not end the run.

    Args:
        run: The run to measure.
        progress: The learner's progress. The rows are kept in it, so that each checkpoint has them.
        present_agent: Gives an agent with the learner's present weights.
        bar: Prints each point.
        signals: A signal cuts a measurement short.
    """

    def __init__(
        self, run: Run, progress: Progress, present_agent: Callable[[], Agent], bar: ProgressBar, signals: Signals
    ) -> None:
        self._run = run
        self._progress = progress
        self._present_agent = present_agent
        self._bar = bar
        self._signals = signals
        # The curve's dice are neither those of training nor those of any plain `--seed`.
        self._seed = root_key(run.settings.seed, Stream.CURVE)
        self._judge = judge_made_for(run.rules) if run.agents.curve_opponents else None
        self._last_measured_step = progress.curve[-1]["steps"] if progress.curve else None
        self._opponent_names = _names_as_typed(run.agents.curve_opponents, progress.curve)
        self._has_explained = False

    def add_point(self) -> dict[str, float]:
        """Measure the learner, and give the point's numbers.

        They are `win_share/OPPONENT` for each opponent, and `gap`, `gap_low` and `gap_high` if there is a judge. There
        are no numbers if this step has a point already, or if a signal cuts the measurement short.
        """
        progress = self._progress
        if self._last_measured_step == progress.steps:
            return {}
        rows = self._try_to_measure(self._present_agent())
        if self._signals.caught and not rows:
            return {}
        self._last_measured_step = progress.steps
        progress.curve += rows
        self._write_table()

        point = {}
        line = f"{progress.steps:>13,} steps {progress.seconds:5.0f} s"
        for row in rows:
            point[f"win_share/{row['opponent']}"] = row["win_share"]
            margin = max(row["win_share"] - row["ci_low"], row["ci_high"] - row["win_share"])
            line += f"  {row['win_share']:.3f} against {row['opponent']} (± {margin:.3f})"
        if rows and self._judge is not None:
            point |= {column: rows[0][column] for column in GAP_COLUMNS}
            line += f"  gap {point['gap']:.4f} ({point['gap_low']:.4f} to {point['gap_high']:.4f})"
        if rows and not self._has_explained:
            self._explain_figures()
        self._bar.say(line)
        return point

    def _explain_figures(self) -> None:
        """Say once, above the first line of figures, what they are and which way is better."""
        par = 1 / self._run.rules.num_players
        self._bar.say(
            f"Each line has the agent's win share against fixed opponents. More is better; {par:.3g} is even."
        )
        if self._judge is not None:
            self._bar.say(meanings.GAP)
        self._bar.say("Brackets give 95% intervals.")
        self._has_explained = True

    def _try_to_measure(self, agent: Agent) -> list[Row]:
        """Give the rows of a point, or none if a signal or a failure ends the measurement."""
        rows = []
        # At step 0 nothing is lost by stopping, so an opponent that fails is an error there.
        on_failure = note_if_it_fails("a point of the curve") if self._progress.steps else contextlib.nullcontext()
        with (
            contextlib.suppress(Interrupted),
            on_failure,
            isolated_randomness(self._seed),
            self._signals.interrupting(),
        ):
            rows = self._measure(agent)
        return rows

    def _measure(self, agent: Agent) -> list[Row]:
        run = self._run
        gap_figures = self._grade(agent)
        rows = []
        for spec, name in zip(run.agents.curve_opponents, self._opponent_names, strict=True):
            result = evaluate(
                agent,
                run.load_agent(spec),
                run.rules,
                games=run.settings.curve_games,
                seed=self._seed,
                sample=run.settings.policies_sample,
                progress=False,
            )
            share_figures = dict(zip(SHARE_COLUMNS, (result.win_share, *result.ci95), strict=True))
            row: Row = {"steps": self._progress.steps, "seconds": round(self._progress.seconds, 2)}
            row["opponent"] = name
            for column, figure in (share_figures | gap_figures).items():
                row[column] = round(figure, 5)
            row["sampled"] = result.sampled
            rows.append(row)
        return rows

    def _grade(self, agent: Agent) -> dict[str, float]:
        """Give the agent's gap and its interval, by their columns. There are none if the rules have no judge."""
        if self._judge is None:
            return {}
        settings = self._run.settings
        steps_between_points = min(settings.curve_every, settings.most_steps)
        affordable_games = max(steps_between_points // settings.steps_per_graded_game, _FEWEST_GRADED_GAMES)
        graded = grade(
            agent,
            self._judge,
            self._run.rules,
            games=min(settings.curve_games, affordable_games),
            seed=self._seed,
            sample=settings.policies_sample,
            progress=False,
        )
        return dict(zip(GAP_COLUMNS, (graded.gap, *graded.ci95), strict=True))

    def write_files(self) -> None:
        """Write curve.csv, and curve.png if there is anything to draw."""
        self._write_table()
        rows = self._progress.curve
        if not rows:
            return
        title = f"{self._run.rules}; bands: 95% intervals"
        if rows[-1].get("sampled"):
            title += "; policies sample"
        with note_if_it_fails(CURVE_PICTURE):
            draw_curves(self._run.folder / CURVE_PICTURE, {"learner": rows}, title, also_pdf=False)

    def _write_table(self) -> None:
        with note_if_it_fails(CURVE_FILE):
            write_csv(self._run.folder / CURVE_FILE, _COLUMNS, self._progress.curve)


def _names_as_typed(opponents: Sequence[Spec], rows: Sequence[Row]) -> list[str]:
    """Give the opponents' names. A curve that has begun keeps its names, so that each of its lines goes on."""
    names_in_last_point = [row["opponent"] for row in rows if row["steps"] == rows[-1]["steps"]]
    if len(names_in_last_point) == len(opponents):
        return names_in_last_point
    return [spec.name for spec in opponents]
