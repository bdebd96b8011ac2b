import SorrylessWorker.Evidence.Statements

/-! Steps that take unification to find: what follows from the facts, and a mutual induction's claim. -/

open Lean Meta

namespace Sorryless

private def mostDerived := 12

/-- Each way to meet the premises by facts, as the names of those facts. `finish` may turn one down. -/
private partial def meeting {α} (facts : Array (Name × Expr)) (finish : Array Name → MetaM (Option α))
    (used : Array Name) : List Expr → MetaM (Array α)
  | [] => Option.toArray <$> finish used
  | premise :: rest => facts.flatMapM fun (name, fact) => withoutModifyingMCtx do
    unless ← withReducible (isDefEq (← inferType premise) (← inferType fact)) do return #[]
    premise.mvarId!.assign fact
    meeting facts finish (used.push name) rest

/-- Theorems and general hypotheses, applied to facts, that give a fact that is new.
Each is a term to write, with the head of what it states. -/
def derivedFacts (theorems : Array Name) : MetaM (Array (String × String)) := do
  let given ← (← getPropHyps).mapM fun id => return (← id.getUserName, Expr.fvar id)
  let named ← theorems.mapM fun name => return (← unresolveNameGlobalAvoidingLocals name, ← mkConstWithFreshMVarLevels name)
  let known ← given.mapM (inferType ·.2)
  let facts := given ++ (← named.filterM fun (_, proof) => return !(← inferType proof).isForall)
  let found ← (given ++ named).flatMapM fun (name, rule) => do
    let (args, binders, conclusion) ← forallMetaTelescope (← inferType rule)
    let explicit := (args.zip binders).filter (·.2.isExplicit) |>.map (·.1)
    let premises ← explicit.filterM (isProof ·)
    if premises.isEmpty then return #[]
    let finish (used : Array Name) := do
      let stated ← instantiateMVars conclusion
      if stated.hasExprMVar || known.contains stated then return none
      let texts := explicit.toList.map fun arg => (premises.idxOf? arg).elim "_" (used[·]!.toString)
      return some (" ".intercalate (name.toString :: texts), (stated.getAppFn.constName?.map toString).getD "")
    meeting facts finish #[] premises.toList
  return found.take mostDerived

/-- Calls `use` with what a mutual induction concludes of each function. -/
private def withMembers {α} (principle : Name) (use : Array Expr → MetaM α) : MetaM α := do
  let rec conjuncts : Expr → Array Expr
    | .app (.app (.const ``And _) a) b => #[a] ++ conjuncts b
    | e => #[e]
  use (conjuncts (← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels principle))).2.2)

private def blockOf (env : Environment) (name : Name) : List Name :=
  (env.find? name).elim [] fun info => if info.isDefinition then info.all else []

/-- The term for a value of another type: each mutual function gives way to the one that takes it. -/
private partial def sibling (old new : Array Expr) (e : Expr) : MetaM Expr := do
  if let some index := old.idxOf? e then return new[index]!
  unless e.hasAnyFVar (old.contains <| .fvar ·) do return e
  if let .forallE name type body info := e then
    return ← withLocalDecl name info (← sibling old new type) fun x => do
      mkForallFVars #[x] (← sibling old new (body.instantiate1 x))
  let some head := e.getAppFn.constName? | failure
  let params := (← getFunInfoNArgs e.getAppFn e.getAppNumArgs).paramInfo
  let args ← ((e.getAppArgs.zip params).filter (·.2.isExplicit)).mapM (sibling old new ·.1)
  (head :: blockOf (← getEnv) head).firstM (mkAppM · args)

/-- For a call of a mutual function on variables: the principle, the goal said of each function in
its order, and the place of the goal itself. -/
def mutualClaims (goal : MVarId) (function : Name) : MetaM (Option Json) := do
  let some first := (blockOf (← getEnv) function).head? | return none
  let some call := (← instantiateMVars (← goal.getType)).find? fun e => e.isAppOf function && !e.hasLooseBVars && e.appArg!.isFVar
    | return none
  let unfolding ← realizeGlobalConstNoOverloadCore (first ++ `mutual_induct_unfolding)
  withMembers unfolding fun members => do
    let calls ← members.mapM (forallTelescope · fun xs motive => return (motive.appArg!.getAppFn.constName?, xs.map (motive.appArg!.getAppArgs.idxOf ·)))
    let some own := calls.findIdx? (·.1 == some function) | return none
    let varied := calls[own]!.2.map (call.getArg! ·)
    unless varied.all (·.isFVar) do return none
    let rest := (← collectForwardDeps varied true).filter (!varied.contains ·)
    let claim ← instantiateMVars (← mkForallFVars rest (← goal.getType))
    let texts ← members.mapIdxM fun index member => forallTelescope member fun xs _ => do
      let types ← xs.mapM fun x => do instantiateMVars (← inferType x)
      withLocalDeclsDND (types.mapIdx fun i type => (Name.mkSimple s!"x{(i + 1).toSubscriptString}", type)) fun xs => do
        let fitting ← varied.mapM fun old => xs.findM? fun x => do isDefEq (← inferType x) (← inferType old)
        let spare := xs.find? fun x => !fitting.contains (some x)
        let new := if index == own then xs else fitting.map fun x => (x <|> spare).getD xs[0]!
        let said ← sibling varied new claim <|> pure (.const ``True [])
        return (← withOptions (·.setBool `pp.funBinderTypes true) (ppExpr (← mkForallFVars xs said))).pretty 100000
    return Json.arr #[s!"{← unresolveNameGlobal first}.mutual_induct", toJson texts, own]

end Sorryless
