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
from ..storage.weights import tensors_of
from .specs import load


def jax_policy(agent: object) -> Callable[[Array], tuple[Array, Array | None]]:
    """A trained policy as a function for `jit`, from one observation or a batch to `(logits, values)`.

    The logits are unmasked. The values are of each seat from the observer on, and by default their softmax is the
    shares of the win. They are None unless the policy has a critic for all seats.

    Args:
        agent: A shipped policy, a run or a file. Raises `InputError` for a bot, a search or your own torch network.
    """
    jax, loaded = need_extra("jax", "jax"), load(agent)
    if not isinstance(policy := loaded.model, PortablePolicy):
        raise InputError(f"{loaded.name} is no policy with an mlp or seats network, such as ppo-2p or champion-many")
    activation = getattr(jax.nn, policy.activation.lower().replace("leaky", "leaky_"))
    network = NETWORKS[policy.network].of(policy.layers, activation, jax.numpy)
    tables = range(MIN_PLAYERS, MAX_PLAYERS + 1) if policy.plays_any_size else [policy.rules.num_players]

    def function(observations: Array) -> tuple[Array, Array | None]:
        *batch, size = observations.shape
        if size not in (sizes := [*map(observation_size, tables)]):
            raise InputError(f"{loaded.name} reads observations of {' or '.join(map(str, sizes))} features, not {size}")
        rows = observations.reshape(-1, size)
        outputs = network.forward(rows)[:2] if policy.critic else (network.logits(rows), None)
        return jax.tree.map(lambda each: each.reshape(*batch, each.shape[1]), outputs)

    return jax.jit(function)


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
    jax, kind = need_extra("jax", "jax"), NETWORKS[one_of("network", network, NETWORKS)]
    widths = [whole_number("a hidden width", width, 1) for width in np.atleast_1d(hidden).tolist() or [None]]
    shapes = kind.shapes(widths, checked_rules(rules))
    random, first = np.random.default_rng(whole_number("the seed", seed, 0)), dict[str, Array]()
    for stack, sizes in shapes.items():
        matrices = [random.standard_normal(size, np.float32) / size[0] ** 0.5 for size in sizes]
        matrices[-1] *= 0.05 if stack in kind.outputs else 1
        first |= tensors_of(stack, [(matrix, np.zeros_like(matrix[0])) for matrix in matrices])

    def forward(weights: Mapping[str, Array], observations: Array) -> tuple[Array, Array, Array]:
        layers = {
            stack: [(weights[f"{stack}.{k}.weight"], weights[f"{stack}.{k}.bias"]) for k in range(len(sizes))]
            for stack, sizes in shapes.items()
        }
        return kind.of(layers, jax.nn.relu, jax.numpy).forward(jax.numpy.asarray(observations))

    return jax.device_put(first), forward
