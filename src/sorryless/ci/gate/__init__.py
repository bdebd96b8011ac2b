"""The checks of `sorryless ci`, and the baseline that they compare with."""
