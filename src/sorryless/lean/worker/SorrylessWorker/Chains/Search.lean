import SorrylessWorker.Chains.Nodes

/-!
A best-first search for a short chain of theorems that are applied or rewritten with.

It unifies, but runs few tactics and builds no proof, so it tries thousands of steps in a second.
A chain counts once Lean has run its script.
-/

open Lean Meta

namespace Sorryless.Chains

private def stepHeartbeats := 40
private def finisherHeartbeats := 300
private def scriptHeartbeats := 1500

/-- Finishers wait while they have had this much of the time. -/
private def finishersPercent := 40

/-- Keeps the briefest script for a finished node that Lean accepts. -/
private def write (node : Node) : SearchM Unit := do
  let { root, equations, .. } ← read
  let constants := node.steps.toArray.filterMap fun
    | (_, .apply used) | (_, .rewrite used _) => used.claim.source.constName?.map toString
    | (_, .tactic _ _ constant) => constant.map toString
    | _ => none
  for detail in [Detail.least, .settled, .explicit, .stepwise] do
    let script ← attempt scriptHeartbeats do
      setMCtx node.mctx
      let script ← Writing.script { steps := node.steps, detail, equations } root.id
      setMCtx root.context.mctx
      Core.resetMessageLog
      guard (← root.id.withContext (root.apply (← parsed script))).left.isEmpty
      return script
    if let some script := script then return ← modify ({ · with found := some { script, constants } })

/-- `node` has come of a step at the goal of `aim`. -/
private def offer (node : Node) (aim : Aim) : SearchM Unit := do
  let node := { node with mctx := ← getMCtx }
  if node.aims.isEmpty then return ← write node
  let key := node.aims.foldl (· + ·.hash) 0
  modify fun progress => { progress with
    done := progress.done.insertMany (aim.turns.filter fun turn => node.aims.all (!·.turns.contains turn)) }
  unless (← get).seen.contains key do
    modify fun progress => { progress with
      seen := progress.seen.insert key, waiting := progress.waiting.put node.cost (node, none) }

private def rewritesAt (aim : Aim) (shape : Shape) : SearchM (Array (Entry × Fit × Move)) := do
  let key := (aim.facts.hash, shape.hash)
  if let some known := (← get).rewrites[key]? then return known
  let found := rewritesOf (← getEnv) (← read).premises aim.facts shape
  modify fun progress => { progress with rewrites := progress.rewrites.insert key found }
  return found

private def movesAt (aim : Aim) : SearchM (List Move) := do
  let (env, premises) := (← getEnv, (← read).premises)
  let mut moves ← applications premises aim.facts aim.shape aim.above.length
  let mut seen : Std.HashSet UInt64 := {}
  for shape in aim.shape.all do
    if seen.contains shape.hash || shape.term.hasExprMVar then continue
    seen := seen.insert shape.hash
    for (entry, _, move) in ← rewritesAt aim shape do
      -- A ranked theorem that is about the whole goal is among the applications.
      if move.promise < Cost.worstRewrite && (entry.cost == 0 || shape.hash != aim.shape.hash) then
        moves := moves.push { move with action := .rewrite entry.claim shape }
  if (sides? aim.shape.term).isSome && !aim.shape.term.hasExprMVar then
    let #[left, right] := aim.shape.parts.extract (aim.shape.parts.size - 2) | failure
    moves := moves ++ (← rewritesAt aim left).filterMap (asConclusion env premises aim.facts aim.shape right true)
      ++ (← rewritesAt aim right).filterMap (asConclusion env premises aim.facts aim.shape left false)
  let { tries, instances, .. } ← get
  let priced := moves.filterMap fun move => do
    let dearer (claim : Claim) : Move :=
      let more := if claim.source.isFVar then 0 else Cost.tried * (tries.getD claim.source 0 + 1).log2
      { move with cost := move.cost + more, promise := move.promise + more }
    match move.action with
    | .intro => move
    | .apply claim _ => if claim.source.constName?.bind env.find? matches some (.ctorInfo _) then move else dearer claim
    | .rewrite claim shape => guard !(instances[(claim, shape.term)]? matches some none); dearer claim
  return priced.toList.mergeSort (·.promise ≤ ·.promise)

/-- A finisher that has proved slow on this goal's kind waits for longer. -/
private def awaitFinisher (node : Node) (index : Nat) : SearchM Unit := modify fun progress =>
  let (heartbeats, runs) := progress.spent[index]!
  let wait := Cost.slowFinisher * (heartbeats / runs + 1).log2 + Cost.laterFinisher * index
  { progress with unfinished := progress.unfinished.put (node.cost - node.aims[0]!.distance / 2 + wait) (node, index) }

private def advance (node : Node) (moves : Option (List Move)) : SearchM Unit := do
  let turn := (← get).turn
  let isTakenUp := moves.isNone && !node.aims[0]!.shape.term.hasExprMVar
  let node := if isTakenUp then { node with aims := node.aims.modify 0 fun aim => { aim with turns := turn :: aim.turns } } else node
  let aim := node.aims[0]!
  setMCtx node.mctx
  let rest ← aim.id.withContext do
    match moves with
    | some (move :: rest) =>
      (← attempt stepHeartbeats (node.moved move)).forM (offer · aim)
      return rest
    | _ =>
      modify fun progress => { progress with turn := progress.turn + 1 }
      if isTakenUp && !aim.above.isEmpty then
        for index in [:(← read).finishers.size] do awaitFinisher node index
      return (← attempt 0 (movesAt aim)).getD []
  if let next :: _ := rest then
    modify fun progress => { progress with waiting := progress.waiting.put (node.cost + next.promise) (node, rest) }

private def finish (node : Node) (index : Nat) : SearchM Unit := do
  let (aim, (text, tactic)) := (node.aims[0]!, (← read).finishers[index]!)
  setMCtx node.mctx
  unless (← get).finished.contains (aim.hash, index) do
    let start ← IO.getNumHeartbeats
    let left ← attempt finisherHeartbeats (runTactic aim.id tactic)
    let heartbeats := ((← IO.getNumHeartbeats) - start) / 1000
    modify fun progress => { progress with
      finished := progress.finished.insert (aim.hash, index) (left matches some []),
      spent := progress.spent.modify index fun (sum, runs) => (sum + heartbeats, runs + 1) }
    setMCtx node.mctx
  if (← get).finished[(aim.hash, index)]! then
    if let some next ← attempt 0 (node.after 0 (.tactic text none none) #[]) then offer next aim

private def Node.isWanted (node : Node) : SearchM Bool := return !node.aims[0]!.turns.any (← get).done.contains

private def run (heartbeats : Nat) : SearchM Unit := do
  let (start, root) := (← IO.getNumHeartbeats, (← read).root.id)
  let aim := { id := root, shape := default, facts := ← factsHere, cost := 0, above := [] }
  offer (← Node.add { mctx := ← getMCtx, aims := #[] } aim) aim
  while (← get).found.isNone do
    Core.checkInterrupted
    let spent := ((← IO.getNumHeartbeats) - start) / 1000
    if spent ≥ heartbeats then return
    let isIdle := (← get).waiting.all (·.isEmpty)
    if isIdle || 100 * ((← get).spent.map (·.1)).sum < finishersPercent * spent then
      let due ← modifyGet fun progress => let (due, unfinished) := progress.unfinished.take; (due, { progress with unfinished })
      if let some (node, index) := due then
        if ← node.isWanted then finish node index
        continue
    let due ← modifyGet fun progress => let (due, waiting) := progress.waiting.take; (due, { progress with waiting })
    let some (node, moves) := due | return
    if ← node.isWanted then advance node moves

/-- What the caller gives a search. -/
structure Request where
  /-- Theorems and definitions with their costs, the cheapest first. -/
  ranked : Array (String × Nat)
  /-- Theorems that must not be used. -/
  barred : Array String
  /-- Tactics that may close what a chain leaves. -/
  finishers : Array String
  deriving BEq, Hashable, FromJson

/-- So many of the first theorems may fit by unfolding definitions. -/
private def mostUnfolded := 30

/-- `heartbeats` is in Lean's usual thousands. -/
def search (root : Goal) (library : Index Entry) (request : Request) (heartbeats : Nat) : MetaM (Option Chain) := do
  let mut (entries, named, equations) := (#[], NameSet.empty, ({} : NameMap Name))
  let mut likeliest := #[]
  for (text, cost) in request.ranked, rank in [:request.ranked.size] do
    let name := text.toName
    let some info := (← getEnv).find? name | continue
    let isDefinition := info.isDefinition && !Compat.isTheorem (← getEnv) name
    for own in ← if isDefinition then (·.getD #[]) <$> Compat.equations? name else pure #[name] do
      let found ← entriesOf (.const own []) [(← getConstInfo own).type] (max cost 1)
      entries := entries ++ if isDefinition then found.filter (·.claim.direction == .forward) else found
      named := named.insert own
      if isDefinition then equations := equations.insert own name
      else if rank < mostUnfolded then likeliest := likeliest ++ found
  let simp ← getSimpTheorems
  let premises := { ranked := indexOf (← getEnv) entries, named, likeliest, library, isSimp := (simp.isLemma <| .decl ·) }
  let finishers := request.finishers.filterMap fun text => (root.parse Parser.Tactic.tacticSeq text).toOption.map (text, ·)
  let setting := { root, premises, barred := request.barred.foldl (·.insert ·.toName) {}, equations, finishers }
  let (_, progress) ← (attempt 0 (run heartbeats)).run setting |>.run { spent := finishers.map fun _ => (0, 1) }
  return progress.found

end Sorryless.Chains
