import SorrylessWorker.Frontend.Holes

/-! Running a tactic on a saved goal. This is a filter for search, and never a verdict. -/

open Lean Elab Meta

namespace Sorryless

/-- `heartbeats` is in Lean's usual thousands; zero means no limit. -/
def Goal.run {α} (goal : Goal) (token : IO.CancelToken) (action : MetaM α) (heartbeats := 0) :
    IO (Except String α) := do
  let { env, options, currNamespace, openDecls, ngen, mctx, .. } := goal.context
  let options := maxHeartbeats.set (Elab.async.set options false) heartbeats
  let context : Core.Context := {
    fileName := "", fileMap := default, options, currNamespace, openDecls, cancelTk? := token,
    maxRecDepth := maxRecDepth.get options, maxHeartbeats := Core.getMaxHeartbeats options,
    initHeartbeats := ← IO.getNumHeartbeats }
  let state : Core.State := { env := env.setExporting false, ngen, auxDeclNGen := goal.auxNames }
  let result ← ((goal.id.withContext action).run' {} { mctx } |>.run' context state).toBaseIO
  if ← token.isSet then throw (IO.userError "interrupted")
  match result with
  | .ok value => return .ok value
  | .error error => return .error (if error.isMaxHeartbeat then "exhausted" else "failed")

def Goal.run! {α} (goal : Goal) (token : IO.CancelToken) (action : MetaM α) : IO α := do
  let explained : MetaM (Except String α) :=
    tryCatchRuntimeEx (.ok <$> action) fun error => .error <$> error.toMessageData.toString
  IO.ofExcept (← IO.ofExcept (← goal.run token explained))

def Goal.parse (goal : Goal) (parser : Parser.Parser) (text : String) : Except String Syntax :=
  let { env, options, currNamespace, openDecls, .. } := goal.context
  Compat.parseAll parser.fn { env, options, currNamespace, openDecls } text

/-- Whether it is a theorem that a person would name in a proof. -/
def isUsable (env : Environment) (name : Name) : Bool :=
  Compat.isTheorem env name && !(userName name).isInternalDetail
    && !Linter.isDeprecated env name && !isReservedName env name && !Compat.isInstance env name
    && !(env.find? name.getPrefix matches some (.ctorInfo _))
    && !isAuxRecursor env name.getPrefix && !(name matches .str _ "brecOn")

/-- Lean calls the hypothesis of an induction on `Nat` plain `a`. -/
private def isInductive (tag : String) (decl : LocalDecl) : MetaM Bool := do
  let root := decl.userName.eraseMacroScopes.toString
  pure (root.startsWith "ih" || root.endsWith "_ih" || root == "a" && tag == "succ") <&&> isProp decl.type

private def usualNames (type : Expr) : List String :=
  if type.isSort then if type.isProp then ["p", "q", "r"] else ["α", "β", "γ"]
  else if type.isForall then if type.getForallBody.isProp then ["p", "q", "r"] else ["f", "g"]
  else if type.isAppOf ``List || type.isAppOf ``Array then ["xs", "ys", "zs"]
  else if type.isConstOf ``Nat then ["n", "m", "k"]
  else ["x", "y", "z"]

/-- The name that a person would give to a new hypothesis: the one that its binder has, or else
such as `xs` for the tail of `xs`. Of several induction hypotheses, each has a number. -/
private def nameFor (parent : LocalContext) (tag : String) (inductions : Nat) (decl : LocalDecl) : MetaM Name := do
  let root := decl.userName.eraseMacroScopes.toString
  let locals ← getLCtx
  let isFree (name : Name) : MetaM Bool := do
    return !locals.usesUserName name && (← resolveGlobalName name).isEmpty
  let isChosen := (root.front.isAlpha || isLetterLike root.front) && !["a", "x", "w", "head", "tail", "val"].contains root
  let stems ← if decl.binderInfo.isInstImplicit || root == "inst" then pure ["inst"]
    else if ← isInductive tag decl then pure ["ih"]
    else if ← isProp decl.type then pure (if root.startsWith "h" then [root, "h"] else ["h"])
    else
      let gone := parent.decls.toList.filterMap id |>.filter fun old =>
        old.type == decl.type && !old.userName.hasMacroScopes && !locals.usesUserName old.userName
      let gone := gone.map (·.userName.toString)
      let own := if isChosen then [root] else []
      pure ((if decl.type.isConstOf ``Nat then gone ++ own else own ++ gone) ++ usualNames decl.type)
  let numbered := (List.range (locals.size + 1)).map fun n => s!"{stems.head!}{(n + 1).toSubscriptString}"
  let names := if stems == ["ih"] && inductions > 1 then numbered else stems ++ numbered
  return (← (names.map String.toName).findM? isFree).getD decl.userName

/-- Names every hypothesis that cannot be referred to, in the order that `rename_i` would. -/
def nameHypotheses (parent : LocalContext) (tag : String) (goal : MVarId) :
    MetaM (MVarId × Array Name) := do
  let mut goal := goal
  let mut names := #[]
  let locals := (← goal.getDecl).lctx
  let unnamed := locals.decls.toList.reduceOption.filter (·.userName.hasMacroScopes)
  let inductions := (← goal.withContext (unnamed.filterM (isInductive tag))).length
  for decl in locals do
    let isShadowed := (locals.findFromUserName? decl.userName).all (·.fvarId != decl.fvarId)
    if !decl.isImplementationDetail && (decl.userName.hasMacroScopes || isShadowed) then
      let name ← goal.withContext (nameFor parent tag inductions decl)
      goal ← goal.rename decl.fvarId name
      names := names.push name
  return (goal, names)

/-- A hash of a term under `depth` binders, without its proofs and its bound variables' names.
Lean's own hash has too few bits, and differs from one process to the next for free variables. -/
private partial def hashOf (depth : Nat) (e : Expr) :
    StateRefT (Std.HashMap (Expr × Nat) UInt64) MetaM UInt64 := do
  if let some known := (← get)[(e, depth)]? then return known
  let node (kind : String) (parts : Array Expr) := do return hash (kind, ← parts.mapM (hashOf depth))
  let binder (kind : String) (parts : Array Expr) (body x : Expr) := do
    return mixHash (← node kind parts) (← hashOf (depth + 1) (body.instantiate1 x))
  let bound := Name.num .anonymous depth
  let result ← if ← (isProof e <|> pure false : MetaM Bool) then node "proof" #[] else match e with
    | .mdata _ inner => hashOf depth inner
    | .fvar id => do node s!"local {← id.getUserName}" #[]
    | .mvar _ => node "unknown" #[]
    | .app .. => node "apply" (e.getAppArgs.push e.getAppFn)
    | .proj _ index inner => node s!"field {index}" #[inner]
    | .lam _ type body _ => withLocalDeclD bound type (binder "fun" #[type] body)
    | .forallE _ type body info => withLocalDeclD bound type (binder s!"all {repr info}" #[type] body)
    | .letE _ type value body _ => withLetDecl bound type value (binder "let" #[type, value] body)
    | atom => node (toString atom) #[]
  modify (·.insert (e, depth) result)
  return result

/-- Equal for goals that have the same target, and the same hypotheses under the same names. -/
private def keyOf (goal : MVarId) : MetaM UInt64 := goal.withContext do
  let locals := (← getLCtx).decls.toList.reduceOption.filter (!·.isImplementationDetail)
  let terms := (← goal.getType) :: locals.flatMap fun decl => decl.type :: decl.value?.toList
  let hashes ← (terms.mapM fun term => do hashOf 0 (← instantiateMVars term)).run' {}
  return hash (locals.map fun decl => (decl.userName, decl.isLet), hashes)

structure Subgoal where
  goal : Goal
  key : UInt64
  /-- Its label after `induction … with`. -/
  tag : String
  text : String
  /-- The names given to its inaccessible hypotheses. -/
  names : Array Name

def Goal.subgoal (parent : Goal) (id : MVarId) (coupled : List MVarId := []) : MetaM Subgoal := do
  let tag := ((← id.getTag).eraseMacroScopes.componentsRev.head?.map toString).getD ""
  let (id, names) ← nameHypotheses (← getLCtx) tag id
  id.setTag .anonymous
  let text := toString (← Meta.ppGoal id)
  let context := { parent.context with env := ← getEnv, mctx := ← getMCtx, ngen := ← getNGen }
  let goal := { context, id, auxNames := (← getThe Core.State).auxDeclNGen, coupled }
  let key ← coupled.foldlM (fun key other => mixHash key <$> keyOf other) (← keyOf id)
  return { goal, key, tag, text, names }

/-- The constants in a proof, looking through the lemmas that tactics made on the way. -/
private partial def usedBy (old : Environment) (proof : Expr) : CoreM (Array Name) :=
  proof.getUsedConstants.flatMapM fun name => do
    if old.contains name || isReservedName old name then return #[name]
    ((← getConstInfo name).value? (allowOpaque := true)).elim (pure #[]) (usedBy old)

private def mostCoupled := 9

private def isProposition (id : MVarId) : MetaM Bool := id.withContext do isProp (← id.getType)

private def isSettled (id : MVarId) : MetaM Bool := id.withContext do
  let terms := (← getLCtx).decls.toList.reduceOption.flatMap fun decl => decl.type :: decl.value?.toList
  let hasUnknown ← ((← id.getType) :: terms).anyM fun term => Expr.hasExprMVar <$> instantiateMVars term
  pure !hasUnknown <&&> isProposition id

structure Applied where
  left : Array Subgoal
  /-- The constants that the step used, if it left no goal or is to list them. -/
  used : Array Name
  /-- How many propositions the tactic itself has left. -/
  opened : Nat

/-- Goals are searched apart, so none may share an unknown with another. With `mayCouple`, all from
the first that has one are a single goal, on whose first part the next tactic runs. -/
def Goal.apply (goal : Goal) (tactic : Syntax) (listsUsed mayCouple := false) : MetaM Applied := do
  let own ← Term.TermElabM.run' (ctx := { declName? := goal.context.parentDecl?, errToSorry := false }) <|
    Term.withSynthesize <| Tactic.run goal.id (Tactic.withoutRecover (Tactic.evalTactic tactic))
  -- An unknown may have been settled only in part, and what is left of it is a goal too.
  let waiting ← goal.coupled.flatMapM fun id => Array.toList <$> getMVars (.mvar id)
  let waiting ← waiting.filterM fun id => return !(← id.isDelayedAssigned)
  let left := (own ++ waiting).eraseDups
  let proof ← instantiateMVars (.mvar goal.id)
  if (← Core.getMessageLog).hasErrors || proof.hasSyntheticSorry then failure
  -- The declaration itself is among the hypotheses, and would prove anything by circular use.
  if (← getLCtx).any fun decl => decl.isAuxDecl && proof.containsFVar decl.fvarId then failure
  if left.isEmpty then
    if proof.hasExprMVar then failure
    return ⟨#[], ← usedBy goal.context.env proof, 0⟩
  let apart := (← left.mapM isSettled).findIdx not
  let rest := left.drop apart
  if let first :: others := rest then
    unless mayCouple && others.length ≤ mostCoupled && (← isProposition first) do failure
  -- What a step has built around its new goals is not put in place until those are closed.
  let used ← if !listsUsed then pure #[] else withoutModifyingMCtx do
    left.forM (·.admit (synthetic := false))
    usedBy goal.context.env (← instantiateMVars (.mvar goal.id))
  let opened := (← own.filterM isProposition).length
  let subgoals ← (left.take apart).toArray.mapM (goal.subgoal ·)
  return ⟨subgoals ++ (← rest.head?.toArray.mapM (goal.subgoal · rest.tail)), used, opened⟩

/-- What tactics have recorded since `enableInfoTree`. -/
private def records : MetaM (Array CustomInfo) :=
  return (← getInfoTrees).toArray.flatMap recordsIn

/-- For each argument of the last `simp` in a script, whether any of its runs used it. -/
def usedArguments : MetaM (Array Bool) := do
  let runs := (← records).filterMap fun record =>
    (Compat.usedSimpArguments? record).map ((Span.of record.stx).start, ·)
  let last := runs.foldl (max · ·.1) 0
  let masks := runs.filter (·.1 == last) |>.map (·.2)
  return masks.foldl (Array.zipWith or) (masks[0]?.getD #[])

/-- The scripts that a tactic such as `exact?` offers in its own place. -/
def Goal.suggestions (goal : Goal) (tactic : Syntax) : MetaM (Array String) := do
  enableInfoTree
  discard <| goal.apply tactic (mayCouple := true)
  return (← records).flatMap Compat.suggested

end Sorryless
