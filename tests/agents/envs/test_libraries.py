"""The examples in docs/libraries.md, each in a process of its own. They need the `libraries` extra."""

import subprocess
import sys

import pytest

from support.manual import PAGES, blocks
from support.paths import ROOT

# Run after each section's blocks. The examples' environments raise on an illegal action.
CHECKS = {
    "MaskablePPO": """
assert envs.get_attr("batch")[0].modes["forfeits"] == False
assert result.ci95[0] > 0, result.ci95
""",
    "TorchRL": """
assert table.batch.modes["forfeits"] == False
assert batch["action_mask"].gather(-1, batch["action"][:, None]).all()
assert len(means) == 8 and all(-4 <= mean <= 4 for mean in means)
assert all(weights.grad.isfinite().all() and weights.grad.any() for weights in loss.parameters())
paid = [hand["next", f"player_{seat}", "reward"].sum().item() for seat in range(4)]
assert paid[0] == -paid[1] == paid[2] == -paid[3] != 0
""",
    "RLlib": """
sampled, learned = reports[-1]["env_runners"], reports[-1]["learners"]["shared"]
assert sampled["num_env_steps_sampled_lifetime"] >= 3000 and sampled["num_episodes"] > 20
returns = sampled["agent_episode_returns_mean"]
assert len(returns) == 4 and all(0 < abs(mean) < 4 for mean in returns.values()), returns
assert sampled["episode_len_min"] >= 17, "a call, going alone and fifteen cards"
assert 0 < learned["entropy"] < 1.5, "over all 31 actions it would be 3.4"
assert learned["mean_kl_loss"] > 0
""",
}
SECTIONS = dict(part.split("\n", 1) for part in PAGES[ROOT / "docs" / "libraries.md"].split("\n## ")[1:])


def test_every_example_has_its_checks():
    assert {title for title, text in SECTIONS.items() if blocks(text)} == set(CHECKS)


@pytest.mark.slow
@pytest.mark.parametrize("library", CHECKS)
def test_it_trains_with_no_illegal_action(library, tmp_path):
    (tmp_path / "example.py").write_text("\n".join([*blocks(SECTIONS[library]), CHECKS[library]]), encoding="utf-8")
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    print(done.stdout)
