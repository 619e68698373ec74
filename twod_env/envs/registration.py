"""The id under which the environments are registered, and the `spec` that Gymnasium gives them."""

import dataclasses

from gymnasium.envs.registration import EnvSpec

from ..json_data import as_json_data

ENV_ID = "twod_env/twod-v0"


class JsonSpec:
    """A mixin that keeps the keywords in a Gymnasium environment's `spec` as JSON data.

    `spec.to_json()` then works even if a keyword was a `Rules` or a path, and the saved spec makes the same
    environment again.
    """

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            spec = dataclasses.replace(spec, kwargs=as_json_data(spec.kwargs))
        self._spec = spec
