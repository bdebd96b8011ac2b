"""Theorems and definitions of Lean's own library that its tactics do not use unasked."""

AIDS: dict[str, tuple[str, ...]] = {
    "List.isPerm": ("List.isPerm_iff",),
    "String.mk": ("String.mk",),
    "Array.empty": ("Array.empty",),
    "Array.mkEmpty": ("Array.mkEmpty_eq",),
    "Nat.max": ("Nat.max_eq_max",),
    "Nat.min": ("Nat.min_eq_min",),
}
"""By the symbol that calls for them."""
