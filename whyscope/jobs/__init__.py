"""Work that outlives a page's script: loading models and computing explanations."""
