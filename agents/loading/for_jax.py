"""Our trained policies and fresh networks, as JAX functions."""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from twod_env import InputError, Rules
from twod_env.checks import one_of, whole_number
from twod_env.core import MAX_PLAYERS, MIN_PLAYERS, observation_size
from twod_env.extras import need_extra
from twod_env.game import checked_rules

from ..networks.architectures import NETWORKS, Array
from ..players.policy import PortablePolicy
from ..players.policy_agent import describe_history
from ..storage.layers import Layers, tensors_of
from .load import load

Forward = Callable[[Mapping[str, Array], Array], tuple[Array, Array, Array]]
Shape = tuple[int, int]  # of a layer's weight: inputs x outputs
Sampler = Callable[[Shape], Array]

_ALL_OBSERVATION_SIZES = [observation_size(players) for players in range(MIN_PLAYERS, MAX_PLAYERS + 1)]
_OUTPUT_SCALE = 0.05  # of the first weights of an output layer, so that a new policy is close to uniform


def jax_policy(agent: object) -> Callable[[Array], tuple[Array, Array | None]]:
    """A trained policy as a function for `jit`, from observations with any leading axes to `(logits, values)`.

    The logits are unmasked. The values are of each seat from the observer on, and None unless the policy has a critic
    for all seats. Their softmax is the shares of the win only if the loaded agent has `values`, as a default run of PPO
    does. Other critics give discounted rewards or points.

    Args:
        agent: A shipped policy, a run or a file. Raises `InputError` for a bot, a search, your own torch network
            or a policy with a history.
    """
    jax = need_extra("jax", "jax")
    loaded = load(agent)
    history = describe_history(loaded)
    if history is not None:
        raise InputError(f"{loaded.name} cannot play in JAX: {history}, which JAX's observations do not show")
    policy = loaded.model
    if not isinstance(policy, PortablePolicy):
        raise InputError(f"{loaded.name} is no policy with an mlp or seats network, such as ppo-2p or champion-many")
    activation_name = policy.activation.lower().replace("leaky", "leaky_")  # JAX calls LeakyReLU `leaky_relu`.
    network = NETWORKS[policy.network].of(policy.layers, getattr(jax.nn, activation_name), jax.numpy)
    readable_sizes = _observation_sizes_of(policy)

    def forward_on_rows(rows: Array) -> tuple[Array, Array | None]:
        if not policy.critic:
            return network.logits(rows), None
        logits, values, _ = network.forward(rows)
        return logits, values

    def logits_and_values(observations: Array) -> tuple[Array, Array | None]:
        return _with_leading_axes(forward_on_rows, observations, readable_sizes, loaded.name)

    return jax.jit(logits_and_values)


def _observation_sizes_of(policy: PortablePolicy) -> Sequence[int]:
    """The numbers of features that the policy can read."""
    if policy.plays_any_size:
        return _ALL_OBSERVATION_SIZES
    first_weight, _ = policy.layers["actor"][0]
    return [len(first_weight)]


def _with_leading_axes(
    forward_on_rows: Callable[[Array], Any], observations: Array, readable_sizes: Sequence[int], reader: str
) -> Any:
    """Apply a network that takes rows x features to observations with any leading axes, which its outputs keep.

    An error calls the network `reader`.
    """
    jax = need_extra("jax", "jax")
    observations = jax.numpy.asarray(observations)
    shape = observations.shape
    if not shape or shape[-1] not in readable_sizes:
        readable_shapes = " or ".join(f"(..., {size})" for size in readable_sizes)
        raise InputError(f"{reader} reads observations of the shape {readable_shapes}, not {shape}")
    *leading_axes, size = shape
    outputs = forward_on_rows(observations.reshape(-1, size))
    return jax.tree.map(lambda output: output.reshape(*leading_axes, *output.shape[1:]), outputs)


def jax_network(
    network: str, rules: Rules | None = None, hidden: Sequence[int] = (128, 96, 64), seed: int | Array = 0
) -> tuple[dict[str, Array], Forward]:
    """Make one of our PPO's networks, with ReLU, for you to train in JAX. It returns `(weights, forward)`.

    The weights are a dict that `save_policy` takes, with `activation="ReLU"`. `forward(weights, observations)` gives
    the `(logits, values, luck)` that `train` describes. The observations may have any leading axes, or none.

    Args:
        network: "mlp" or "seats".
        rules: By default `Rules()`.
        hidden: The widths of the hidden layers.
        seed: The seed of the initial weights: a whole number, or a JAX key. With a key this function works under `jit`
            and `vmap`. The number 0 and `jax.random.key(0)` give different weights.
    """
    jax = need_extra("jax", "jax")
    network = one_of("network", network, NETWORKS)
    widths = _checked_widths(hidden)
    rules = checked_rules(rules)
    draw_normal = _normal_sampler(seed)

    architecture = NETWORKS[network]
    first_weights: dict[str, Array] = {}
    for stack, shapes in architecture.shapes(widths, rules).items():
        layers = _random_layers(shapes, draw_normal, ends_in_output=stack in architecture.outputs)
        first_weights |= tensors_of(stack, layers)
    return jax.device_put(first_weights), _forward_of(network, tuple(widths), rules)


@functools.cache
def _forward_of(network: str, hidden: tuple[int, ...], rules: Rules) -> Forward:
    """The forward function of a network. Equal networks get the same function, so that `jit` compiles it once."""
    jax = need_extra("jax", "jax")
    architecture = NETWORKS[network]
    shapes_by_stack = architecture.shapes(hidden, rules)
    readable_sizes = _ALL_OBSERVATION_SIZES if architecture.plays_any_size else [observation_size(rules.num_players)]

    def forward(weights: Mapping[str, Array], observations: Array) -> tuple[Array, Array, Array]:
        layers_by_stack = {stack: _stack_in(weights, stack, shapes) for stack, shapes in shapes_by_stack.items()}
        bound_network = architecture.of(layers_by_stack, jax.nn.relu, jax.numpy)
        return _with_leading_axes(bound_network.forward, observations, readable_sizes, f"this {network} network")

    return forward


def _checked_widths(hidden: Sequence[int]) -> list[int]:
    """The hidden widths as a list. A single number is one layer."""
    widths = np.atleast_1d(hidden).tolist()
    if not widths:
        widths = [None]  # No width at all is refused like a bad one.
    return [whole_number("a hidden width", width, 1) for width in widths]


def _normal_sampler(seed: int | Array) -> Sampler:
    """A function that draws a new array of standard normal numbers at each call, from a whole number or a JAX key."""
    jax = need_extra("jax", "jax")
    if _is_key(seed):
        draw_numbers = itertools.count()
        return lambda shape: jax.random.normal(jax.random.fold_in(seed, next(draw_numbers)), shape, np.float32)
    if isinstance(seed, jax.core.Tracer):
        raise InputError("under jit or vmap the seed must be a key. Pass jax.random.key(seed)")
    random = np.random.default_rng(whole_number("the seed", seed, 0))
    return lambda shape: random.standard_normal(shape, np.float32)


def _is_key(seed: int | Array) -> bool:
    """Whether the seed is one key of `jax.random.key` or `jax.random.PRNGKey`. Raises `InputError` for several."""
    jax = need_extra("jax", "jax")
    if not isinstance(seed, jax.Array | np.ndarray):
        return False
    if jax.dtypes.issubdtype(seed.dtype, jax.dtypes.prng_key):
        batch_shape = seed.shape
    elif seed.dtype == np.uint32 and seed.shape[-1:] == jax.eval_shape(jax.random.PRNGKey, 0).shape:
        batch_shape = seed.shape[:-1]
    else:
        return False
    if batch_shape:
        raise InputError(f"the seed must be one key, not a batch of the shape {batch_shape}: use jax.vmap")
    return True


def _random_layers(shapes: Sequence[Shape], draw_normal: Sampler, ends_in_output: bool) -> Layers:
    """New layers with these shapes of inputs x outputs: LeCun normal weights, and biases of 0."""
    weights = []
    for inputs, outputs in shapes:
        weights.append(draw_normal((inputs, outputs)) / inputs**0.5)
    if ends_in_output:
        weights[-1] *= _OUTPUT_SCALE
    return [(weight, np.zeros(weight.shape[1], np.float32)) for weight in weights]


def _stack_in(weights: Mapping[str, Array], stack: str, shapes: Sequence[Shape]) -> list[tuple[Array, Array]]:
    """The weight and the bias of each layer of one stack. They stay JAX arrays, so that gradients reach them."""
    layers = []
    for index, (inputs, outputs) in enumerate(shapes):
        weight = _tensor_in(weights, f"{stack}.{index}.weight", (inputs, outputs))
        bias = _tensor_in(weights, f"{stack}.{index}.bias", (outputs,))
        layers.append((weight, bias))
    return layers


def _tensor_in(weights: Mapping[str, Array], name: str, shape: tuple[int, ...]) -> Array:
    """The array of this name. Raises `InputError` if it is missing, or has more or fewer axes than `shape`."""
    if name not in weights:
        raise InputError(f"the weights have no {name!r}, so they are those of another network")
    tensor = weights[name]
    if tensor.ndim != len(shape):
        is_batch = tensor.shape[-len(shape) :] == shape
        advice = ". For the weights of several networks, use jax.vmap" if is_batch else ""
        raise InputError(f"{name} must have the shape {shape}, not {tensor.shape}{advice}")
    return tensor
