import SorrylessWorker.Chains.Claims

/-! The moves at a goal, and how promising each is. -/

open Lean Meta

namespace Sorryless.Chains

/-- The theorems that a search may use. -/
structure Premises where
  /-- Those that were ranked for the goal, and their names. -/
  ranked : Index Entry
  named : NameSet
  /-- The likeliest, which may fit by unfolding definitions. -/
  likeliest : Array Entry
  library : Index Entry
  isSimp : Name → Bool

/-- The hypotheses of a goal. -/
structure Facts where
  entries : Array Entry
  index : Index Entry
  stated : Array (FVarId × Shape)
  subterms : Std.HashSet UInt64
  hash : UInt64
  deriving Inhabited

def factsHere : MetaM Facts := do
  let mut facts : Facts := default
  for id in ← getPropHyps do
    let type := (← instantiateMVars (← id.getType)).cleanupAnnotations
    if (← id.getDecl).isImplementationDetail || (← isClass? type).isSome then continue
    let shape := Shape.of (← getEnv) { term := type }
    facts := { facts with
      entries := facts.entries ++ (← entriesOf (.fvar id) [type] Cost.fact), stated := facts.stated.push (id, shape),
      subterms := facts.subterms.insertMany (shape.all.map (·.hash)), hash := mixHash facts.hash shape.hash }
  return { facts with index := indexOf (← getEnv) facts.entries }

/-- Whether a hypothesis seems to be an instance of the pattern. -/
private def Facts.meet (facts : Facts) (env : Environment) (pattern : Expr) : Bool :=
  let key := (Part.split env { term := pattern }).1
  facts.stated.any fun (_, fact) => fact.key == key && (Fit.add env {} { term := pattern } fact).isSome

/-- What is new in a term. A part that is `known` counts a little, whatever its size. -/
private partial def novelty (known : UInt64 → Bool) (shape : Shape) : Nat :=
  if shape.size == 0 then 0
  else if known shape.hash then Cost.knownTerm
  else if shape.size == 1 then Cost.newSymbol
  else shape.parts.foldl (· + novelty known ·) Cost.newSymbol

/-- How much work a goal seems to be: what it has that no fact has, nor its own other side. -/
partial def Facts.distanceTo (facts : Facts) (goal : Shape) : Nat :=
  let apart (shape other : Shape) :=
    let others := other.all.map (·.hash)
    novelty (fun hash => facts.subterms.contains hash || others.contains hash) shape
  let rec between (left right : Shape) : Nat :=
    if left.hash == right.hash then 0 else
    let whole := apart left right + apart right left
    if left.key != right.key || left.size == 1 then whole
    else min whole ((left.parts.zip right.parts).foldl (fun sum (a, b) => sum + between a b) 1)
  let own := match goal.parts.filter (·.size > 0) with
    | #[left, right] => between left right
    | _ => novelty facts.subterms.contains goal
  Cost.goal + own + if goal.term.hasExprMVar then Cost.unknown else 0

inductive Action where
  | apply (claim : Claim) (mayUnfold : Bool := false)
  | rewrite (claim : Claim) (subterm : Shape)
  | intro
  deriving Inhabited

structure Move where
  action : Action
  cost : Nat
  /-- Its cost, and what it is expected to do to the goal's distance. -/
  promise : Int
  deriving Inhabited

/-- The more symbols a theorem shares with a term, the less likely it fits by chance. So too if
hypotheses meet its conditions. Returns how many conditions are left. -/
private def costOf (env : Environment) (premises : Premises) (facts : Facts) (entry : Entry) (fit : Fit) : Nat × Nat :=
  let name := entry.claim.source.constName?
  let own := if entry.cost == 0 then Cost.unranked else entry.cost
  let own := match entry.claim.direction with
    | .concludes => own
    | .forward => if name.any premises.isSimp then min own Cost.simp else own
    | .backward => own + if name.isSome then Cost.backward else 0
  let (met, left) := entry.conditions.partition (facts.meet env)
  let evidence := Cost.shared * min fit.shared Cost.mostShared + if met.isEmpty then 0 else Cost.met
  (max Cost.least (own + Cost.general + (if fit.isVague then Cost.vague else 0) - evidence), left.length)

private def Premises.unranked (premises : Premises) (shape : Shape) : Array Entry :=
  if shape.term.hasExprMVar then #[] else
  premises.library.matching shape |>.filter (!premises.named.contains ·.claim.source.constName!)

/-- The cost of the likeliest fact or ranked theorem that seems to close the goal at once. -/
def Premises.closing? (premises : Premises) (env : Environment) (facts : Facts) (goal : Shape) : Option Nat := do
  guard !goal.key.isWild
  let costs := (facts.index.matching goal ++ premises.ranked.matching goal).filterMap fun entry => do
    guard (entry.claim.direction == .concludes)
    let fit ← Fit.add env {} { term := entry.pattern } goal
    let (cost, conditions) := costOf env premises facts entry fit
    guard (conditions == 0 && !fit.isVague && (fit.shared > 1 || entry.claim.source.isFVar))
    return cost
  costs.toList.min?

private def applying (claim : Claim) (goal : Shape) (mayUnfold := false) : Nat × Nat → Move := fun (cost, conditions) =>
  let saved := if conditions == 0 && !mayUnfold && !goal.term.hasExprMVar then Cost.savedByClosing else Cost.savedByApplying
  { action := .apply claim mayUnfold, cost, promise := cost + Cost.condition * conditions - saved }

/-- The rewrites of one term, which are the same in every goal that has it. -/
def rewritesOf (env : Environment) (premises : Premises) (facts : Facts) (shape : Shape) : Array (Entry × Fit × Move) :=
  (facts.index.matching shape ++ premises.ranked.matching shape ++ premises.unranked shape).filterMap fun entry => do
    guard (entry.claim.direction != .concludes && !entry.pattern.getAppFn.isBVar)
    let fit ← Fit.add env {} { term := entry.pattern } shape
    let growth : Int := fit.sizeOf env { term := entry.result } - shape.size
    let (cost, conditions) := costOf env premises facts entry fit
    let cost := cost + if shape.term.hasLooseBVars then Cost.underBinder else 0
    let promise := cost + Cost.condition * conditions + Cost.growth * growth
    return (entry, fit, { action := .rewrite entry.claim shape, cost, promise })

/-- An equation of the library is known by its sides, and may be the goal itself. -/
def asConclusion (env : Environment) (premises : Premises) (facts : Facts) (goal other : Shape) (isLeft : Bool) :
    Entry × Fit × Move → Option Move := fun (entry, fit, _) => do
  guard (entry.cost == 0)
  let fit ← fit.add env { term := entry.result } other
  let path := if isLeft == (entry.claim.direction == .forward) then [] else [.symm]
  let claim := { entry.claim with direction := .concludes, path }
  return applying claim goal false (costOf env premises facts { entry with claim } fit)

private def deepestUnfolding := 2

def applications (premises : Premises) (facts : Facts) (goal : Shape) (depth : Nat) : MetaM (Array Move) := do
  let env ← getEnv
  let concluding (entries : Array Entry) := entries.filter (·.claim.direction == .concludes)
  let fitting := concluding (facts.index.matching goal ++ premises.ranked.matching goal ++ premises.unranked goal)
  let mut moves := fitting.filterMap fun entry => do
    let fit ← Fit.add env {} { term := entry.pattern } goal
    -- What concludes anything at all is of use only with a hypothesis to say what.
    guard (!entry.pattern.getAppFn.isBVar || entry.claim.source.isFVar || entry.conditions.any (facts.meet env))
    return applying entry.claim goal false (costOf env premises facts entry { fit with isVague := fit.isVague && !entry.pattern.getAppFn.isBVar })
  if depth ≤ deepestUnfolding then
    for entry in concluding (facts.entries ++ premises.likeliest) do
      unless entry.pattern.getAppFn.isBVar do
        let (cost, conditions) := costOf env premises facts entry {}
        moves := moves.push (applying entry.claim goal true (cost + Cost.unfolding, conditions))
  let shown ← whnf goal.term
  if shown.isForall then return moves.push { action := .intro, cost := Cost.intro, promise := Cost.intro - Cost.savedByIntro }
  let some (.inductInfo type) := shown.getAppFn.constName?.bind env.find? | return moves
  let cost := if type.name == ``Eq then Cost.rfl else Cost.constructor
  return moves ++ type.ctors.toArray.map fun name => applying { source := .const name [] } goal true (cost, 0)

end Sorryless.Chains
