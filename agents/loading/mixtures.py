"""The public class with which a user makes one agent of several."""

from collections.abc import Collection, Sequence

from twod_env import Rules

from ..players.mixture import chances_of
from .load import load
from .parsing import UnparsedMixture, parse, parse_mixture
from .weights import checked_weights


class Mixture(UnparsedMixture):
    """A population as one agent. A member is drawn for each game and seat, from the seed, and plays it to the end.

    Each member hears only of its own games. `str()` gives the spelling, as in `mix("odds", "runs/a", weights=[2, 1])`.

    Args:
        agents: A list of anything that `load` takes. Training needs names or paths, which a run can record.
        weights: How often each member is drawn, in any scale, as a list or an array of any library. By default the
            weights are equal. A weight that is below 0 by no more than a rounding error counts as 0.

    Raises:
        InputError: There is no member, or the weights are negative, not finite, all 0 or not one for each.
    """

    def __init__(self, agents: Sequence[object], weights: Collection[float] | None = None) -> None:
        spec = parse_mixture(agents, weights)
        self.agents = tuple(agents)
        self.weights = None if weights is None else checked_weights(weights, len(agents))
        if not spec.includes_object:
            self.twod_spelling = str(spec)  # `as_json_data` saves this when an environment's arguments are saved.
        # The members are not made yet, since some of them depend on the rules.
        super().__init__(spec.name, (), chances_of(spec.weights))

    def check_rules(self, rules: Rules) -> None:
        """Raise `InputError` if a member cannot play under `rules`.

        A mixture that is asked for a move without `load` makes its members here, for the first rules that it meets.
        """
        if not self._members:
            seed = int(self._random.integers(2**62))
            self._members = load(self, rules, seed).members
        super().check_rules(rules)

    def __str__(self) -> str:
        return str(parse(self))
