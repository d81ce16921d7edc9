"""Work that outlives a page's script: on threads for one picture, and in worker processes for a data set."""
