import SorrylessWorker.Chains.Moves
import SorrylessWorker.Chains.Script
import SorrylessWorker.Search.Tactics

/-! The state of a search for a chain, and the node that a move leads to. -/

open Lean Meta

namespace Sorryless.Chains

/-- A goal that a chain has yet to close. -/
structure Aim where
  id : MVarId
  shape : Shape
  facts : Facts
  /-- That of the steps which lead to it. -/
  cost : Nat
  /-- The hashes of the goals at which those were taken. -/
  above : List UInt64
  distance : Nat := 0
  /-- One step seems to close it. -/
  isNear := false
  /-- The turns at which it and those goals were taken up, if they had no unknown. -/
  turns : List Nat := []
  deriving Inhabited

/-- An equation is the same goal whichever way round it stands. -/
def Aim.hash (aim : Aim) : UInt64 := mixHash aim.facts.hash <|
  if (sides? aim.shape.term).isSome then aim.shape.parts.foldl (fun sum part => sum + if part.size > 0 then part.hash else 0) 0
  else aim.shape.hash

/-- A proof in the making. Its next step is at the first of its `aims`. -/
structure Node where
  mctx : MetavarContext
  aims : Array Aim
  instances : Array MVarId := #[]
  /-- The arguments that are yet to be settled. -/
  unknowns : Array Expr := #[]
  steps : List (MVarId × Step) := []

/-- What a closed goal took is forgotten, since the others do not depend on it. -/
def Node.cost (node : Node) : Nat :=
  let distances := node.aims.map (·.distance)
  node.aims.foldl (max · ·.cost) 0 + (2 * distances.foldl max 0 + 3 * distances.sum) / 5

/-- Items by their costs. -/
abbrev Queue (α) := Array (List α)

def Queue.put {α} (queue : Queue α) (cost : Int) (item : α) : Queue α := queue.modify cost.toNat (item :: ·)

def Queue.take {α} (queue : Queue α) : Option α × Queue α :=
  match queue.findIdx? (!·.isEmpty) with
  | some cost => (queue[cost]!.head?, queue.modify cost List.tail)
  | none => (none, queue)

structure Chain where
  script : String
  /-- The constants that its steps name. -/
  constants : Array String
  deriving ToJson

structure Setting where
  root : Goal
  premises : Premises
  barred : NameSet
  equations : NameMap Name
  finishers : Array (String × Syntax)

structure Progress where
  /-- A node with the moves that it has left, or with none if it has not been looked at. -/
  waiting : Queue (Node × Option (List Move)) := .replicate Cost.dearest []
  unfinished : Queue (Node × Nat) := .replicate Cost.dearest []
  seen : Std.HashSet UInt64 := {}
  /-- The turns whose goals have been proved, so that the other ways to prove them are of no use. -/
  done : Std.HashSet Nat := {}
  /-- On how many terms each theorem has been tried. One that fits everywhere is seldom right. -/
  tries : Std.HashMap Expr Nat := {}
  rewrites : Std.HashMap (UInt64 × UInt64) (Array (Entry × Fit × Move)) := {}
  /-- The instance of a claim at a term, if that leaves nothing open, and none if there is none. -/
  instances : Std.HashMap (Claim × Expr) (Option Instance) := {}
  /-- Whether each finisher that has run on a goal has closed it. -/
  finished : Std.HashMap (UInt64 × Nat) Bool := {}
  /-- The heartbeats that each finisher has taken, and how often it has run. -/
  spent : Array (Nat × Nat)
  found : Option Chain := none
  turn : Nat := 0

abbrev SearchM := ReaderT Setting (StateRefT Progress MetaM)

/-- The limit is in Lean's usual thousands. -/
def attempt {α} (heartbeats : Nat) (action : SearchM α) : SearchM (Option α) :=
  withCurrHeartbeats <| withTheReader Core.Context ({ · with maxHeartbeats := 1000 * heartbeats }) do
    tryCatchRuntimeEx (some <$> action) fun _ => pure none

def runTactic (id : MVarId) (tactic : Syntax) : SearchM (List MVarId) := do
  let context := { declName? := (← read).root.context.parentDecl?, errToSorry := false }
  Core.resetMessageLog
  let left ← Elab.Term.TermElabM.run' (ctx := context) <| Elab.Term.withSynthesize <|
    Elab.Tactic.run id (Elab.Tactic.withoutRecover (Elab.Tactic.evalTactic tactic))
  guard !(← Core.getMessageLog).hasErrors
  return left

def parsed (text : String) : SearchM Syntax := do
  ofExcept ((← read).root.parse Parser.Tactic.tacticSeq text)

private def introduced (aim : Aim) (shown : Expr) : SearchM (Aim × Step) := do
  let (variables, next) ← (← aim.id.replaceTargetDefEq shown).introN shown.getForallArity
  let (id, names) ← nameHypotheses (← getLCtx) "" next
  id.withContext do
    let hasImplicit ← variables.anyM fun own => return (← own.getBinderInfo) matches .implicit | .instImplicit
    return ({ aim with id, facts := ← factsHere }, .intro names hasImplicit id)

/-- Adds a goal to the node, unless a fact or its own form closes it. It fails at a repeated goal. -/
partial def Node.add (node : Node) (aim : Aim) : SearchM Node := aim.id.withContext do
  let term := (← instantiateMVars (← aim.id.getType)).cleanupAnnotations.headBeta
  let after (step : Step) := { node with steps := (aim.id, step) :: node.steps }
  if term.isForall then
    let (next, step) ← introduced aim term
    return ← (after step).add next
  let shape := Shape.of (← getEnv) { term }
  let closing := (← read).premises.closing? (← getEnv) aim.facts shape
  let distance := aim.facts.distanceTo shape
  let aim := { aim with shape, distance := closing.elim distance (min distance <| · / 2), isNear := closing.isSome }
  unless term.hasExprMVar do
    if let some (fact, _) := aim.facts.stated.find? (·.2.hash == shape.hash) then
      if ← isDefEq term (← fact.getType) then return after (.apply ⟨{ source := .fvar fact }, #[#[]], term⟩)
    if let (some (left, right), #[a, b]) := (sides? term, shape.parts.extract (shape.parts.size - 2)) then
      if ← pure (a.hash == b.hash) <&&> withReducibleAndInstances (isDefEq left right) then return after .same
    guard !aim.above.contains aim.hash
  return { node with aims := node.aims.push aim }

/-- Goals with no unknown go first, the nearest leading. Of the others, the one that says most does. -/
private def Aim.order (aim : Aim) : Int :=
  if !aim.shape.term.hasExprMVar then aim.distance
  else if aim.isNear then Cost.dearest - aim.shape.size else 2 * Cost.dearest - aim.shape.size

/-- The node after a step at its first goal. What settles an unknown is charged to the other goals. -/
def Node.after (node : Node) (cost : Nat) (step : Step) (goals : Array MVarId) (waiting : Array MVarId := #[]) :
    SearchM Node := do
  let aim := node.aims[0]!
  let (kept, changed) := (node.aims.drop 1).partition fun other =>
    !(aim.shape.term.hasExprMVar && other.shape.term.hasExprMVar)
  let new := goals.map fun id => { aim with id, cost := aim.cost + cost, above := aim.hash :: aim.above }
  let changed := changed.map fun other => { other with cost := max other.cost aim.cost + cost }
  let instances ← withoutFound (node.instances ++ waiting)
  let next ← (new ++ changed).foldlM Node.add { node with aims := #[], instances, steps := (aim.id, step) :: node.steps }
  let aims := next.aims.insertionSort (·.order < ·.order) ++ kept
  let opened := match step with
    | .apply used | .rewrite used _ => used.arguments.flatten.filter (fun own => own.isOpen && !own.info.isInstImplicit) |>.map (·.value)
    | _ => #[]
  let unknowns := (← (node.unknowns ++ opened).mapM instantiateMVars).filter (·.hasExprMVar)
  -- One that no goal has will never be settled.
  guard <| unknowns.all fun unknown => !unknown.isMVar || aims.any (unknown.occurs ·.shape.term)
  return { next with aims, unknowns }

private def isAllowed (claim : Claim) : SearchM Bool := do
  let some name := claim.source.constName? | return true
  let env ← getEnv
  if (← read).barred.contains name then return false
  return (← read).premises.named.contains name || (env.find? name matches some (.ctorInfo _)) || isUsable env name

private def countTry (claim : Claim) : SearchM Unit :=
  modify fun progress => { progress with tries := progress.tries.alter claim.source (some <| ·.getD 0 + 1) }

private def instanceAt (claim : Claim) (term : Expr) : SearchM (Instance × Array MVarId) := do
  if let some known := (← get).instances[(claim, term)]? then return (← known.getDM failure, #[])
  modify fun progress => { progress with instances := progress.instances.insert (claim, term) none }
  countTry claim
  let used ← claim.instance
  let pattern := (← used.sides).1
  guard (pattern.toHeadIndex == term.toHeadIndex && (← withReducibleAndInstances (isDefEq pattern term)))
  let (used, waiting) ← used.withGoals
  let isClosed := used.goals.isEmpty && !used.conclusion.hasMVar && !used.arguments.flatten.any (·.value.hasMVar)
  modify fun progress => { progress with
    instances := if isClosed then progress.instances.insert (claim, term) used else progress.instances.erase (claim, term) }
  return (used, waiting)

def Node.moved (node : Node) (move : Move) : SearchM Node := do
  let aim := node.aims[0]!
  match move.action with
  | .intro =>
    let (next, step) ← introduced aim (← whnf aim.shape.term)
    Node.after { node with aims := node.aims.set! 0 { aim with facts := next.facts } } move.cost step #[next.id]
  | .apply claim mayUnfold =>
    guard (← isAllowed claim)
    countTry claim
    let used ← claim.instance
    guard (← withTransparency (if mayUnfold then .default else .instances) (approxDefEq (isDefEq used.conclusion aim.shape.term)))
    let (used, waiting) ← used.withGoals
    node.after move.cost (.apply used) used.goals waiting
  | .rewrite claim subterm =>
    guard (← isAllowed claim)
    if subterm.term.hasLooseBVars then
      guard claim.path.isEmpty
      countTry claim
      let arrow := if claim.direction == .backward then "← " else ""
      let text := s!"simp only [{arrow}{← nameOf (← read).equations claim.source}]"
      let left ← runTactic aim.id (← parsed text)
      return ← node.after move.cost (.tactic text left.head? claim.source.constName?) left.toArray
    let (used, waiting) ← instanceAt claim subterm.term
    let result := (← used.sides).2.headBeta
    let alike := aim.shape.all.filter (·.hash == subterm.hash) |>.map (·.term)
    let target ← Core.betaReduce (aim.shape.term.replace fun term => if alike.contains term then result else none)
    let next := (← mkFreshExprSyntheticOpaqueMVar target).mvarId!
    node.after move.cost (.rewrite used next) (used.goals.push next) waiting

end Sorryless.Chains
