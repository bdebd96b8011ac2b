import SorrylessWorker.Evidence.Statements

/-!
The way back from formulas: the symbols that a conjecture may be made of, a conjecture as a goal,
and a goal as a lemma. Nothing here is trusted, since a lemma is judged from its text.
-/

open Lean Meta

namespace Sorryless

private def get (α) [FromJson α] (json : Json) (key : String) : MetaM α :=
  ofExcept (json.getObjValAs? α key)

private def sortAt (index : Nat) : FormulaM Expr := return (← signature).sorts[index]!

private def classically (proposition : Expr) : Expr :=
  .app (.const ``Classical.propDecidable []) proposition

/-- The constant, or numeral, applied to `xs`, if that has the type `result`. -/
private def applied? (name : String) (xs : Array Expr) (result : Expr) : OptionT MetaM Expr := do
  if let some n := name.toNat? then return ← mkNumeral result n
  guard ((← getEnv).contains name.toName)
  let function ← mkConstWithFreshMVarLevels name.toName
  let (args, binders, type) ← forallMetaTelescope (← inferType function)
  let explicit := (args.zip binders).filter (·.2.isExplicit)
  guard (explicit.size == xs.size)
  guard (← withReducible <| isDefEq type result <&&> (explicit.zip xs).allM fun ((arg, _), x) => do
    isDefEq (← inferType arg) (← inferType x) <&&> isDefEq arg x)
  for arg in args, binder in binders do
    if binder.isInstImplicit then
      let wanted ← instantiateMVars (← inferType arg)
      let found ← if wanted.isAppOf ``Decidable then pure (classically wanted.appArg!)
        else OptionT.mk (synthInstance? wanted)
      guard (← isDefEq arg found)
  let e ← instantiateMVars (mkAppN function args)
  guard !e.hasMVar
  return e

/-- For each wish, the symbol of that name on those sorts, or null if there is none. -/
def symbolsFor (project : NameSet) (wishes : Array Json) : FormulaM Json :=
  withLCtx {} #[] <| withParameters do
    let found ← wishes.mapM fun wish => do
      let types ← (← get (Array Nat) wish "args").mapM sortAt
      withLocalDeclsDND (types.map (`x, ·)) fun xs => do
        let attempt := applied? (← get String wish "name") xs (← sortAt (← get Nat wish "result"))
        let made : MetaM (Option Expr) := withNewMCtxDepth (try attempt.run catch _ => pure none)
        let some e ← made | return Json.null
        let term ← termOf e
        let isDirect := (← get (Array Json) term "args").size == xs.size
        return if isDirect then term.getObjValD "symbol" else .null
    return (← news project).setObjVal! "found" (toJson found)

/-- The defining equations of a symbol, or the rules of one that is an inductive predicate. -/
def equationsOf (project : NameSet) (symbol : Nat) (wantsRules : Bool) : FormulaM Json :=
  withLCtx {} #[] <| withParameters do
    let (function, arity) := (← signature).symbols[symbol]!
    let name ← lambdaBoundedTelescope function arity fun _ body => pure body.getAppFn.constName?
    let lookUp (name : Name) : MetaM (Option (Array Name)) :=
      if wantsRules then return (← getConstInfoInduct name).ctors.toArray else Compat.equations? name
    let equations : Option (Array Name) ← try name.bindM (lookUp ·) catch _ => pure none
    let clauses ← (equations.getD #[]).filterMapM fun equation => withNewMCtxDepth do
      let (args, _, type) ← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels equation))
      let some lhs := if wantsRules then some type else type.eq?.map (·.2.1) | return none
      let type ← mkArrowN (← (← args.filterM (isProof ·)).mapM (inferType ·)) type
      let (_, _, call) ← lambdaMetaTelescope function arity
      unless ← withReducible (isDefEq call lhs) do return none
      lambdaTelescope (← abstractMVars (← instantiateMVars type) (levels := false)).expr fun xs body => do
        some <$> clauseOf (← mkForallFVars xs body) { isWhole := wantsRules }
    return (← news project).setObjVal! "clauses" (toJson clauses)

/-- A definition with variables for its explicit arguments, if it then gives a value of `type`. -/
private def operation? (name : Name) (type : Expr) : FormulaM (Option Json) := withNewMCtxDepth do
  let function ← mkConstWithFreshMVarLevels name
  let (args, binders, result) ← forallMetaTelescope (← inferType function)
  unless ← withReducible (isDefEq result type) do return none
  let explicit := (args.zip binders).filter (·.2.isExplicit) |>.map (·.1)
  let types ← explicit.mapM fun arg => do instantiateMVars (← inferType arg)
  if ← types.anyM fun type => pure (type.hasMVar || type.isSort) <||> isProp type then return none
  withLocalDeclsDND (types.map (`x, ·)) fun xs => do
    let some e ← (applied? name.toString xs type).run | return none
    let term ← termOf e
    unless (← get (Array Json) term "args").size == xs.size do return none
    return toJson (term.getObjValD "symbol", toString (← unresolveNameGlobal name))

private def operationLimit := 8

/-- The project's functions that give a value of a sort, each as a symbol and a name to write.
They are those of this file, and of the modules that define what the goal speaks of. -/
def operationsOn (project : NameSet) (goal : MVarId) (sort : Nat) : FormulaM Json := do
  let (env, type) := (← getEnv, ← sortAt sort)
  let modules := (← closedStatement goal).getUsedConstants.filter (isInProject project env) |>.filterMap env.getModuleIdxFor?
  let names := env.constants.map₂.toList.map (·.1) ++
    modules.toList.eraseDups.flatMap (env.header.moduleData[·.toNat]!.constNames.toList)
  let candidates := names.filter fun name => !(userName name).isInternalDetail && !Compat.isInstance env name &&
    !env.isProjectionFn name && (env.find? name).any fun info =>
      getOriginalConstKind? env name == some .defn && !isAuxRecursor env name &&
      info.type.getForallBody.getAppFn.constName? == type.getAppFn.constName?
  withLCtx {} #[] <| withParameters do
    let found ← (candidates.mergeSort (!Name.lt · ·)).take operationLimit |>.filterMapM fun name =>
      try operation? name type catch _ => pure none
    return (← news project).setObjVal! "operations" (toJson found)

partial def termFrom (term : Json) : FormulaM Expr := do
  if let .ok name := term.getObjValAs? String "name" then
    return (← getLocalDeclFromUserName name.toName).toExpr
  let args ← (← get (Array Json) term "args").mapM termFrom
  return (← signature).symbols[← get Nat term "symbol"]!.1.beta args

private partial def clauseFrom (clause : Json) (done := 0) : FormulaM Expr := do
  let some binder := (← get (Array Json) clause "binders")[done]?
    | termFrom (clause.getObjValD "conclusion")
  let type ← match binder.getObjValAs? Nat "sort" with
    | .ok sort => sortAt sort
    | .error _ => clauseFrom (binder.getObjValD "hypothesis")
  withLocalDeclD (← get String binder "name").toName type fun x => do
    mkForallFVars #[x] (← clauseFrom clause (done + 1))

/-- A symbol such as `if` decides any proposition classically, where source has a real instance. -/
def withInstances (e : Expr) : MetaM Expr := transform e (post := fun e => do
  unless e.isAppOfArity ``Classical.propDecidable 1 do return .done e
  return .done (← synthInstance (← inferType e)))

/-- A statement as a goal, with its binders introduced. -/
def goalOf (statement : Expr) : MetaM MVarId := withLCtx {} #[] do
  return (← (← mkFreshExprSyntheticOpaqueMVar statement).mvarId!.introNP statement.getForallArity).2

/-- A clause as a goal of its own, with its binders introduced. -/
def conjecture (clause : Json) : FormulaM MVarId := withLCtx {} #[] do
  let statement ← withParameters do
    let body ← withInstances (← clauseFrom clause)
    mkForallFVars ((← signature).parameters.map (·.decl.toExpr)) body (usedOnly := true)
  if statement.hasFVar || statement.hasMVar || statement.getUsedConstants.contains ``lcProof then
    throwError "it cannot stand alone"
  check statement
  goalOf statement

private def asConstant (name : Name) (type : Expr) : ConstantVal :=
  { name, type, levelParams := (collectLevelParams {} type).params.toList }

/-- Lets a tactic use a lemma that is in no file yet. -/
def assume (name : Name) (type : Expr) : CoreM Unit := do
  unless (← getEnv).contains name do
    addDecl (.axiomDecl { asConstant name type with isUnsafe := false })

private def binderGroups (xs : Array Expr) : MetaM (List Format) := do
  let decls ← xs.toList.mapM (·.fvarId!.getDecl)
  (decls.splitBy fun a b => a.type == b.type && a.binderInfo == b.binderInfo).mapM fun group => do
    let type ← ppExpr group.head!.type
    let typed := f!"{" ".intercalate (group.map (·.userName.toString))} : {type}"
    return match group.head!.binderInfo with
      | .instImplicit => f!"[{type}]"
      | .default => f!"({typed})"
      | _ => f!"\{{typed}}"

/-- What would follow the name in a theorem that states the goal. -/
def lemmaOf (goal : MVarId) : MetaM Json := do
  let type ← closedStatement goal
  let header := asConstant `theorem type
  withLCtx {} #[] do
    -- Universes are left for Lean to name, since the file may have any name declared already.
    let general := type.instantiateLevelParams header.levelParams (← mkFreshLevelMVars header.levelParams.length)
    let texts ← forallTelescope general fun xs conclusion => printings <|
      withOptions (·.setBool `pp.mvars false) do
        let binders := Format.fill (Format.joinSep (← binderGroups xs) .line)
        return f!"{binders} :\n{← ppExpr conclusion}"
    return toJson texts

end Sorryless
