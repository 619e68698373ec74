"""Our trained policies and fresh networks, as JAX functions."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from twod_env import InputError, Rules
from twod_env.checks import one_of, whole_number
from twod_env.core import MAX_PLAYERS, MIN_PLAYERS, observation_size
from twod_env.extras import need_extra
from twod_env.game import checked_rules

from ..networks.architectures import NETWORKS, Array
from ..players.policy import PortablePolicy
from ..storage.layers import Layers, tensors_of
from .load import load

_OUTPUT_SCALE = 0.05  # of the first weights of an output layer, so that a new policy is close to uniform


def jax_policy(agent: object) -> Callable[[Array], tuple[Array, Array | None]]:
    """A trained policy as a function for `jit`, from one observation or a batch to `(logits, values)`.

    The logits are unmasked. The values are of each seat from the observer on, and by default their softmax is the
    shares of the win. They are None unless the policy has a critic for all seats.

    Args:
        agent: A shipped policy, a run or a file. Raises `InputError` for a bot, a search or your own torch network.
    """
    jax = need_extra("jax", "jax")
    loaded = load(agent)
    policy = loaded.model
    if not isinstance(policy, PortablePolicy):
        raise InputError(f"{loaded.name} is no policy with an mlp or seats network, such as ppo-2p or champion-many")
    activation_name = policy.activation.lower().replace("leaky", "leaky_")  # JAX calls LeakyReLU `leaky_relu`.
    network = NETWORKS[policy.network].of(policy.layers, getattr(jax.nn, activation_name), jax.numpy)
    readable_sizes = _observation_sizes_of(policy)

    def logits_and_values(observations: Array) -> tuple[Array, Array | None]:
        *batch_shape, size = observations.shape
        if size not in readable_sizes:
            sizes = " or ".join(str(readable_size) for readable_size in readable_sizes)
            raise InputError(f"{loaded.name} reads observations of {sizes} features, not {size}")
        rows = observations.reshape(-1, size)
        outputs = network.forward(rows)[:2] if policy.critic else (network.logits(rows), None)
        return jax.tree.map(lambda output: output.reshape(*batch_shape, output.shape[1]), outputs)

    return jax.jit(logits_and_values)


def _observation_sizes_of(policy: PortablePolicy) -> list[int]:
    """The numbers of features that the policy can read."""
    if policy.plays_any_size:
        return [observation_size(players) for players in range(MIN_PLAYERS, MAX_PLAYERS + 1)]
    return [observation_size(policy.rules.num_players)]


def jax_network(
    network: str, rules: Rules | None = None, hidden: Sequence[int] = (128, 96, 64), seed: int = 0
) -> tuple[dict[str, Array], Callable[[Mapping[str, Array], Array], tuple[Array, Array, Array]]]:
    """A network of our PPO, with ReLU, for you to train. It gives `weights` and `forward`.

    The weights are a dict that `save_policy` takes. `forward(weights, observations)` maps a batch to the
    `(logits, values, luck)` that `train` describes.

    Args:
        network: "mlp" or "seats".
        rules: By default `Rules()`.
        hidden: The widths of the hidden layers.
        seed: Of the first weights.
    """
    jax = need_extra("jax", "jax")
    architecture = NETWORKS[one_of("network", network, NETWORKS)]
    shapes_by_stack = architecture.shapes(_checked_widths(hidden), checked_rules(rules))
    random = np.random.default_rng(whole_number("the seed", seed, 0))

    first_weights: dict[str, Array] = {}
    for stack, shapes in shapes_by_stack.items():
        layers = _random_layers(shapes, random, ends_in_output=stack in architecture.outputs)
        first_weights |= tensors_of(stack, layers)

    def forward(weights: Mapping[str, Array], observations: Array) -> tuple[Array, Array, Array]:
        layers_by_stack = {stack: _stack_in(weights, stack, len(shapes)) for stack, shapes in shapes_by_stack.items()}
        bound_network = architecture.of(layers_by_stack, jax.nn.relu, jax.numpy)
        return bound_network.forward(jax.numpy.asarray(observations))

    return jax.device_put(first_weights), forward


def _checked_widths(hidden: Sequence[int]) -> list[int]:
    """The hidden widths as a list. A single number is one layer."""
    widths = np.atleast_1d(hidden).tolist()
    if not widths:
        widths = [None]  # No width at all is refused like a bad one.
    return [whole_number("a hidden width", width, 1) for width in widths]


def _random_layers(shapes: Sequence[tuple[int, int]], random: np.random.Generator, ends_in_output: bool) -> Layers:
    """New layers with these shapes of inputs x outputs: LeCun normal weights, and biases of 0."""
    weights = []
    for inputs, outputs in shapes:
        weights.append(random.standard_normal((inputs, outputs), np.float32) / inputs**0.5)
    if ends_in_output:
        weights[-1] *= _OUTPUT_SCALE
    return [(weight, np.zeros_like(weight[0])) for weight in weights]


def _stack_in(weights: Mapping[str, Array], stack: str, layer_count: int) -> list[tuple[Array, Array]]:
    """The weight and the bias of each layer of one stack. They stay JAX arrays, so that gradients reach them."""
    names = [f"{stack}.{index}" for index in range(layer_count)]
    return [(weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in names]
