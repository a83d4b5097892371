"""What every model on sequences shares: a kernel, its training set, and the coefficients of its machines."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from strkernels.classifier.screening import screen
from strkernels.classifier.training_set import TrainingSet
from strkernels.files.text import Source
from strkernels.kernels.kmers.base import KmerKernel
from strkernels.sequences.alphabets import Alphabet
from svm_core.items import take
from svm_core.kernels.base import Kernel
from svm_core.kernels.landmarks import Landmarks
from svm_core.memory import Memory
from svm_core.solver.machines import Machines


class SequenceMachine(BaseEstimator):
    """Every model has these once fitted.

    Attributes
    ----------
    kernel_ : Kernel
    alphabet_ : str
    margin_, duality_gap_, violation_ : ndarray of shape (machines,)
        As in `svm_core.SVC`.
    """

    kernel: Any
    memory: Memory
    n_jobs: int | None

    def save(self, path: Source) -> None:
        """Write the model to one file, atomically."""
        from strkernels.classifier.saving import save

        check_is_fitted(self)
        save(self, path)

    def screen(self, items: list[Any]) -> tuple[list[str], list[str]]:
        """Each sequence as the kernel sees it, and why it is unscorable, or an empty note if it is not."""
        check_is_fitted(self)
        return screen(self.kernel_, self.letters, items)

    @property
    def visits_training(self) -> bool:
        """Whether scoring compares a query with every training sequence."""
        return not (self.landmarks_ or all(isinstance(term, KmerKernel) for _, term in self.kernel_.terms()))

    @property
    def letters(self) -> Alphabet:
        return Alphabet.named(self.alphabet_)

    @property
    def training_sequences(self) -> list[str]:
        return self.training_.items(self.kernel_)

    @property
    def is_support(self) -> np.ndarray:
        """Whether any machine uses each of `training_sequences`."""
        return np.diff(self.coefficients_.indptr) > 0

    def _keep(
        self, kernel: Kernel, training: TrainingSet, machines: Machines, alphabet: Alphabet, notes: list[str]
    ) -> None:
        coefficients, self.landmarks_ = machines.coefficients.tocsr(), None
        if isinstance(kernel, Landmarks):
            # The same function, under the exact kernel, has the landmarks for its support vectors.
            weights = csr_array(kernel.on_landmarks(training.items(kernel), coefficients))
            coefficients = csr_array(eye_array(len(training.ids), format="csc")[:, kernel.places_] @ weights)
            kernel, self.landmarks_ = kernel.kernel, len(kernel.places_)
        if training.added:
            kept = np.union1d(np.arange(training.given), np.flatnonzero(np.diff(coefficients.indptr)))
            training, coefficients = training.only(kept), coefficients[kept]
        self.kernel_, self.training_, self.coefficients_ = kernel, training, coefficients
        self.intercept_, self.violation_ = machines.bias, machines.violation
        self.margin_, self.duality_gap_ = machines.margin, machines.gap
        self.alphabet_, self.unscorable_ = alphabet.name, [place for place, note in enumerate(notes) if note]
        self._expansion: Any = None

    def _machine_scores(self, strings: list[str]) -> np.ndarray:
        """A column for each machine, from the support vectors alone or from their summed weights."""
        if getattr(self, "_expansion", None) is None:
            support = np.flatnonzero(self.is_support)
            self._expansion = self.kernel_.expansion(
                take(self.training_sequences, support), self.coefficients_[support]
            )
        return self._expansion(strings, n_jobs=self.n_jobs) + self.intercept_
