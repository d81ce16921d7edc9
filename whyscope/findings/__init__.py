"""Outcomes in words, charts and tables. The pages and the reports show the same findings."""

from whyscope.evaluation.outcomes import Audit, Leaderboard, Outcome, Survey
from whyscope.findings import audit, leaderboard, roar, survey
from whyscope.findings.finding import Finding
from whyscope.findings.setting import skipped_files


def findings_of(outcome: Outcome) -> list[Finding]:
    if isinstance(outcome, Survey):
        found = survey.findings(outcome)
    elif isinstance(outcome, Leaderboard):
        found = leaderboard.findings(outcome)
    elif isinstance(outcome, Audit):
        found = audit.findings(outcome)
    else:
        found = roar.findings(outcome)
    return found + skipped_files(outcome.setting)
