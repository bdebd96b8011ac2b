"""Theorems and definitions of Lean's own library that its tactics do not use unasked."""

AIDS: dict[str, tuple[str, ...]] = {
    "List.isPerm": ("List.isPerm_iff",),
    **{
        f"{kind}.{end}?": (f"{kind}.{end}?_eq_some_iff",)
        for kind in ("List", "Array")
        for end in ("min", "max")
    },
    **{f"Std.R{a}{b}": (f"Std.R{a}{b}.mem_iff",) for a in "coi" for b in "coi" if a + b != "ii"},
    "List.append": ("List.append_eq",),
    "List.getLast?": ("List.getLast?_eq_getElem?",),
    "Array.empty": ("Array.empty",),
    "Array.mkEmpty": ("Array.mkEmpty_eq",),
    "Nat.max": ("Nat.max_eq_max",),
    "Nat.min": ("Nat.min_eq_min",),
}
"""By the symbol that calls for them."""
