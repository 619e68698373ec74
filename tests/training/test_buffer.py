import numpy as np
import pytest
import torch
from sb3_contrib.common.maskable.distributions import MaskableCategorical

from twod_agents.training.ppo.buffer import SeatBuffer
from twod_agents.training.ppo.model import _MaskedSoftmax
from twod_env import Rules


def rollout(buffer, steps, last_seat, last_value, gamma=1.0, gae_lambda=1.0):
    """Steps are (label, seat, value, rewards, done) in one game. Returns each sample's return by its label."""
    for label, seat, value, rewards, done in steps:
        buffer.add(
            [seat], [rewards], [done], observations=0, action_masks=1, actions=label, old_values=value, old_log_prob=0
        )
    buffer.finish(np.array([last_seat]), np.float32([last_value]), gamma, gae_lambda)
    return dict(zip(buffer.samples["actions"].tolist(), buffer.returns.tolist(), strict=True))


def test_each_seat_gets_its_own_result_also_when_one_acts_twice():
    steps = [
        (1, 0, 0.1, (0, 0), False),
        (2, 1, 0.2, (0, 0), False),
        (3, 1, 0.3, (1, -1), True),
        (4, 0, 0, (0, 0), False),
    ]
    assert rollout(SeatBuffer(4, 1, Rules(), 0.1, "cpu"), steps, 0, 0.5) == pytest.approx({1: 1, 2: -1, 3: -1, 4: 0.5})


def test_a_step_with_no_successor_waits_for_the_next_rollouts():
    buffer = SeatBuffer(2, 1, Rules(), 0.1, "cpu")
    assert rollout(buffer, [(1, 0, 0, (2, 0), False), (2, 1, 0, (3, 0), False)], 1, 0.5) == {2: 0.5}
    assert rollout(buffer, [(3, 1, 0, (1, 0), False), (4, 1, 0, (0, 0), False)], 1, 0.25) == {3: 0.25, 4: 0.25}
    assert rollout(buffer, [(5, 1, 0, (0, 0), False), (6, 1, 0, (4, 7), True)], 0, 9) == {1: 10, 5: 7, 6: 7}


def test_discount_and_lambda_count_a_seats_own_steps():
    steps = [(1, 0, 0.0, (0, 0), False), (2, 1, 0.0, (0, 0), False), (3, 0, 0.5, (1, -1), True)]
    returns = rollout(SeatBuffer(3, 1, Rules(), 0.1, "cpu"), steps, 0, 0, gamma=0.9, gae_lambda=0.5)
    assert returns[1] == pytest.approx(0.9 * 0.5 + 0.9 * 0.5 * (1 - 0.5))


@pytest.mark.parametrize("steps", [2, 3, 7, 9])
def test_no_minibatch_is_left_with_a_single_step(steps):
    buffer = SeatBuffer(steps, 1, Rules(), 0.1, "cpu")
    rollout(buffer, [(label, 0, 0, (0, 0), False) for label in range(steps)], 0, 0)
    for size in range(2, 12):
        batches = [batch.actions.tolist() for batch in buffer.get(size)]
        assert min(map(len, batches)) > 1 and sorted(np.concatenate(batches)) == list(range(steps))


@pytest.mark.parametrize(("reward", "spread"), [(5, 1), (0.001, 0.01 * (4 / 3) ** 0.5)])
def test_advantages_are_normalised_but_noise_is_not_blown_up(reward, spread):
    buffer = SeatBuffer(4, 1, Rules(), 0.1, "cpu")
    rollout(buffer, [(label, 0, 0, ((-1) ** label * reward, 0), True) for label in range(4)], 0, 0)
    assert next(buffer.get(4)).advantages.std() == pytest.approx(spread, rel=1e-4)


def test_the_quick_distribution_is_the_stock_one():
    torch.manual_seed(0)
    logits, masks = (
        torch.randn(1, 9).expand(20_000, 9),
        torch.tensor([1, 0, 1, 1, 0, 1, 0, 0, 0]).bool().expand(20_000, 9),
    )
    stock, quick = MaskableCategorical(logits=logits, masks=masks), _MaskedSoftmax().proba_distribution(logits)
    quick.apply_masking(masks)
    actions = quick.get_actions(deterministic=False)
    assert torch.allclose(quick.log_prob(actions), stock.log_prob(actions), atol=1e-5)
    assert (quick.get_actions(deterministic=True) == stock.probs[0].argmax()).all()
    assert torch.allclose(quick.entropy(), stock.entropy(), atol=1e-5)
    assert torch.allclose(actions.bincount(minlength=9) / 20_000, stock.probs[0], atol=0.015)
