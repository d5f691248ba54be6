"""`uwgpu.tune`: finds each problem's best configuration in one plain function call."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uwgpu_api_types import Run

from ..catalog.selection import Target
from ..options import Options
from ..results import Results

if TYPE_CHECKING:
    from .tuner import Progress


def tune(
    *targets: Target,
    params: Mapping[str, object] | None = None,
    axes: Sequence[str] | None = None,
    sweep: bool = False,
    trials: int | None = None,
    budget: float | str | None = None,
    check_budget: float | str | None = None,
    study: str | Path | None = None,
    include: Iterable[Run | str | Path] = (),
    labels: Mapping[str, object] | None = None,
    on_progress: Callable[["Progress"], object] | None = None,
    browser: str | None = None,
    headed: bool = False,
    dawn: bool = False,
    isolated: bool = False,
    timeout: float | None = None,
    **options: Any,
) -> Results:
    """Searches the axes that a benchmark declares in `tune`, or else `axes`, for each problem.

    `trials` limits each problem's search, and `budget` the time of all, in seconds or as `"5min"`.
    `check_budget` is the time for comparing the whole outputs of a problem's finalists. `study` is
    a file or a PostgreSQL URL that keeps the trials. The finalists of the runs in `include` are
    tried first. Other keywords are those of `run`; with `isolated`, a crash costs only one trial.

    The run's `tuning` has each problem's winner and trials, and its results are the finalists'.
    """
    # A page imports this module too, and has no hosts. A plain run needs none of the rest.
    from ..ceilings import Ceilings
    from ..hosts.context import context_of
    from ..hosts.definitions import Definitions
    from ..hosts.places import Place, open_host
    from .effort import Effort
    from .problems import select_problems
    from .study import open_study
    from .tuner import Progress, Tuner

    place, settings = Place(browser, headed, dawn, isolated, timeout), Options.of(**options)
    place.check(settings)
    effort, context = Effort.of(trials, budget, check_budget), context_of(targets, labels)
    include = [include] if isinstance(include, Run | str | Path) else include
    earlier = [run if isinstance(run, Run) else Results.load(run) for run in include]
    definitions = Definitions() if place.is_in_process else Definitions.of(targets)
    problems = select_problems(targets, params, axes=axes, sweep=sweep, quick=settings.quick)
    tuner = Tuner(problems, effort, earlier, context)
    definitions = definitions.narrowed_to(problem.benchmark for problem in problems)
    try:
        with closing(open_study(study)) as kept, closing(open_host(place, definitions)) as host:
            with closing(tuner.tune(host, settings, kept)) as events:
                for event in events:
                    if on_progress and isinstance(event, Progress):
                        on_progress(event)
            tuned = tuner.run()
            Ceilings(settings).complete(tuned, host)
    except KeyboardInterrupt as interrupt:
        if tuner.tunings:
            vars(interrupt)["results"] = tuner.run()
            interrupt.add_note("The trials so far are in this exception's `results`.")
        raise
    return tuned
