"""An evaluation in plain words, for the report and the terminal."""

import numpy as np

from strkernels.evaluation.results import Evaluation

SIGNIFICANCE = 0.05


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def findings(evaluation: Evaluation) -> list[str]:
    """The best method, whether its lead is more than chance, and how hard the test was."""
    best, count = evaluation.best, len(evaluation.best.rankings)
    low, high = best.intervals["roc"]
    lines = [
        f"{best.name} {'ranks best, with' if len(evaluation.methods) > 1 else 'has'} "
        f"a {f'mean ROC over {count} families' if count > 1 else 'ROC'} of {best.metrics['roc']:.3f} "
        f"(95% interval {low:.3f} to {high:.3f}), where 0.5 is chance and 1 is perfect."
    ]
    if best.predictions is not None:
        tested = len(best.predictions.places)
        lines.append(f"Its top class is right for {best.metrics['accuracy']:.1%} of {tested:,} held-out sequences.")
    rivals = (test for test in evaluation.comparisons if test.metric == "roc" and test.first == best.name)
    if test := next(rivals, None):
        verdict = "is unlikely to be chance" if test.p_adjusted < SIGNIFICANCE else "could be chance"
        p = p_value(test.p_adjusted) if test.p_adjusted < 0.001 else f"= {p_value(test.p_adjusted)}"
        lead = f"{test.difference:.3f}" if test.difference >= 0.001 else "under 0.001"
        lines.append(f"Its lead of {lead} over the next, {test.second}, {verdict} (p {p}).")
    if evaluation.likeness is not None:
        median, most = np.quantile(evaluation.likeness.closest, [0.5, 1])
        lines.append(
            f"A test sequence's likeness to its closest training sequence, from 0 to 1, has a median of {median:.2f} "
            f"and is at most {most:.2f}. Expect these figures of new sequences that are about as alike."
        )
    return lines
