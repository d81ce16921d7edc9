"""What the Models page asks of the board."""

from collections.abc import Iterator
from dataclasses import dataclass

from explainers.engine.run import Run
from whyscope.checking.accuracy import Accuracy, accuracy
from whyscope.checking.method_fit import MethodFit, method_fits
from whyscope.inputs.datasets import DataSet
from whyscope.jobs.pictures import open_picture
from whyscope.model import Model
from whyscope.results import digest_of


@dataclass(frozen=True, eq=False)
class AccuracyOrder:
    owner: str
    model: Model
    data: DataSet
    is_urgent = True

    @property
    def key(self) -> tuple[str, str]:
        return self.owner, digest_of(
            ["accuracy", self.model.network.digest, self.model.device, self.data.digest]
        )

    def work(self, run: Run) -> Iterator[Accuracy]:
        yield accuracy(self.model, self.data, run)


@dataclass(frozen=True, eq=False)
class MethodsOrder:
    owner: str
    model: Model
    picture: str
    is_urgent = False

    @property
    def key(self) -> tuple[str, str]:
        return self.owner, digest_of(["methods", self.model.network.digest, self.model.device, self.picture])

    def work(self, run: Run) -> Iterator[list[MethodFit]]:
        yield method_fits(self.model, open_picture(self.picture), run)
