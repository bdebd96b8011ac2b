import SorrylessWorker.Search.Formulas

/-! The sorts, symbols and definitions that the caller needs in order to run a formula. -/

open Lean Meta

namespace Sorryless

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
    translate (Program.function name xs (Program.code (mkAndN laws.toList)))
  modify (·.insertMany calls)
  return json% {name: $(nameJson name), fields: $fields, guard: $guard}

/-- For a type of numbers that wrap round, how many there are. -/
private def modulus? (type : Expr) : MetaM (Option Nat) := do
  let size (e : Expr) : MetaM (Option Nat) := return (← reduce e).rawNatLit?
  let words := [(8, ``UInt8, ``Int8), (16, ``UInt16, ``Int16), (32, ``UInt32, ``Int32), (64, ``UInt64, ``Int64),
    (System.Platform.numBits, ``USize, ``ISize)]
  match type.getAppFnArgs with
  | (``BitVec, #[width]) => return (← size width).filter (· ≤ 4096) |>.map (2 ^ ·)
  | (``Fin, #[count]) => return (← size count).filter (· > 0)
  | (name, _) => return words.find? (fun (_, unsigned, signed) => name == unsigned || name == signed) |>.map (2 ^ ·.1)

/-- For a library's set or map, whose fields no user would write: how it is made from a list. -/
private def collection? (type : Expr) : StateT NameSet FormulaM (Option Json) := do
  let .succ level ← getLevel type | return none
  let element ← mkFreshExprMVar (some (.sort (.succ level)))
  let some inst ← synthInstance? (mkApp2 (.const ``Insert [level, level]) element type) | return none
  let element ← instantiateMVars element
  let some empty ← synthInstance? (.app (.const ``EmptyCollection [level]) type) | return none
  let list ← mkAppM ``List #[element]
  let make ← withLocalDeclD `items list fun items => do
    mkLambdaFVars #[items] <| ← mkAppM ``List.foldr #[← mkAppOptM ``insert #[element, type, inst],
      ← mkAppOptM ``EmptyCollection.emptyCollection #[type, empty], items]
  let (code, calls) ← lambdaTelescope (← concrete make) fun xs body =>
    translate (Program.function ``insert xs (Program.code body))
  modify (·.insertMany calls)
  return json% {items: $(← sortOf list), make: $code}

private def sortJson (project : NameSet) (type : Expr) : StateT NameSet FormulaM Json := do
  let isOpaque := type.isFVar
  let tested ← concrete type
  let shape ← whnfD (if isOpaque then tested else type)
  let common := json% {is_opaque: $isOpaque, name: $(shape.getAppFn.constName?.map nameJson)}
  if shape.isProp then return common.setObjVal! "name" "Prop"
  if let some (domain, range) := shape.arrow? then
    let common := if type.isAppOf `Set then common.setObjVal! "name" "Set" else common
    return common.mergeObj (json% {domain: $(← sortOf domain), range: $(← sortOf range)})
  let collected := (·.map (common.setObjVal! "collection")) <$> collection? type
  if shape.isAppOf ``Quot then return (← collected).getD common
  let some (.inductInfo info) := shape.getAppFn.constName?.bind (← getEnv).find? | return common
  if info.numIndices > 0 || [``Nat, ``Int, ``String].contains info.name then return common
  let inProject := isInProject project (← getEnv) info.name
  unless inProject || info.name == ``List do
    if let some json ← collected then return json
  return common.mergeObj <| json% {
    constructors: $(← info.ctors.mapM (constructorJson shape)), modulus: $(← modulus? (← whnfD tested))}

private def hasRules (name : Name) : MetaM Bool :=
  pure (![``Eq, ``HEq, ``And, ``Or, ``Iff, ``Exists, ``True, ``False].contains name) <&&> isInductivePredicate name

private def symbolJson (project : NameSet) (function : Expr) (arity : Nat) :
    StateT NameSet FormulaM Json := do
  let (code, calls) ← lambdaBoundedTelescope (← concrete function) arity fun xs body =>
    translate (Program.function (body.getAppFn.constName?.getD `fun) xs (Program.code body))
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
      has_rules: $(← head.elim (pure false) (hasRules ·)),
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
        else try (sortJson project type).run calls catch _ => pure unknown
      (sorts, calls) := (sorts.push json, more)
      ref.modify ({ · with sentSorts := s.sentSorts + 1 })
    else if let some name := calls.toList.find? (!s.definitions.contains ·) then
      let (json, more) ← translate (Program.definition name)
      let isOwn := isInProject project (← getEnv) name
      (definitions, calls) := ((name.toString, json.setObjVal! "in_project" isOwn) :: definitions, calls.insertMany more)
      ref.modify fun s => { s with definitions := s.definitions.insert name }
    else break
  return json% {sorts: $sorts, symbols: $symbols, definitions: $(Json.mkObj definitions)}

/-- A proposition in terms of what the project's names for its conjuncts stand for. -/
private partial def exposed (project : NameSet) (e : Expr) : MetaM Expr := do
  match e.cleanupAnnotations.headBeta with
  | .letE _ _ value body _ => exposed project (body.instantiate1 value)
  | e =>
    let some name := e.getAppFn.constName? | return e
    if [``And, ``Or, ``Not].contains name then return mkAppN e.getAppFn (← e.getAppArgs.mapM (exposed project))
    unless isInProject project (← getEnv) name && !(← isRecursiveDefinition name) && !(← isMatcher name) do return e
    (← withTransparency .default (unfoldDefinition? e)).elim (pure e) (exposed project)

/-- The parts of a conclusion whose values tell a reader why it fails. -/
private def sidesOf (conclusion : Expr) : FormulaM (List (String × Json)) := do
  let parts := (← asApplication? conclusion).elim #[] (·.2) |>.filter fun part => part.hasFVar && !part.isFVar
  let sides ← parts.mapM fun part => do return ((← ppExpr part).pretty 100000, ← termOf part)
  return [("sides", toJson sides)]

/-- `purpose` is `conjectures`, `counterexamples` or `instances`, for counterexamples among those too. -/
def formulaOf (project : NameSet) (goal : MVarId) (purpose : String) : FormulaM Json := do
  let statement ← closedStatement goal
  if statement.approxDepth > 200 then throwError "it is nested too deeply to be tested"
  let reading : Reading := if purpose == "conjectures" then {} else
    { isWhole := true, variesInstances := purpose == "instances", expose := exposed project, details := sidesOf }
  withLCtx {} #[] <| withParameters do
    let clause ← clauseOf statement reading
    return (← news project).setObjVal! "clause" clause

end Sorryless
