"""The environments: `BatchEnv`, its PettingZoo form, and their registration."""
