"""Judging explanations: of one picture, of a data set, and by retraining."""
