"""Classes of hands, such as "three small trumps and an ace": their members, their deals, and what tells them apart."""
