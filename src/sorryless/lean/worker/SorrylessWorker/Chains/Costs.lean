/-!
What the moves of a chain cost. A cost is about ten times the natural logarithm of the odds against
a move, so that those of a chain add up. They were set by hand, on samples of Mathlib and Batteries.
-/

namespace Sorryless.Chains.Cost

/-! By the claim that is used. A theorem that was ranked for the goal comes with its own. -/

def fact := 5
def unranked := 70
/-- The most for a `simp` lemma, from left to right. -/
def simp := 40
def selector := 8
def backward := 8
def intro := 12
def constructor := 15
def rfl := 20

/-! By how it fits. -/

def general := 15
/-- This is taken off for each of the first `mostShared` symbols that it shares with the term. -/
def shared := 8
def mostShared := 6
/-- This is taken off if a hypothesis meets one of its conditions. -/
def met := 10
def vague := 15
def underBinder := 10
def unfolding := 5
/-- For each doubling of the number of terms on which it has been tried. -/
def tried := 6
def least := 6

/-! What a move is expected to do to the goal's distance. -/

def condition := 12
def growth := 2
def savedByClosing := 50
def savedByApplying := 20
def savedByIntro := 10

/-! The distance of a goal. -/

def goal := 10
def knownTerm := 1
def newSymbol := 3
def unknown := 15

/-! When a finisher runs: this much later for each that precedes it, and each doubling of its time. -/

def laterFinisher := 3
def slowFinisher := 5

/-- No rewrite is tried whose promise is as bad as this, and no chain that costs `dearest`. -/
def worstRewrite := 90
def dearest := 400

end Sorryless.Chains.Cost
