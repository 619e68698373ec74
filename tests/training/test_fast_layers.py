"""The faster ways to compute a network on the CPU give what torch's own operations give."""

import copy

import pytest
import torch

from twod_agents.networks import fast_linear
from twod_agents.networks.architectures import Seats
from twod_agents.networks.fast_linear import FastLinear
from twod_agents.networks.seat_inputs import seat_inputs
from twod_agents.networks.torch_modules import TorchNetwork, _TorchSeats
from twod_agents.training.ppo.table import Table
from twod_env import Rules


@pytest.fixture
def onednn_calls(monkeypatch):
    """Send products of any size to oneDNN, on any processor, and list the calls."""
    if not hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        pytest.skip("this torch has no oneDNN")
    calls = []
    onednn_linear = fast_linear._onednn_linear

    def counted(*arguments):
        calls.append(arguments)
        return onednn_linear(*arguments)

    monkeypatch.setattr(fast_linear, "_ONEDNN_IS_FASTER", True)
    monkeypatch.setattr(fast_linear, "_FEWEST_MULTIPLICATIONS", 1)
    monkeypatch.setattr(fast_linear, "_onednn_linear", counted)
    return calls


def layer_pair(outputs):
    """Return our layer and torch's, with the same weights."""
    torch.manual_seed(0)
    ours = FastLinear(12, outputs)
    reference = torch.nn.Linear(12, outputs)
    reference.load_state_dict(ours.state_dict())
    return ours, reference


def gradients(layer, inputs):
    outputs = layer(inputs).relu_()
    return outputs, torch.autograd.grad(outputs.square().sum(), [inputs, *layer.parameters()])


def gradients_of_a_sum(layer, inputs):
    return torch.autograd.grad(layer(inputs).sum(), [inputs, *layer.parameters()])


def second_derivatives(layer, inputs):
    first = torch.autograd.grad(layer(inputs).tanh().sum(), [inputs, *layer.parameters()], create_graph=True)
    penalty = sum(gradient.square().sum() for gradient in first)
    return torch.autograd.grad(penalty, [inputs, *layer.parameters()])


def forward_derivative(layer, inputs):
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(inputs, inputs.detach().cos())
        return torch.autograd.forward_ad.unpack_dual(layer(dual)).tangent


def gradients_by_row(layer, inputs):
    return torch.func.vmap(torch.func.grad(lambda row: layer(row).square().sum()))(inputs)


def under_autocast(layer, inputs):
    with torch.autocast("cpu"):
        return layer(inputs)


def in_float64(layer, inputs):
    return gradients(copy.deepcopy(layer).double(), inputs.double())


@pytest.mark.parametrize("outputs", [1, 7, 20])
@pytest.mark.parametrize("layout", ["rows", "columns", "three axes", "one axis"])
@pytest.mark.parametrize("use", [gradients, gradients_of_a_sum, second_derivatives])
def test_onednn_gives_torchs_derivatives(onednn_calls, use, layout, outputs):
    ours, reference = layer_pair(outputs)
    rows = torch.randn(30, 12)
    layouts = {"rows": rows, "columns": rows.T.contiguous().T, "three axes": rows.view(3, 10, 12), "one axis": rows[0]}
    inputs = layouts[layout].requires_grad_()
    torch.testing.assert_close(use(ours, inputs), use(reference, inputs), rtol=1e-4, atol=1e-4)
    assert onednn_calls


@pytest.mark.parametrize("use", [forward_derivative, gradients_by_row, under_autocast, in_float64])
def test_other_uses_of_a_layer_work_as_with_torchs(onednn_calls, use):
    ours, reference = layer_pair(7)
    inputs = torch.randn(30, 12, requires_grad=True)
    torch.testing.assert_close(use(ours, inputs), use(reference, inputs))


def test_other_processors_keep_torchs_layer(onednn_calls, monkeypatch):
    monkeypatch.setattr(fast_linear.llvmlite.binding, "get_host_cpu_name", lambda: "sapphirerapids")
    monkeypatch.setattr(fast_linear, "_ONEDNN_IS_FASTER", fast_linear._onednn_is_faster())
    ours, _ = layer_pair(7)
    gradients(ours, torch.randn(30, 12, requires_grad=True))
    assert not onednn_calls


def observations_from_play(players):
    table = Table(Rules(players), 64)
    generator = torch.Generator().manual_seed(0)
    observations = []
    for _ in range(150):
        actions = torch.multinomial(table.view.action_masks.float(), 1, generator=generator)[:, 0]
        observations.append(table.step(actions).observations)
    return torch.cat(observations)


@pytest.mark.parametrize("players", [2, 3, 8])
def test_the_compiled_seat_inputs_are_those_of_the_definition(players):
    played = observations_from_play(players)
    noise = torch.rand(200, played.shape[1], generator=torch.Generator().manual_seed(0))
    observations = torch.cat([played, noise])
    compiled = _TorchSeats({}, torch.relu, torch)._inputs(observations)
    torch.testing.assert_close(compiled, seat_inputs(observations, torch))


def test_the_seats_network_has_a_gradient_by_its_observations():
    torch.manual_seed(0)
    network = TorchNetwork("seats", Seats.shapes((16, 8), Rules(3)), "Tanh")
    observations = Table(Rules(3), 4).view.observations.clone().requires_grad_()
    _, values, _ = network(observations)
    values.sum().backward()
    assert observations.grad[:, -1].all()
