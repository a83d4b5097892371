"""`strkernels roc`."""

from typing import Any

from strkernels.cli.comparing import show
from strkernels.cli.options import Input, Output
from strkernels.cli.repeating import command_line


def roc(
    scores: Input,
    /,
    *,
    output: Output,
    label_column: str | None = None,
    score_column: tuple[str, ...] = (),
    positive: str | None = None,
    lower_is_better: bool = False,
    lower_column: tuple[str, ...] = (),
    seed: int = 0,
) -> None:
    """Analyse any table of labels and scores, and draw the ROC curves or write a report.

    Parameters
    ----------
    scores
        A CSV, TSV or xlsx table; - is standard input. Columns headed method, family and id are used if present.
    output
        A .png, .svg or .pdf file for the curves alone; or else the folder for the report, figures and tables.
    label_column
        The column of true labels, by heading or by number from 1.
    score_column
        A column of scores; repeat it to compare several. Left out: the one headed score, or else all numeric ones.
    positive
        The label of positives, unless labels are 1 and 0, true and false, or the like.
    lower_is_better
        Low scores mean positive. This is implied for a column with evalue or pvalue in its heading.
    lower_column
        The same, for this column alone. May be repeated.
    seed
        The seed of the bootstrap.
    """
    from strkernels.evaluation.score_analysis import analyse_scores
    from strkernels.files.output import PLOT_SUFFIXES, refuse_overwriting
    from strkernels.report.folder import check_folder
    from strkernels.report.roc_plot import plot_roc

    is_plot = output.suffix.lower() in PLOT_SUFFIXES
    (refuse_overwriting if is_plot else check_folder)(output, [scores])
    options: dict[str, Any] = {"label_column": label_column, "positive": positive, "seed": seed}
    lower = lower_is_better or lower_column
    evaluation = analyse_scores(scores, score_columns=score_column, lower_is_better=lower, **options)
    if is_plot:
        plot_roc(evaluation, path=output)
    else:
        options |= {"score_column": score_column, "lower_is_better": lower_is_better, "lower_column": lower_column}
        evaluation.write(output, command=command_line("roc", [scores], output=output, **options))
    show(evaluation, output)
