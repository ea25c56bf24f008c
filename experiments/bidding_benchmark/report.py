"""Writing a bidding benchmark's files: the HTML report, the deals as CSV, the JSON result and the TensorBoard log."""

import json
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.errors import EuchreError
from euchre_env.experiments.bidding_benchmark import text_tables as wording
from euchre_env.experiments.bidding_benchmark.results import Benchmark
from euchre_env.experiments.report.csv import csv_lines
from euchre_env.util.files import write_together, writing

FILES = PAGE, DEALS, RESULT, LOG = "report.html", "deals.csv", "result.json", "tensorboard/events.out.tfevents.bidding"


def write_report(benchmark: Benchmark, folder: Path) -> None:
    """Write all of `FILES` into the folder."""
    write_together(
        {
            folder / PAGE: page(benchmark).encode(),
            folder / DEALS: map(str.encode, csv_lines(benchmark.deals())),
            folder / RESULT: json.dumps(benchmark.to_dict(), indent=2).encode(),
            folder / LOG: _event_file(benchmark, folder / LOG),
        }
    )


def page(benchmark: Benchmark) -> str:
    """Return the benchmark as a self-contained HTML page."""
    from euchre_env.experiments.bidding_benchmark import plots
    from euchre_env.experiments.report import html as pages  # matplotlib is slow to import

    with warnings.catch_warnings():
        # The plots' font may lack a character of a policy's name. That is harmless, since the tables show the name.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return pages.render("bidding.html", benchmark=benchmark, wording=wording, plots=plots)


def _event_file(benchmark: Benchmark, destination: Path) -> bytes:
    """Return the bytes of the TensorBoard log, so that it can be written together with the other files."""
    with writing(destination), TemporaryDirectory() as folder:
        try:
            with Board(folder) as board:
                _log(benchmark, board)
        except EuchreError as error:
            raise EuchreError(
                f"could not write {destination}, which is first built in a temporary folder: {error}"
            ) from None
        (file,) = Path(folder).iterdir()
        return file.read_bytes()


def _log(benchmark: Benchmark, board: Board) -> None:
    for policy in benchmark.policies:
        figures = {
            "points_per_hand": policy.points,
            "checked_points_per_hand": policy.checked,
            "win_probability": policy.wins,
            "points_lost": policy.losses.total if policy.losses else None,
        }
        for figure, estimate in figures.items():
            if estimate:
                board.estimate(f"bidding_{figure}/{policy.name}", estimate)
        for row in policy.rates.rows():
            rates = {key: row[key] for key in ("call", "loner", "march", "euchre") if row[key] is not None}
            board.scalars(rates, group=f"bidding_rates/{policy.name}/round_{row['round']}_{row['seat']}")
    board.record("bidding", benchmark.to_dict)
