"""Independent PPO with shared weights, in TorchRL, on the parallel environment with sealed exits."""

import sys

import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs.libs.pettingzoo import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import twod_agents
import twod_env

RULES = twod_env.Rules(rounds=1, jokers=(), sealed_exits=True)
SEEN, MASK = ("player", "observation", "observation"), ("player", "action_mask")
torch.manual_seed(0)
env = PettingZooWrapper(
    twod_env.parallel_env(rules=RULES, illegal_action="raise"), use_mask=True, categorical_actions=True, seed=0
)
actor, critic = (MLP(len(twod_env.feature_names()), outputs, num_cells=[64]) for outputs in (RULES.num_actions, 1))
policy = ProbabilisticActor(
    TensorDictModule(actor, [SEEN], [("player", "logits")]),
    in_keys={"logits": ("player", "logits"), "mask": MASK},
    out_keys=[env.action_key],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
loss = ClipPPOLoss(policy, TensorDictModule(critic, [SEEN], [("player", "value")]), entropy_coeff=0.02)
keys = {"reward": env.reward_key, "done": ("player", "done"), "terminated": ("player", "terminated")}
loss.set_keys(action=env.action_key, value=("player", "value"), **keys)
loss.make_value_estimator(gamma=1.0, lmbda=0.9)
optimiser = torch.optim.Adam(loss.parameters(), 3e-3)


def likeliest(observations, masks):
    return actor(torch.from_numpy(observations)).masked_fill(torch.from_numpy(~masks), -1e9).argmax(1).numpy()


frames = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
for batch in Collector(env, policy, frames_per_batch=1000, total_frames=frames):
    with torch.no_grad():
        loss.value_estimator(batch, params=loss.critic_network_params)
    for _ in range(8):
        optimiser.zero_grad()
        sum(part for name, part in loss(batch).items() if name.startswith("loss_")).backward()
        optimiser.step()
    print(f"against random: {twod_agents.evaluate(likeliest, 'random', RULES, games=2000).win_share:.3f}")
