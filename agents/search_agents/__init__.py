"""The agents that choose by searching: `pimc`, `ismcts`, `oracle` and `search`."""
