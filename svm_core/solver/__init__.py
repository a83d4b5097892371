"""Sequential minimal optimisation of the dual that every formulation shares."""
