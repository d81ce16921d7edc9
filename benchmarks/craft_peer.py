"""`python -m benchmarks.craft_peer MODEL INPUTS.npy`: craft-xai's fit and its Sobol indices."""

import json
import sys
import time

import numpy as np
import timm
import torch
from craft.craft_torch import Craft


def main(name: str, path: str) -> None:
    net, inputs = timm.create_model(f"hf-hub:{name}", pretrained=True).eval(), torch.from_numpy(np.load(path))
    torch.set_grad_enabled(False)

    def timed(size: int) -> float:
        started = time.perf_counter()
        for batch in inputs[:64].split(size):
            net.forward_features(batch)
        return time.perf_counter() - started

    size = min((8, 8, 16, 64), key=timed)  # the first also warms it up
    craft = Craft(net.forward_features, net.forward_head, 10, size, patch_size=64, device="cpu")
    started = time.perf_counter()
    _, codes, atoms = craft.fit(inputs)
    craft.estimate_importance(inputs, class_id=0, nb_design=32)
    taken, left_over = time.perf_counter() - started, float(craft.reducer.reconstruction_err_)
    # At NMF's optimum what is left over is at right angles to what is rebuilt, so their squares add up.
    print(
        json.dumps(
            {"seconds": taken, "error": left_over / float(np.hypot(left_over, np.linalg.norm(codes @ atoms)))}
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
