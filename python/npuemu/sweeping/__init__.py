"""Design sweeps. `sweeper` is where one starts."""
