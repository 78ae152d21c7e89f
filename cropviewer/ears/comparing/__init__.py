"""Sets SCPAN against its ablations, other networks, and methods that learn nothing."""
