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
  sorts : Array Expr := #[.sort 0, .const ``Bool []]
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
private def asApplication? (e : Expr) : FormulaM (Option (Expr × Array Expr)) := do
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

/-- A statement as its binders, in order, and its conclusion. A hypothesis is a clause itself. -/
partial def clauseOf (e : Expr) (binders : Array Json := #[]) : FormulaM Json := do
  match e.cleanupAnnotations.headBeta with
  | .letE _ _ value body _ => clauseOf (body.instantiate1 value) binders
  | .forallE name type body _ =>
    let type := type.cleanupAnnotations
    let isFixed ← pure (type.isSort && !type.isProp) <||> (·.isSome) <$> isClass? type
      <||> pure (type.isConstOf ``Nat) <&&> isSize body
    let name := name.eraseMacroScopes
    if isFixed then
      let { decl, value } ← parameterFor name type body
      let text := if decl.binderInfo.isInstImplicit then "inferInstance" else toString value.getAppFn
      let text := (value.nat?.map toString).getD text
      withParameters <| clauseOf (body.instantiate1 decl.toExpr)
        (binders.push (json% {name: $(nameJson name), fixed: $text}))
    else
      let name := (← getLCtx).getUnusedName name
      let role ← if ← isProp type then pure (json% {hypothesis: $(← clauseOf type)})
        else pure (json% {sort: $(← sortOf type)})
      withLocalDeclD name type fun x =>
        clauseOf (body.instantiate1 x) (binders.push (role.setObjVal! "name" (nameJson name)))
  | conclusion => return json% {binders: $binders, conclusion: $(← termOf conclusion)}

private def translate {α} (action : Program.M α) : FormulaM (α × NameSet) := do
  let ref ← read
  (action.run { sortOf := fun type => sortOf type ref }).run {}

private def constructorJson (type : Expr) (name : Name) : StateT NameSet FormulaM Json := do
  let ctor ← getConstInfoCtor name
  let applied := mkAppN (.const name type.getAppFn.constLevels!) type.getAppArgs[:ctor.numParams]
  let ctorType ← inferType applied
  let fields ← forallTelescope ctorType fun xs _ => xs.mapM fun x => do
    if ← isProof x then return none else some <$> sortOf (← inferType x)
  let (guard, calls) ← forallTelescope (← concrete ctorType) fun xs _ => do
    let laws ← (← xs.filterM (isProof ·)).mapM (inferType ·)
    translate (Program.function xs (Program.code (mkAndN laws.toList)))
  modify (·.insertMany calls)
  return json% {name: $(nameJson name), fields: $fields, guard: $guard}

private def sortJson (type : Expr) : StateT NameSet FormulaM Json := do
  let isOpaque := type.isFVar
  let tested ← concrete type
  let shape ← whnfD (if isOpaque then tested else type)
  let common := json% {is_opaque: $isOpaque, name: $(shape.getAppFn.constName?.map nameJson)}
  if shape.isProp then return common.setObjVal! "name" "Prop"
  if let some (domain, range) := shape.arrow? then
    return common.mergeObj (json% {domain: $(← sortOf domain), range: $(← sortOf range)})
  let some (.inductInfo info) := shape.getAppFn.constName?.bind (← getEnv).find? | return common
  if info.numIndices > 0 || [``Nat, ``Int, ``String].contains info.name then return common
  return common.setObjVal! "constructors" (toJson (← info.ctors.mapM (constructorJson shape)))

private def symbolJson (project : NameSet) (function : Expr) (arity : Nat) :
    StateT NameSet FormulaM Json := do
  let (code, calls) ← lambdaBoundedTelescope (← concrete function) arity fun xs body =>
    translate (Program.function xs (Program.code body))
  modify (·.insertMany calls)
  lambdaBoundedTelescope function arity fun xs body => do
    let head : Option Name ← if ← isMatcherApp body then pure none else pure body.getAppFn.constName?
    let name := if let some n := body.nat? then toString n
      else if body.isArrow then "→" else (head.map Name.toString).getD ""
    return json% {
      name: $name, key: $(toString function), code: $code, result: $(← sortOf (← inferType body)),
      args: $(← xs.mapM fun x => do sortOf (← inferType x)),
      in_project: $(head.any (isInProject project (← getEnv))),
      is_recursive: $(← head.elim (pure false) (isRecursiveDefinition ·)),
      is_constructor: $(body.nat?.isSome || (← isConstructorApp body))}

/-- Past this many, a type is taken to be one that has no end of sorts, and is not tested. -/
private def sortLimit := 200

/-- The sorts, symbols and definitions that the caller has not been told about yet. -/
def news (project : NameSet) : FormulaM Json := withParameters do
  let ref ← read
  let mut (sorts, symbols, definitions) := (#[], #[], [])
  let mut calls : NameSet := {}
  repeat
    checkSystem "translating"
    let s ← signature
    if let some (function, arity) := s.symbols[s.sentSymbols]? then
      let (json, more) ← (symbolJson project function arity).run calls
      (symbols, calls) := (symbols.push json, more)
      ref.modify ({ · with sentSymbols := s.sentSymbols + 1 })
    else if let some type := s.sorts[s.sentSorts]? then
      let unknown := (json% {is_opaque: true, name: null}, calls)
      let (json, more) ← if s.sentSorts > sortLimit then pure unknown
        else try (sortJson type).run calls catch _ => pure unknown
      (sorts, calls) := (sorts.push json, more)
      ref.modify ({ · with sentSorts := s.sentSorts + 1 })
    else if let some name := calls.toList.find? (!s.definitions.contains ·) then
      let (json, more) ← translate (Program.definition name)
      (definitions, calls) := ((name.toString, json) :: definitions, calls.insertMany more)
      ref.modify fun s => { s with definitions := s.definitions.insert name }
    else break
  return json% {sorts: $sorts, symbols: $symbols, definitions: $(Json.mkObj definitions)}

/-- A goal as a statement that stands alone. -/
def closedStatement (goal : MVarId) : MetaM Expr := do
  let locals := (← getLCtx).foldl (init := #[]) fun xs decl =>
    if decl.isImplementationDetail then xs else xs.push decl.toExpr
  instantiateMVars (← mkForallFVars locals (← goal.getType))

def formulaOf (project : NameSet) (goal : MVarId) : FormulaM Json := do
  let statement ← closedStatement goal
  if statement.approxDepth > 200 then throwError "it is nested too deeply to be tested"
  withLCtx {} #[] <| withParameters do
    let clause ← clauseOf statement
    return (← news project).setObjVal! "clause" clause

end Sorryless
