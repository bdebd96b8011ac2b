"""`ci perturb`: small changes to definitions, which the claims should notice."""
