import SorrylessWorker.Loops.Candidates
import SorrylessWorker.Search.Conjectures
import SorrylessWorker.Search.Exports
import SorrylessWorker.Search.Tactics

/-! A loop and its candidates as the caller can run them, and the chosen invariant as a lemma. -/

open Lean Meta Elab

namespace Sorryless

private def line (e : Expr) : MetaM String := return (← ppExpr e).pretty 100000

def loopsJson (project : NameSet) (goal : MVarId) : MetaM Json := do
  let target ← instantiateMVars (← goal.getType)
  toJson <$> (← loopsIn project goal).mapM fun (kind, call) => do
    let items := if kind == "fold" then call.appArg! else if kind == "for" then call.appArg!.getRevArg! 2 else call.getAppFn
    return json% {kind: $kind, subject: $(← line items), is_in_target: $(call.occurs target)}

private def locals : MetaM (Array Expr) :=
  return (← getLCtx).foldl (init := #[]) fun xs decl => if decl.isImplementationDetail then xs else xs.push decl.toExpr

/-- The hypotheses that speak of the loop, and are so a part of what is claimed of its result. -/
private def aboutLoop (call : Expr) : MetaM (Array Expr) := do
  (← locals).filterM fun x => do return call.occurs (← instantiateMVars (← inferType x))

/-- The goal as a function of the loop's result. A variable that the loop does not read is
quantified in it if a hypothesis bounds it, as `x ∈ xs` does. Also gives the locals that are left. -/
private def claimOf (goal : MVarId) (call : Expr) : MetaM (Expr × Array Expr) := do
  let mut inside ← aboutLoop call
  let claim (inside : Array Expr) := do instantiateMVars (← mkForallFVars ((← locals).filter inside.contains) (← goal.getType))
  for x in (← locals).reverse do
    if call.containsFVar x.fvarId! || (← Program.isErased x) then continue
    let more := inside ++ (← collectForwardDeps #[x] false)
    let body ← claim (more.filter (· != x))
    if !call.hasAnyFVar (more.contains <| .fvar ·) && (← Program.boundOf true x body).isSome then inside := more
  return (.lam `result (← inferType call) (← kabstract (← claim inside) call) .default, (← locals).filter (!inside.contains ·))

/-- What a tactic makes of a statement, or the statement itself if the tactic fails or proves it. -/
private def restated (statement : Expr) (tactic : Syntax) : MetaM Expr := do
  let goal ← mkFreshExprSyntheticOpaqueMVar statement
  let run := Term.TermElabM.run' (ctx := { errToSorry := false }) (Tactic.run goal.mvarId! (Tactic.withoutRecover (Tactic.evalTactic tactic)))
  let [left] ← run <|> pure [] | return statement
  instantiateMVars (← left.getType)

private def loopJson (kind : String) (call claim : Expr) (definitions : Array Name) (views : Array Syntax)
    (taken : Array Name) : FormulaM Json := fun ref => do
  let inputs ← (← locals).filterM (notM <| isProof ·)
  let type ← inferType call
  withLocalDeclsDND (taken.map (·, .const ``True [])) fun _ =>
  withLoop kind call definitions fun loop => withRoles loop fun roles =>
  withVariable `result type fun result => withComponents result #[] fun parts whole => do
    let terms (es : Array Expr) : MetaM Json := toJson <$> es.mapM (termOf · ref)
    let goal ← piecesOf parts (← views.mapM (restated (claim.beta #[whole])))
    let body ← piecesOf #[] #[roles.body]
    let done := roles.walked.toArray.map (·.2.2)
    let candidates ← (← roles.candidates inputs goal body).filterMapM fun (e, weight, isDirect) =>
      try return some (Json.arr #[← termOf e ref, weight, isDirect]) catch _ => return none
    let walked ← roles.walked.mapM fun (rest, whole, done) => do
      let passed := mkNatSub (← mkAppM ``List.length #[whole]) (← mkAppM ``List.length #[rest])
      terms #[done, ← mkAppM ``List.take #[passed, whole], ← mkEq whole (← mkAppM ``HAppend.hAppend #[done, rest])]
    let given ← loop.proofs.mapM inferType
    let bound ← loop.items.toArray.mapM fun items => do mkLe loop.state[0]! (← mkAppM ``List.length #[items])
    return json% {
      state: $(← terms loop.state), start: $(← terms loop.start), walked: $walked, given: $(← terms (given ++ bound)),
      again: $(← termOf loop.again ref), body: $(← wholeTermOf loop.body ref),
      result: $(← termOf result ref), claim: $(← wholeTermOf (claim.beta #[result]) ref),
      candidates: $candidates, guards: $(← terms (← roles.guards)),
      numbers: $(← terms (← Roles.numbersOf (inputs ++ done ++ loop.state))),
      measures: $(← terms (← if kind == "while" then roles.measures body else pure #[]))}

/-- The goal's variables and hypotheses as a clause, with one of its loops. `views` are tactics that
put the claim in the forms that candidates are taken from. -/
def exportLoop (project : NameSet) (goal : MVarId) (index : Nat) (definitions : Array Name) (views : Array Syntax) :
    FormulaM Json := do
  let some (kind, call) := (← loopsIn project goal)[index]? | throwError "no such loop"
  let (claim, outside) ← claimOf goal call
  let needed ← outside.filterM fun x => isProof x <&&> pure (kind != "recursion" || (call.app claim).containsFVar x.fvarId!)
  let statement ← instantiateMVars (← mkForallFVars outside (mkApp2 (.const `loop []) call claim))
  let isPair (e : Expr) := e.isAppOfArity `loop 2
  -- A recursion's lemma is stated among all of the goal's locals, and its state must have the same names there.
  let taken ← ((← locals).filter fun x => kind == "recursion" && !outside.contains x).mapM (·.fvarId!.getUserName)
  let reading : Reading := {
    isWhole := true, expose := fun e => pure (if isPair e then .const ``True [] else e)
    details := fun pair => return [("loop", ← loopJson kind pair.appFn!.appArg! pair.appArg! definitions views taken)] }
  let needed ← needed.mapM (nameJson <$> ·.fvarId!.getUserName)
  withLCtx {} #[] <| withParameters do
    let clause ← clauseOf statement reading
    return (← news project).mergeObj (json% {clause: $clause, loop: $(clause.getObjValD "loop"), needed: $needed})

private def elaborated (stx : Syntax) (type : Expr) : MetaM Expr :=
  Term.TermElabM.run' (ctx := { errToSorry := false }) do
    instantiateMVars (← Term.withSynthesize (Term.elabTermEnsuringType stx type))

/-- Lean would print a binder that hides another name as `i_1`. -/
private partial def withFreshBinders (taken : List Name) : Expr → Expr
  | .forallE name type body info =>
    .forallE (fresh name) (withFreshBinders taken type) (withFreshBinders (fresh name :: taken) body) info
  | .lam name type body info => .lam (fresh name) type (withFreshBinders (fresh name :: taken) body) info
  | .app f a => .app (withFreshBinders taken f) (withFreshBinders taken a)
  | e => e
where fresh (name : Name) : Name :=
  if name.hasMacroScopes || name == `h then name else ([name, `k, `j, `l, `y, `z].find? (!taken.contains ·)).getD name

/-- For each term over these variables, the plainest text that Lean reads back as it. -/
def textsOf (scope : Goal) (variables : Array (String × Nat)) (terms : Array Json) : FormulaM (Array String) :=
  withLCtx {} #[] <| withParameters do
    let sorts := (← signature).sorts
    withLocalDeclsDND (variables.map fun (name, sort) => (name.toName, sorts[sort]!)) fun _ => terms.mapM fun term => do
      let e := withFreshBinders (variables.toList.map (·.1.toName)) (← withInstances (← termFrom term))
      let readsBack (text : String) : MetaM Bool := (do
        isDefEq e (← elaborated (← ofExcept (scope.parse Parser.termParser text)) (← inferType e))) <|> pure false
      let plain ← line e
      if e.getUsedConstants.contains ``lcProof then throwError "it has a proof in it"
      if ← readsBack plain then return plain
      (← (← printings (Format.text <$> line e)).findM? (readsBack ·)).getDM (throwError "it cannot be written")

/-- The goal for any state of a recursion that has the invariants. Also gives the call on that state,
and the arguments that the goal's target does not settle. -/
def invariantLemma (project : NameSet) (goal : MVarId) (index : Nat) (invariants : Array Syntax) :
    MetaM (Expr × String × Array (String × String)) := do
  let some (kind, call) := (← loopsIn project goal)[index]? | throwError "no such loop"
  let (inside, all) := (← aboutLoop call, ← locals)
  withLoop kind call #[] fun loop => loop.withDone fun walked => do
    let general (e : Expr) := do return (← kabstract (← instantiateMVars e) call).instantiate1 loop.call.get!
    let (target, facts) := (← general (← goal.getType), ← inside.mapM fun h => do general (← inferType h))
    let premises := (← invariants.mapM (elaborated · (.sort 0))) ++ facts
    let rec assuming (hs : Array Expr) : List Expr → MetaM Expr
      | [] => mkForallFVars hs target
      | premise :: rest => withVariable (.mkSimple s!"h{(hs.size + 1).toSubscriptString}") premise fun h => assuming (hs.push h) rest
    let done := walked.toArray.map (·.2.2)
    let binders := all.filter (!inside.contains ·) ++ loop.state ++ loop.proofs ++ done
    let statement ← instantiateMVars (← mkForallFVars binders (← assuming #[] premises.toList) (usedOnly := true))
    check statement
    let values := all.zip all ++ loop.state.zip loop.start ++ (← done.mapM fun x => do return (x, ← mkListLit (← inferType x).appArg! []))
    let unsettled ← values.filterM fun (x, _) => notM (Program.isErased x) <&&>
      pure (!target.containsFVar x.fvarId! && premises.any (·.containsFVar x.fvarId!))
    return (statement, ← line loop.call.get!, ← unsettled.mapM fun (x, value) => return (← line x, ← line value))

end Sorryless
