"""The filter paper's deep recipe beside a plain PyTorch loop: `python benchmarks/deep.py`.

It needs `pip install torch`. Both train on 1,224 rows of the simulated filter study, on one core. Ours runs
all 100 epochs, compiling included. PyTorch's time is scaled up from fewer, unless --whole is given.
"""

import os
import sys
import time

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import jax  # noqa: F401  (importing is timed for neither)
import numpy as np
import torch

from inoculum.examples import filter as example
from inoculum.models import DeepRegressor

EPOCHS = 100


def pytorch(x: np.ndarray, y: np.ndarray, epochs: int) -> torch.nn.Module:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # as JAX does; without it PyTorch slows down as units fall silent
    torch.manual_seed(0)
    layers = []
    for inputs in (x.shape[1], 256, 256, 256):
        layers += [torch.nn.Linear(inputs, 256), torch.nn.ReLU(), torch.nn.Dropout(0.05)]
        torch.nn.init.trunc_normal_(layers[-3].weight, std=0.1, a=-0.2, b=0.2)
        torch.nn.init.zeros_(layers[-3].bias)
    network = torch.nn.Sequential(*layers, torch.nn.Linear(256, 1))
    optimiser = torch.optim.RMSprop(network.parameters(), 1e-4, 0.99, 1e-7, momentum=0.05, centered=True)
    inputs, target = torch.tensor(x, dtype=torch.float32), torch.tensor(y[:, None], dtype=torch.float32)
    for _ in range(epochs):
        for rows in torch.randperm(len(y)).split(4):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(network(inputs[rows]), target[rows]).backward()
            optimiser.step()
    return network.eval()


def main() -> None:
    table = example.simulate().sample(frac=1, random_state=0)
    x, y = table[example.ROLES["inputs"]].to_numpy(float), table["CV_reduction"].to_numpy()
    x, y = (x - x.min(0)) / np.ptp(x, axis=0), (y - y.min()) / np.ptp(y)
    x += np.random.default_rng(0).normal(0, 1e-9, x.shape)  # or ours would merge rows with equal inputs
    (x, x_test), (y, y_test) = np.split(x, [1224]), np.split(y, [1224])

    start = time.process_time()
    fitted = DeepRegressor(recipe="paper").fit(x, y)
    ours = time.process_time() - start

    epochs = EPOCHS if "--whole" in sys.argv else 15
    pytorch(x[:8], y[:8], 1)  # its first step loads much of the library
    start = time.process_time()
    network = pytorch(x, y, epochs)
    theirs = (time.process_time() - start) * EPOCHS / epochs

    predicted = network(torch.tensor(x_test, dtype=torch.float32)).detach().numpy()[:, 0]
    r2 = 1 - np.mean((y_test - predicted) ** 2) / y_test.var()
    print(
        f"Inoculum {ours:.1f} s, PyTorch {theirs:.1f} s: {theirs / ours:.1f} times as fast (target: at "
        "least 4)"
    )
    print(
        f"R² on 306 other rows: Inoculum {fitted.score(x_test, y_test):.2f}, PyTorch {r2:.2f} ({epochs} "
        "epochs)"
    )


if __name__ == "__main__":
    main()
