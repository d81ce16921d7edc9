"""Labelled sets of pictures: folders, zips, tables and samples."""

from whyscope.inputs.datasets.data_set import DataSet, Skipped
from whyscope.inputs.datasets.opening import open_data
from whyscope.inputs.datasets.sample_sets import SAMPLE_SETS, SampleSet

__all__ = ["SAMPLE_SETS", "DataSet", "SampleSet", "Skipped", "open_data"]
