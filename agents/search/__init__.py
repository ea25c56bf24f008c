"""Search agents, such as PIMC and ISMCTS, and the sampling of the hidden cards that they search over."""
