"""Training on a device that is as limited as mps, and with other types of numbers than float32.

No real device is used. The stand-in's tensors say that they are on "meta", and hold real numbers.
"""

import contextlib
import traceback
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import weights
from torch import nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

import twod_agents
import twod_agents.training.ppo.learner
import twod_agents.training.sb3.learner
from twod_agents.training import Sb3Settings, Settings, resume, train
from twod_env import InputError, Rules

SMALL = {"steps": 20, "envs": 8, "rollout_steps": 4, "batch_size": 32, "hidden": (4,), "curve_against": ()}
DEVICE = "meta"


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, numbers):
        if numbers.dtype == torch.float64:
            raise TypeError("this device has no float64")
        layout = {"strides": numbers.stride(), "storage_offset": numbers.storage_offset(), "dtype": numbers.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, numbers.shape, device=DEVICE, **layout)
        tensor.numbers = numbers
        return tensor

    def __reduce_ex__(self, protocol):
        return self.numbers.clone().__reduce_ex__(protocol)

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        return run_operator(operator, args, kwargs or {})


def numbers_of(value):
    return value.numbers if isinstance(value, OnDevice) else value


def is_on_device(arguments):
    return any(isinstance(value, OnDevice) for value in tree_leaves(arguments))


def run_operator(operator, args, kwargs):
    goes_to_device = is_on_device((args, kwargs))
    if goes_to_device and ("eigh" in str(operator) or "linalg_qr" in str(operator)):
        raise NotImplementedError(f"this device has no {operator}")
    if kwargs.get("device") is not None:
        goes_to_device = torch.device(kwargs["device"]).type == DEVICE
        kwargs = kwargs | {"device": torch.device("cpu")}
    changed_in_place = {}
    if operator._schema.is_mutable:
        changed_in_place = {id(numbers_of(value)): value for value in tree_leaves((args, kwargs))}

    def placed(result):
        if not torch.is_tensor(result):
            return result
        if id(result) in changed_in_place:
            return changed_in_place[id(result)]
        return OnDevice(result) if goes_to_device else result

    return tree_map(placed, operator(*tree_map(numbers_of, args), **tree_map(numbers_of, kwargs)))


class Operators(TorchDispatchMode):
    """Runs every operator, and records the functions that were running at each copy from the host to the device."""

    def __init__(self):
        super().__init__()
        self.uploaders = set()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = run_operator(operator, args, kwargs or {})
        if operator is torch.ops.aten._to_copy.default and is_on_device(result) and not is_on_device(args):
            self.uploaders |= {frame.f_code.co_name for frame, _ in traceback.walk_stack(None)}
        return result


class Constructors(TorchFunctionMode):
    """Turns the copies that torch makes without an operator into copies by `to`."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function in (torch.tensor, torch.as_tensor, torch.asarray) and str(kwargs.get("device")) == DEVICE:
            return function(*args, **kwargs | {"device": None}).to(DEVICE)
        if function is torch.Tensor.__getitem__ and is_on_device(args[0]) and isinstance(args[1], tuple):
            indices = [torch.tensor(index).to(DEVICE) if isinstance(index, list) else index for index in args[1]]
            return function(args[0], tuple(indices))
        return function(*args, **kwargs)


class CpuGenerator(torch.Generator):
    def __new__(cls, device="cpu"):
        return torch._C.Generator("cpu")


@contextlib.contextmanager
def as_on_a_mac():
    with pytest.MonkeyPatch.context() as patch, Constructors(), Operators() as operators:
        patch.setattr(torch, "Generator", CpuGenerator)
        patch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device(DEVICE))
        # As on a real device, a module that moves keeps its parameters, which an optimiser may hold already.
        patch.setattr(torch.__future__, "get_swap_module_params_on_conversion", lambda: True)
        yield operators


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "settings",
    [Settings(**SMALL, epochs=26), Settings(**SMALL, optimizer="adam"), Sb3Settings(**SMALL)],
    ids=["soap", "adam", "sb3"],
)
def test_a_limited_device_trains_and_resumes(settings):
    with as_on_a_mac() as operators:
        first = train(None, settings.changed(device="auto", steps=1), "run", progress=False)
    assert operators.uploaders
    first_weights = weights("run")
    with as_on_a_mac():
        resume("run", steps=first.steps + 1, progress=False)
    assert np.isfinite(weights("run")).all() and not np.array_equal(weights("run"), first_weights)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_seats_network_copies_nothing_to_the_device():
    with as_on_a_mac() as operators:
        train(Rules(4), Settings(**SMALL, device=DEVICE), "run", progress=False)
    assert "look" in operators.uploaders
    assert not {"forward", "loss"} & operators.uploaders


class Linear(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.layer = nn.Linear(60, 11)

    def forward(self, observations):
        outputs = self.layer(observations.to(self.layer.weight.dtype)).float() + torch.zeros(11)
        return outputs.split(9, 1)


@pytest.mark.parametrize(
    ("settings", "network"),
    [(Settings(**SMALL), None), (Sb3Settings(**SMALL), None), (Settings(**SMALL | {"hidden": None}), Linear)],
)
def test_torchs_default_type_changes_nothing(settings, network):
    def share_of_new_run(folder):
        train(None, settings, folder, network=network, progress=False)
        return twod_agents.evaluate(twod_agents.load(folder, trust_code=True), "odds", games=20).win_share

    share = share_of_new_run("single")
    torch.set_default_dtype(torch.float64)
    try:
        assert share_of_new_run("double") == share
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    assert Path("single/policy.safetensors").read_bytes() == Path("double/policy.safetensors").read_bytes()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_weights_of_another_type_train_or_are_refused_at_the_start(dtype):
    class Typed(Linear):
        def __init__(self, rules):
            super().__init__(rules)
            self.to(dtype)

    settings = Settings(**SMALL | {"hidden": None})
    if dtype == torch.float64:
        assert train(None, settings, "run", network=Typed, progress=False).finished
    else:
        with pytest.raises(InputError, match=rf"layer.weight in {dtype}"):
            train(None, settings, "run", network=Typed, progress=False)
