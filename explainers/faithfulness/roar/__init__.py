"""Remove and retrain (Hooker et al. 2019)."""
