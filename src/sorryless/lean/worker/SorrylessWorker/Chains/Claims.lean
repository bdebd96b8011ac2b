import SorrylessWorker.Chains.Costs
import SorrylessWorker.Chains.Patterns

/-! The ways in which a theorem or a hypothesis can be used, and its instances. -/

open Lean Meta

namespace Sorryless.Chains

/-- A way from a statement to another that follows from it. -/
inductive Selector where
  | left | right | mp | mpr | symm | unfold
  deriving BEq, Hashable

inductive Direction where
  | concludes | forward | backward
  deriving BEq, Hashable, Inhabited

/-- A part of a statement that can be applied or rewritten with. -/
structure Claim where
  /-- A hypothesis, or a constant without its universe levels. -/
  source : Expr
  path : List Selector := []
  direction : Direction := .concludes
  deriving BEq, Hashable, Inhabited

/-- A claim with the terms that it is found by, whose variables are loose. -/
structure Entry where
  claim : Claim
  pattern : Expr
  /-- What the pattern is rewritten to. -/
  result : Expr := pattern
  /-- The statement, and the parts of it that its path leads through. -/
  types : List Expr
  cost : Nat
  deriving Inhabited

def sides? (claim : Expr) : Option (Expr × Expr) := claim.eq?.map (·.2) <|> claim.iff?

private def bodyOf (type : Expr) : Expr :=
  match type with
  | .forallE _ _ body _ | .mdata _ body => bodyOf body
  | _ => type.cleanupAnnotations.headBeta

private def conditionsOf : Expr → List Expr
  | .forallE _ type body info => if info.isInstImplicit || body.hasLooseBVar 0 then conditionsOf body else type :: conditionsOf body
  | .mdata _ body => conditionsOf body
  | _ => []

/-- The goals that it leaves, but for those that the rest of it depends on. -/
def Entry.conditions (entry : Entry) : List Expr := entry.types.flatMap conditionsOf

/-- Its conclusion, or the two sides if that is an equation. A variable rewrites nothing. -/
private def plainEntries (source : Expr) (path : List Selector) (types : List Expr) (cost : Nat) : Array Entry :=
  let body := bodyOf types.head!
  match sides? body with
  | none => #[{ claim := { source, path }, pattern := body, types, cost }]
  | some (left, right) =>
    #[(Direction.forward, left, right), (.backward, right, left)].filterMap fun (direction, pattern, result) =>
      if pattern.getAppFn.isBVar then none else some { claim := { source, path, direction }, pattern, result, types, cost }

private def longestPath := 3

/-- All that follows from the statement by taking it apart. -/
partial def entriesOf (source : Expr) (types : List Expr) (cost : Nat) (path : List Selector := []) :
    MetaM (Array Entry) := do
  let body := bodyOf types.head!
  let via (selector : Selector) (inner : Expr) (more := Cost.selector) :=
    if path.length < longestPath then entriesOf source (inner :: types) (cost + more) (path ++ [selector]) else pure #[]
  let mut found := plainEntries source path types cost
  if let some (left, right) := sides? body then
    let whole (path : List Selector) (pattern : Expr) (cost : Nat) : Entry := { claim := { source, path }, pattern, types, cost }
    found := found.push (whole path body cost)
    found := found.push (whole (path ++ [.symm]) (mkApp2 body.appFn!.appFn! right left) (cost + Cost.selector))
    if body.isAppOf ``Iff then
      let arrow (premise conclusion : Expr) := Expr.forallE `h premise (conclusion.liftLooseBVars 0 1) .default
      found := found ++ (← via .mpr (arrow right left) 0) ++ (← via .mp (arrow left right))
  else if let some (left, right) := body.and? then found := found ++ (← via .left left 0) ++ (← via .right right 0)
  else if let some inner ← (if body.hasLooseBVars then (unfolded? · body) <$> getEnv else some <$> whnf body) then
    if inner.isForall || inner.and?.isSome || (sides? inner).isSome then found := found ++ (← via .unfold inner)
  return found

def indexOf (env : Environment) (entries : Array Entry) : Index Entry :=
  .of env (entries.map fun entry => (entry, [{ term := entry.pattern }]))

private def libraryEntries (info : ConstantInfo) : Array Entry :=
  (plainEntries (.const info.name []) [] [info.type] 0).filter (·.pattern.getAppFn.isConst)

/-- Every theorem that the file imports, but for those about Lean's own implementation. A goal has
few of a library's symbols, so most of the index never takes any memory. -/
def libraryOf (env : Environment) : Index Entry := Id.run do
  let mut theorems : Std.HashMap Key (Array ConstantInfo) := {}
  for module in env.header.modules, data in env.header.moduleData do
    if [`Lean, `Lake].contains module.module.getRoot then continue
    for info in data.constants do
      if info matches .thmInfo _ | .axiomInfo _ then
        unless info.name.isInternalDetail || info.name.getRoot == `Lean do
          let keys := (libraryEntries info).toList.map fun entry => (Part.split env { term := entry.pattern }).1
          for key in (keys.filter (!·.isWild)).eraseDups do
            theorems := theorems.alter key fun group => (group.getD #[]).push info
  return .deferred theorems fun group => indexOf env (group.flatMap libraryEntries)

structure Argument where
  name : Name
  info : BinderInfo
  value : Expr
  /-- The goal that is to prove it, if it is a proof that unification has not found. -/
  goal : Option MVarId := none
  /-- It was still unknown when the claim was used. -/
  isOpen : Bool := false
  /-- The head of its type as the claim states it. -/
  head : Option Name

/-- A claim with its arguments: those before each selector, and those after the last. -/
structure Instance where
  claim : Claim
  arguments : Array (Array Argument)
  conclusion : Expr

private def select (body : Expr) : Selector → MetaM Expr
  | .unfold => whnf body
  | selector => do
    let .app (.app head left) right := body | failure
    match selector with
    | .left => return left
    | .right => return right
    | .mp => mkArrow left right
    | .mpr => mkArrow right left
    | _ => return mkApp2 head right left

private def opened (type : Expr) (found : Array Argument := #[]) : MetaM (Array Argument × Expr) := do
  let mut (type, found) := (type.consumeMData, found)
  let mut values := #[]
  while type.isForall do
    let domain := type.bindingDomain!.instantiateRev values
    let value ← mkFreshExprMVar domain (if type.binderInfo.isInstImplicit then .synthetic else .natural)
    let head := domain.cleanupAnnotations.getAppFn.constName?
    found := found.push { name := type.bindingName!, info := type.binderInfo, value, head }
    values := values.push value
    type := type.bindingBody!.consumeMData
  return (found, (type.instantiateRev values).cleanupAnnotations.headBeta)

/-- With a new unknown for each argument. -/
def Claim.instance (claim : Claim) : MetaM Instance := do
  let source ← claim.source.constName?.elim (pure claim.source) mkConstWithFreshMVarLevels
  let mut (first, conclusion) ← opened (← instantiateMVars (← inferType source))
  let mut arguments := #[first]
  for selector in claim.path do
    let (own, rest) ← opened (← withDefault (select conclusion selector))
    (arguments, conclusion) := (arguments.push own, rest)
  return { claim, arguments, conclusion }

/-- The side that is rewritten, and then the other. -/
def Instance.sides (used : Instance) : MetaM (Expr × Expr) := do
  let some sides := sides? used.conclusion | failure
  return if used.claim.direction == .backward then sides.swap else sides

/-- Finds those of the instances that it can, and returns the rest. It fails if one does not exist. -/
def withoutFound (instances : Array MVarId) : MetaM (Array MVarId) := instances.filterM fun id => id.withContext do
  if ← id.isAssigned then return false
  match ← trySynthInstance (← id.getType) with
  | .some value => guard (← isDefEq (.mvar id) value); return false
  | .undef => return true
  | .none => failure

/-- After unification, makes a goal of each proof that is missing. Returns the instances that wait.
No proof is ever built, so what depends on one gets a stand-in. -/
def Instance.withGoals (used : Instance) : MetaM (Instance × Array MVarId) := do
  let classes := used.arguments.flatten.filter (·.info.isInstImplicit) |>.map (·.value.mvarId!)
  let waiting ← withoutFound classes
  let arguments ← used.arguments.mapM <| Array.mapM fun argument => do
    let value ← instantiateMVars argument.value
    unless value.isMVar && !argument.info.isInstImplicit do return { argument with value, isOpen := value.hasExprMVar }
    let type := (← instantiateMVars (← inferType value)).cleanupAnnotations
    unless ← isProp type do return { argument with value, isOpen := true }
    let standIn := .app (.const ``lcProof []) type
    value.mvarId!.assign standIn
    return { argument with value := standIn, goal := (← mkFreshExprSyntheticOpaqueMVar type).mvarId! }
  return ({ used with arguments, conclusion := ← instantiateMVars used.conclusion }, waiting)

def Instance.goals (used : Instance) : Array MVarId := used.arguments.flatten.filterMap (·.goal)

end Sorryless.Chains
