"""Whether a map is better than a random one: metrics, verdicts, audits and ROAR."""
