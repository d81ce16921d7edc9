"""`python -m tests.loading.architecture_index` writes the index for the installed timm and torchvision."""

import json
from importlib.resources import files

from whyscope.loading import suggestions
from whyscope.loading.architectures import Architecture, names_in

if __name__ == "__main__":
    every = [Architecture(library, name) for library in ("torchvision", "timm") for name in names_in(library)]
    index = json.dumps(suggestions.index_of(every), indent=0)
    files("whyscope.loading").joinpath(suggestions.INDEX).write_text(index + "\n")
