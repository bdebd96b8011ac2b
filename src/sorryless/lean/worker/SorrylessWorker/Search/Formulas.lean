import SorrylessWorker.Frontend.Document
import SorrylessWorker.Search.Programs

/-!
Goals as first-order formulas that the caller can test.

A *symbol* is a function with its types and instances filled in, such as `++` on `List α`.
Anything that is not first-order, such as a `match`, is a symbol too, of the variables in it.
Type variables and their instances are *parameters*, which stand for `Nat` or `Int` in tests.
Sorts and symbols are numbered, and keep their numbers from one goal to the next.
-/

open Lean Meta

namespace Sorryless

structure Parameter where
  decl : LocalDecl
  /-- What it stands for in tests. -/
  value : Expr

structure Signature where
  parameters : Array Parameter := #[]
  sorts : Array Expr := #[.sort 0, .const ``Bool [], .const ``Nat []]
  /-- Each is a function of its arguments, with their number. -/
  symbols : Array (Expr × Nat) := #[]
  definitions : NameSet := {}
  /-- How many of the sorts and symbols the caller has been told about. -/
  sentSorts : Nat := 0
  sentSymbols : Nat := 0

abbrev FormulaM := ReaderT (IO.Ref Signature) MetaM

def signature : FormulaM Signature := do (← read).get

/-- Universe variables as they are in tests, and in a disproof: small enough to hold `Nat`. -/
def smallLevels (e : Expr) : Expr :=
  let names := (collectLevelParams {} e).params.toList
  e.instantiateLevelParams names <| names.map fun name =>
    if (e.find? (· == .sort (.param name))).isSome then 1 else 0

def assumed (proposition : Expr) : Expr := .app (.const ``lcProof []) proposition

def concrete (e : Expr) : FormulaM Expr := do
  let parameters := (← signature).parameters
  return smallLevels (e.replaceFVars (parameters.map (·.decl.toExpr)) (parameters.map (·.value)))

def withParameters {α} (action : FormulaM α) : FormulaM α := do
  let outer ← getLCtx
  let decls := (← signature).parameters.toList.map (·.decl) |>.filter (!outer.contains ·.fvarId)
  let inner := decls.foldl (init := outer) fun context decl =>
    context.mkLocalDecl decl.fvarId decl.userName decl.type decl.binderInfo
  withLCtx' inner (withLocalInstances decls action)

def sortOf (type : Expr) : FormulaM Nat := do
  let type ← whnfR type.cleanupAnnotations
  (← read).modifyGet fun s => match s.sorts.idxOf? type with
    | some index => (index, s)
    | none => (s.sorts.size, { s with sorts := s.sorts.push type })

def symbolOf (function : Expr) (arity : Nat) : FormulaM Nat := do
  (← read).modifyGet fun s => match s.symbols.idxOf? (function, arity) with
    | some index => (index, s)
    | none => (s.symbols.size, { s with symbols := s.symbols.push (function, arity) })

private def isParameter (id : FVarId) : FormulaM Bool :=
  return (← signature).parameters.any (·.decl.fvarId == id)

private def variablesIn (e : Expr) : FormulaM (Array Expr) := do
  return (← (collectFVars {} e).fvarIds.filterM (notM <| isParameter ·)).map .fvar

/-- `e` as a function of the arguments that hold data, if the rest is free of variables. -/
def asApplication? (e : Expr) : FormulaM (Option (Expr × Array Expr)) := do
  let head := e.getAppFn
  let args := e.getAppArgs
  if let some (premise, conclusion) := e.arrow? then
    unless ← isProp premise do return none
    let implies := Expr.lam `p (.sort 0) (.lam `q (.sort 0) (.forallE `h (.bvar 1) (.bvar 1) .default) .default) .default
    return (implies, #[premise, conclusion])
  unless head.isFVar || head.isConst && !(← isMatcherApp e) && e.nat?.isNone do return none
  let params := (← getFunInfoNArgs head args.size).paramInfo
  let isData (arg : Expr) (param : ParamInfo) : FormulaM Bool :=
    pure param.isExplicit <&&> notM (Program.isErased arg)
  let places ← (Array.range args.size).filterM fun i => params[i]?.elim (pure true) (isData args[i]!)
  let isVariable ← head.fvarId?.elim (pure false) (notM <| isParameter ·)
  let given := (if isVariable then #[head] else #[]) ++ places.map (args[·]!)
  withLocalDeclsDND (← given.mapM fun arg => return (`x, ← whnfR (← inferType arg).cleanupAnnotations)) fun xs => do
    let (head, own) := if isVariable then (xs[0]!, xs[1:].toArray) else (head, xs)
    let mut args := (places.zip own).foldl (fun args (i, x) => args.set! i x) args
    -- The instance in `if p` and `decide p` depends on `p`, which is now any proposition.
    if e.isAppOf ``ite && args.size > 2 then args := args.set! 2 (.app (.const ``Classical.propDecidable []) args[1]!)
    if e.isAppOfArity ``decide 2 then args := args.set! 1 (.app (.const ``Classical.propDecidable []) args[0]!)
    let function ← mkLambdaFVars xs (mkAppN head args)
    return if (← variablesIn function).isEmpty then some (function, given) else none

/-- `e` as a function of its variables and, if it is a `match`, of what that looks at. -/
private def asOpaque (e : Expr) : FormulaM (Expr × Array Expr) := do
  let matched := (← matchMatcherApp? e).filter (·.discrInfos.all (·.hName?.isNone))
  let calls := (matched.elim #[] (·.discrs)).filter (!·.isFVar)
  withLocalDeclsDND (← calls.mapM fun call => return (`x, ← inferType call)) fun xs => do
    let e := e.replace fun part => (calls.idxOf? part).map (xs[·]!)
    let variables ← (← variablesIn e).filterM (notM <| isProof ·)
    -- A proof inside a term, as in `xs[i]`, plays no part in its value.
    let proofs ← (← variablesIn e).filterM (isProof ·)
    let e := e.replaceFVars proofs (← proofs.mapM fun h => do return assumed (← inferType h))
    return (← mkLambdaFVars variables e, variables.map (·.replaceFVars xs calls))

/-- A variable is its name and sort; any other term is a symbol and its arguments. -/
partial def termOf (e : Expr) : FormulaM Json := withIncRecDepth do
  checkSystem "translating"
  let e := e.cleanupAnnotations.headBeta
  if let .fvar id := e then
    unless ← isParameter id do
      return json% {name: $(nameJson (← id.getUserName)), sort: $(← sortOf (← id.getType))}
  if e.isAppOfArity ``Nat.succ 1 then return ← termOf (mkNatAdd e.appArg! (mkNatLit 1))
  let (function, args) ← (← asApplication? e).getDM (asOpaque e)
  return json% {symbol: $(← symbolOf function args.size), args: $(← args.mapM termOf)}

/-- One symbol for the whole term, so that only the branches that are taken run. -/
def wholeTermOf (e : Expr) : FormulaM Json := do
  let (function, args) ← asOpaque e
  return json% {symbol: $(← symbolOf function args.size), args: $(← args.mapM termOf)}

/-- What a type variable, an instance or a size such as the `n` of `Fin n` is in tests. -/
private def valueFor (type : Expr) (rest : Expr) : FormulaM Expr := do
  if (← isClass? type).isSome then return ← synthInstance (← concrete type)
  if type.isConstOf ``Nat then return mkNatLit 3
  unless type.isSort do throwError "a value that types depend on cannot be varied"
  for candidate in [``Nat, ``Int, ``Bool].map (Expr.const · []) do
    let fits ← forallTelescope (← concrete (rest.instantiate1 candidate)) fun xs _ => xs.allM fun x => do
      let type ← inferType x
      pure ((← isClass? type).isNone || type.hasFVar) <||> (·.isSome) <$> synthInstance? type
    if fits then return candidate
  throwError "no small type has the instances that are asked for"

private def parameterFor (name : Name) (type rest : Expr) : FormulaM Parameter := do
  let isInstance := (← isClass? type).isSome
  let known := (← signature).parameters
  if let some found := known.find? fun p => p.decl.type == type && (isInstance || p.decl.userName == name) then
    return found
  let decl := .cdecl 0 ⟨.num `_parameter known.size⟩ name type (if isInstance then .instImplicit else .implicit) .default
  let parameter := { decl, value := ← valueFor type rest }
  (← read).modify fun s => { s with parameters := s.parameters.push parameter }
  return parameter

/-- Whether the type of a later variable depends on the one that `body` is under. -/
private def isSize (body : Expr) : MetaM Bool :=
  withLocalDeclD `n (.const ``Nat []) fun n => forallTelescope (body.instantiate1 n) fun xs _ =>
    xs.anyM fun x => notM (isProof x) <&&> (·.containsFVar n.fvarId!) <$> inferType x

/-- How a statement is taken apart. -/
structure Reading where
  /-- Each hypothesis is one term, so that its own quantifiers are run exactly. -/
  isWhole : Bool := false
  /-- An instance with no laws, such as `BEq α`, is a variable. -/
  variesInstances : Bool := false
  /-- Applied to each hypothesis and to the conclusion. -/
  expose : Expr → MetaM Expr := pure
  /-- More fields for the clause, given its conclusion. -/
  details : Expr → FormulaM (List (String × Json)) := fun _ => pure []

/-- Whether a class has only operations, and no other instance under its binder speaks of it. -/
def isLawless (type body : Expr) : MetaM Bool := do
  let some name ← isClass? type | return false
  unless isStructure (← getEnv) name && type.hasFVar do return false
  forallTelescope (getStructureCtor (← getEnv) name).type (fun xs _ => xs.allM (notM <| isProof ·)) <&&>
    withLocalDeclD `inst type fun inst => forallTelescope (body.instantiate1 inst) fun xs _ => xs.allM fun x => do
      let other ← inferType x
      pure !other.containsFVar inst.fvarId! <||> isProp other <&&> (·.isNone) <$> isClass? other

/-- The classes that say that an instance of `type` behaves, the likeliest to be meant first.
They take just that instance, and hold of the usual one for `tested`. -/
private def lawsOf (type tested : Expr) : MetaM (Array String) := do
  let env ← getEnv
  let some own := type.getAppFn.constName? | return #[]
  let names := (classExtension.getState env).outParamMap.toList.toArray.map (·.1)
  let found ← names.filterM fun name => do
    let some info := env.find? name | return false
    let .forallE _ _ (.forallE _ asked (.sort .zero) _) _ := info.type | return false
    pure (asked.isAppOf own) <&&> try (·.isSome) <$> synthInstance? (← mkAppOptM name #[tested.appArg!, none])
      catch _ => pure false
  let rank (name : Name) := if name.getString! == "Lawful" ++ own.getString! then 100
    else (getStructureParentInfo env name).size
  (found.qsort (rank · > rank ·)).mapM fun name => return s!"{name} {← ppExpr type.appArg!}"

/-- A statement as its binders, in order, and its conclusion. A hypothesis is a clause itself. -/
partial def clauseOf (e : Expr) (reading : Reading := {}) (binders : Array Json := #[]) : FormulaM Json := do
  let hypothesis (type : Expr) : FormulaM Json := do
    unless reading.isWhole do return ← clauseOf type
    return json% {binders: [], conclusion: $(← termOf (← reading.expose type))}
  match e.cleanupAnnotations.headBeta with
  | .letE _ _ value body _ => clauseOf (body.instantiate1 value) reading binders
  | .forallE name type body _ =>
    let type := type.cleanupAnnotations
    let isVaried ← pure reading.variesInstances <&&> isLawless type body
    let isFixed ← pure (type.isSort && !type.isProp) <||> (·.isSome) <$> isClass? type
      <||> pure (type.isConstOf ``Nat) <&&> isSize body
    let name := name.eraseMacroScopes
    if isFixed && !isVaried then
      let { decl, value } ← parameterFor name type body
      let text := if decl.binderInfo.isInstImplicit then "inferInstance" else toString value.getAppFn
      let text := (value.nat?.map toString).getD text
      return ← withParameters <| clauseOf (body.instantiate1 decl.toExpr) reading
        (binders.push (json% {name: $(nameJson name), fixed: $text}))
    let name := (← getLCtx).getUnusedName name
    let next (value : Expr) (role : Json) :=
      clauseOf (body.instantiate1 value) reading (binders.push (role.setObjVal! "name" (nameJson name)))
    if let some size := type.app1? ``Fin then
      -- Sorts do not depend on values, so an index is a number and a hypothesis.
      if reading.isWhole && !(← variablesIn size).isEmpty then
        return ← withLocalDeclD name Nat.mkType fun i => do
          let bound ← mkLt i size
          next (← mkAppOptM ``Fin.mk #[size, i, assumed bound])
            (json% {sort: $(← sortOf Nat.mkType), hypothesis: $(← hypothesis bound)})
    let role ← if ← isProp type then pure (json% {hypothesis: $(← hypothesis type)})
      else pure (json% {sort: $(← sortOf type)})
    let role ← if isVaried then pure (role.setObjVal! "laws" (toJson (← lawsOf type (← concrete type)))) else pure role
    withLocalDeclD name type (next · role)
  | conclusion =>
    let term ← termOf (← reading.expose conclusion)
    return Json.mkObj ([("binders", toJson binders), ("conclusion", term)] ++ (← reading.details conclusion))

/-- A goal as a statement that stands alone. -/
def closedStatement (goal : MVarId) : MetaM Expr := do
  let locals := (← getLCtx).foldl (init := #[]) fun xs decl =>
    if decl.isImplementationDetail then xs else xs.push decl.toExpr
  instantiateMVars (← mkForallFVars locals (← goal.getType))

end Sorryless
