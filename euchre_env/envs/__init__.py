"""The environments: `BatchEnv`, the PettingZoo environments built on it, their spaces, and their registration."""
