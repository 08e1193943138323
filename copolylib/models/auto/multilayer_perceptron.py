"""Dense layers in NumPy, because importing TensorFlow takes longer than a prediction."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

# One weight matrix per layer, whose last row is the bias.
type Layers = list[np.ndarray]
# Maps the gradient of the outputs to the gradients of the layers and of the inputs.
type BackwardPass = Callable[[np.ndarray], tuple[Layers, np.ndarray]]


def initialize_layers(
    sizes: list[int], rng: np.random.Generator, output_scale: float = 1
) -> Layers:
    """Return LeCun-normal layers with zero biases. `sizes` starts with the number of inputs."""
    layers = []
    for input_count, output_count in pairwise(sizes):
        weights = rng.normal(0, input_count**-0.5, (input_count, output_count))
        layers.append(np.vstack([weights, np.zeros(output_count)]))
    layers[-1] *= output_scale
    return [layer.astype(np.float32) for layer in layers]


def apply_layers(
    layers: Layers, values: np.ndarray, *, needs_input_gradient: bool = True
) -> tuple[np.ndarray, BackwardPass]:
    """Return the outputs of a SiLU network for the inputs `values`, and its backward pass."""
    inputs, sigmoids = [], []
    for depth, layer in enumerate(layers, start=1):
        inputs.append(values)
        values = values @ layer[:-1]
        values += layer[-1]
        if depth < len(layers):
            sigmoids.append(np.tanh(values * 0.5) * 0.5 + 0.5)
            values *= sigmoids[-1]

    def backpropagate_gradient(gradient: np.ndarray) -> tuple[Layers, np.ndarray]:
        weight_gradients = []
        for depth in reversed(range(len(layers))):
            if depth < len(sigmoids):
                gradient *= sigmoids[depth] + inputs[depth + 1] * (1 - sigmoids[depth])
            bias_gradient = np.ones(len(gradient), gradient.dtype) @ gradient
            weight_gradients.append(np.vstack([inputs[depth].T @ gradient, bias_gradient]))
            if depth > 0 or needs_input_gradient:
                gradient = gradient @ layers[depth][:-1].T
        return weight_gradients[::-1], gradient

    return values, backpropagate_gradient
