"""Independent PPO with shared weights, in TorchRL, on the parallel environment with sealed exits."""

import argparse

import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs.libs.pettingzoo import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import twod_agents
import twod_env

RULES = twod_env.Rules(rounds=1, jokers=(), sealed_exits=True)
EPOCHS = 8  # on each batch

# TorchRL puts `player_0` and `player_1` into one group, "player". These are keys into its TensorDicts.
OBSERVATION = ("player", "observation", "observation")
MASK = ("player", "action_mask")
LOGITS = ("player", "logits")
VALUE = ("player", "value")


def make_policy(actor, env):
    """The policy that samples a legal action from the actor's logits."""
    return ProbabilisticActor(
        TensorDictModule(actor, in_keys=[OBSERVATION], out_keys=[LOGITS]),
        in_keys={"logits": LOGITS, "mask": MASK},
        out_keys=[env.action_key],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )


def make_loss(policy, critic, env):
    """PPO's loss, with generalised advantage estimation."""
    value_module = TensorDictModule(critic, in_keys=[OBSERVATION], out_keys=[VALUE])
    ppo_loss = ClipPPOLoss(policy, value_module, entropy_coeff=0.02)
    ppo_loss.set_keys(
        action=env.action_key,
        value=VALUE,
        reward=env.reward_key,
        done=("player", "done"),
        terminated=("player", "terminated"),
    )
    ppo_loss.make_value_estimator(gamma=1.0, lmbda=0.9)
    return ppo_loss


def share_against_random(actor):
    """The win share of the actor's likeliest moves."""

    def likeliest(observations, masks):
        logits = actor(torch.from_numpy(observations))
        is_illegal = torch.from_numpy(~masks)
        return logits.masked_fill(is_illegal, -1e9).argmax(dim=1).numpy()

    return twod_agents.evaluate(likeliest, "random", RULES, games=2000).win_share


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", nargs="?", type=int, default=20_000)
    args = parser.parse_args()

    torch.manual_seed(0)
    parallel_env = twod_env.parallel_env(rules=RULES, illegal_action="raise")
    env = PettingZooWrapper(parallel_env, use_mask=True, categorical_actions=True, seed=0)
    num_features = len(twod_env.feature_names())
    actor = MLP(num_features, RULES.num_actions, num_cells=[64])
    critic = MLP(num_features, 1, num_cells=[64])
    policy = make_policy(actor, env)
    ppo_loss = make_loss(policy, critic, env)
    optimiser = torch.optim.Adam(ppo_loss.parameters(), lr=3e-3)

    for batch in Collector(env, policy, frames_per_batch=1000, total_frames=args.frames):
        with torch.no_grad():
            ppo_loss.value_estimator(batch, params=ppo_loss.critic_network_params)  # It adds the advantages.
        for _ in range(EPOCHS):
            outputs = ppo_loss(batch)  # the terms of the loss, and some statistics
            loss = sum(term for name, term in outputs.items() if name.startswith("loss_"))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        print(f"against random: {share_against_random(actor):.3f}")


if __name__ == "__main__":
    main()
