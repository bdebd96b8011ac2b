import SorrylessWorker.Loops.Shape

/-! Goals as term trees, and facts about the constants in them, for search to choose moves by. -/

open Lean Meta

namespace Sorryless

/-- Past this many nodes a tree is cut off, so that a huge goal cannot flood the wire. -/
private def treeLimit := 600

/-- A list of hundreds of items is as deep as it is long, which is more than its reader takes. -/
private def depthLimit := 60

private structure View where
  project : NameSet
  /-- The goal's own hypotheses, as opposed to variables bound inside the term. -/
  locals : LocalContext
  printsAll : Bool
  depth : Nat := 0

private abbrev TreeM := ReaderT View (StateRefT Nat MetaM)

private def deeper (view : View) : View := { view with depth := view.depth + 1 }

/-- The explicit arguments that are neither proofs nor types. -/
private def shownArguments (e : Expr) : MetaM (Array Expr) := do
  let params := (← getFunInfoNArgs e.getAppFn e.getAppNumArgs).paramInfo
  (e.getAppArgs.zip params).filterMapM fun (arg, param) => do
    let isShown ← pure param.isExplicit <&&> notM (isProof arg) <&&> (notM (isType arg) <||> isProp arg)
    return if isShown then arg else none

/-- A notation that breaks lines of its own accord cannot stand inside a tactic, and is left out. -/
private def oneLine (e : Expr) : MetaM String := do
  let text := (← ppExpr e).pretty 100000
  unless text.contains '\n' do return text
  return (← withOptions (·.setBool `pp.notation false) (ppExpr e)).pretty 100000

/-- Printing every subterm is slow, so without `printsAll` only the terms that most tactics may be
told about have `text` and `type`. -/
private partial def tree (e : Expr) (wantsText := false) : TreeM Json := withReader deeper do
  let e := e.cleanupAnnotations.headBeta
  let view ← read
  let node (kind name : String) (args : Array Json := #[]) (wantsText := wantsText) : TreeM Json := do
    let isClosed := !e.hasAnyFVar (!view.locals.contains ·)
    let isPrinted ← pure wantsText <||> pure (view.printsAll && kind != "other") <&&> notM (isProp e)
    unless isPrinted && isClosed do return json% {kind: $kind, name: $name, args: $args}
    return json% {
      kind: $kind, name: $name, args: $args, text: $(← oneLine e),
      type: $((← whnfD (← inferType e)).getAppFn.constName?.map nameJson)}
  let arguments (textFor : Nat → Bool) : TreeM (Array Json) := do
    (← shownArguments e).mapIdxM fun index arg => tree arg (textFor index)
  let size ← modifyGet fun size => (size, size + 1)
  if size > treeLimit || view.depth > depthLimit then return ← node "other" ""
  if let some n := e.nat? <|> e.rawNatLit? then return ← node "literal" (toString n)
  if let some matched ← matchMatcherApp? e then
    let cases ← matched.alts.mapM (tree ·)
    return ← node "match" "" #[← node "scrutinees" "" (← matched.discrs.mapM (tree · true)) false,
      ← node "cases" "" cases false]
  match e.getAppFn with
  | .fvar id =>
    let kind := if view.locals.contains id then "local" else "bound"
    node kind (← id.getUserName).toString (← arguments fun _ => false)
  | .const name _ =>
    let isCall ← pure (isInProject view.project (← getEnv) name) <||> isRecursiveDefinition name
    let isCondition := [``ite, ``dite, ``cond].contains name
    let isRelation ← pure (name != ``Eq) <&&> isInductivePredicate name
      <&&> (·.numIndices > 0) <$> getConstInfoInduct name
    let isRead := [``GetElem.getElem, ``GetElem?.getElem!, ``GetElem?.getElem?].contains name
    let isNonlinear := [``HMul.hMul, ``HDiv.hDiv, ``HMod.hMod, ``HPow.hPow].any (e.isAppOfArity · 6) &&
      e.appArg!.int?.isNone && (name != ``HMul.hMul || e.appFn!.appArg!.int?.isNone)
    node "constant" name.toString (← arguments fun index => isRelation || isNonlinear || isCondition && index == 0 || isRead && index == 1)
      (wantsText || isCall)
  | .forallE name type body info =>
    withLocalDecl name info type fun x => do
      let kind := if ← isProp type then "implies" else "forall"
      node kind name.eraseMacroScopes.toString #[← tree type, ← tree (body.instantiate1 x)]
  | .lam name type body info =>
    withLocalDecl name info type fun x => do node "fun" name.toString #[← tree (body.instantiate1 x)]
  | .letE _ _ value body _ => node "let" "" #[← tree (body.instantiate1 value)]
  | .proj _ _ inner => node "other" "" #[← tree inner]
  | _ => node "other" ""

/-- A theorem about monoids serves a goal about groups, so the classes that it asks for are left out. -/
private def withoutClasses : Expr → Expr
  | .forallE name type body info =>
    .forallE name (if info.isInstImplicit then .sort 0 else type) (withoutClasses body) info
  | e => e

private def symbolsIn (env : Environment) (e : Expr) : Array Name :=
  (withoutClasses e).getUsedConstants.filter fun name => !Compat.isInstance env name && !isMatcherCore env name

def symbolsJson (env : Environment) (e : Expr) : Json := toJson ((symbolsIn env e).map nameJson)

/-- The operations of classes that a term uses at an instance of the project's, or in a monad. -/
private def methodsIn (project : NameSet) (env : Environment) (e : Expr) : Array Name :=
  e.getUsedConstants.filter fun name => (env.getProjectionFnInfo? name).any fun info =>
    let isOwn (call : Expr) := call.isAppOfArity name (info.numParams + 1) &&
      call.appArg!.getUsedConstants.any fun used => isInProject project env used && !isStructure env used &&
        (env.find? used).any (·.isDefinition) && !env.isProjectionFn used
    info.fromClass && !Compat.isInstance env name &&
      ([``Bind.bind, ``Functor.map, ``Pure.pure].contains name || (e.find? isOwn).isSome)

/-- A class of the project's may only give notation to an inductive predicate, which is then shown. -/
private def throughNotation (project : NameSet) (e : Expr) : MetaM Expr := do
  let (env, e) := (← getEnv, ← instantiateMVars e)
  let isMethod (part : Expr) := part.getAppFn.constName?.any fun name =>
    isInProject project env name && (env.getProjectionFnInfo? name).any (·.fromClass)
  if (e.find? isMethod).isNone then return e
  Meta.transform e (post := fun part => do
    unless isMethod part && (← isProp part) do return .continue
    let shown ← whnfI part
    return .done (if ← shown.getAppFn.constName?.elim (pure false) isInductivePredicate then shown else part))

def inspect (project : NameSet) (goal : MVarId) (printsAll : Bool) : MetaM Json := do
  let view : View := { project, locals := ← getLCtx, printsAll }
  let treeOf (e : Expr) : MetaM Json := (tree e).run view |>.run' 0
  let target ← throughNotation project (← goal.getType)
  let mut hypotheses := #[]
  let mut symbols := symbolsIn (← getEnv) target
  let mut classes := #[]
  let mut methods := methodsIn project (← getEnv) target
  for decl in view.locals do
    if decl.isImplementationDetail || (← isType decl.toExpr) then continue
    if let some name ← isClass? decl.type then
      if ← isProp decl.type then classes := classes.push (nameJson name)
      continue
    let (isProof, type) := (← isProp decl.type, ← throughNotation project decl.type)
    let unfolded ← if isProof then whnfR type else whnfD type
    symbols := symbols ++ symbolsIn (← getEnv) type
    methods := methods ++ methodsIn project (← getEnv) type
    hypotheses := hypotheses.push <| json% {
      name: $(nameJson decl.userName), is_proof: $isProof, type: $(← treeOf type),
      head: $(unfolded.getAppFn.constName?.map nameJson)}
  return json% {
    hypotheses: $hypotheses, classes: $classes, methods: $(methods.toList.eraseDups.map nameJson),
    target: $(← treeOf target),
    head: $((← whnfD (← goal.getType)).getAppFn.constName?.map nameJson),
    symbols: $(symbols.toList.eraseDups.map nameJson)}

/-- Whether `simp` can use a theorem from left to right without going round in circles. -/
private def isRewrite (type : Expr) : MetaM Bool := do
  let sides (e : Expr) := e.eq?.map (·.2) <|> e.iff?
  let pattern? : MetaM (Option Expr) := return (sides (← forallMetaTelescope type).2.2).map (·.1)
  forallTelescope type fun _ conclusion => do
    let some (lhs, rhs) := sides conclusion | return true
    if (← withNewMCtxDepth pattern?).any (·.getAppFn.isMVar) then return false
    -- Under a binder too: `if h : i < n then f a[i] else …` recurs there.
    let recurs ← IO.mkRef false
    forEachExpr rhs fun part => withNewMCtxDepth do
      if part.toHeadIndex == lhs.toHeadIndex && part.headNumArgs == lhs.headNumArgs then
        let some pattern ← pattern? | return ()
        if ← withReducible (isDefEq pattern part) then recurs.set true
    return !(← recurs.get)

/-- The arguments on which a definition's equations tell cases apart. -/
private def matchedArguments (equations : Array Expr) : MetaM (List Nat) := do
  let found ← equations.flatMapM fun equation => forallTelescope equation fun _ conclusion => do
    let some (_, lhs, _) := conclusion.eq? | return #[]
    return (← shownArguments lhs).zipIdx.filter (!·.1.isFVar) |>.map (·.2)
  return found.toList.eraseDups

/-- The constructors, each with one of its fields, inside which equations tell cases apart. -/
private def matchedFields (equations : Array Expr) : MetaM (List (String × Nat)) := do
  let found ← equations.flatMapM fun equation => forallTelescope equation fun _ conclusion => do
    let some (_, lhs, _) := conclusion.eq? | return #[]
    (← shownArguments lhs).flatMapM fun pattern => do
      let some constructor := pattern.getAppFn.constName? | return #[]
      return (← shownArguments pattern).zipIdx.filter (!·.1.isFVar) |>.map (constructor.toString, ·.2)
  return found.toList.eraseDups

/-- The arguments of an inductive family that are indices, and not parameters. -/
private def indexArguments (type : InductiveVal) : MetaM (List Nat) :=
  forallTelescope type.type fun xs _ => do
    let shown ← shownArguments (mkAppN (.const type.name (type.levelParams.map .param)) xs)
    return shown.toList.zipIdx.filter (xs[type.numParams:].toArray.contains ·.1) |>.map (·.2)

/-- The arguments that change from a call to its recursive calls. -/
private def varyingArguments (name : Name) (equations : Array Expr) : MetaM (List Nat) := do
  let found ← IO.mkRef #[]
  for equation in equations do
    forallTelescope equation fun _ conclusion => do
      let some (_, lhs, rhs) := conclusion.eq? | return ()
      let outer ← shownArguments lhs
      forEachExpr rhs fun call => do
        if call.isAppOfArity name lhs.getAppNumArgs then
          let changed := (outer.zip (← shownArguments call)).zipIdx.filter fun ((a, b), _) => a != b
          found.modify (· ++ changed.map (·.2))
  return (← found.get).qsort.toList.eraseDups

def describe (project : NameSet) (trust : ConstantInfo → IO (Array ConstantInfo)) (name : Name) : MetaM Json := do
  let env ← getEnv
  let some info := env.find? name | return .null
  let written := nameJson (← unresolveNameGlobalAvoidingLocals name)
  let common := json% {
    name: $(nameJson name), written: $written, in_project: $(isInProject project env name),
    is_predicate: $(← forallTelescopeReducing info.type fun _ result => pure result.isProp)}
  let details ← if Compat.isTheorem env name then
      let rewrites ← isRewrite info.type
      let support ← supportOf #[] #[] #[name] trust
      pure <| json% {
        kind: "theorem", is_rewrite: $rewrites, axioms: $(support.axioms.toArray.map nameJson),
        calls: $(symbolsJson env info.type),
        waits_on: $(support.waitsOn.toArray.map nameJson)}
    else match info with
    | .inductInfo type =>
      let rules ← type.ctors.toArray.mapM fun rule => ConstantInfo.type <$> getConstInfo rule
      let varying ← indexArguments type
      pure <| json% {
        varying: $varying, calls: $((rules.flatMap (symbolsIn env)).toList.eraseDups.map nameJson),
        kind: "inductive", is_recursive: $(type.isRec), has_indices: $(decide (type.numIndices > 0)),
        constructors: $(type.ctors.map nameJson)}
    | .defnInfo _ =>
      let isType ← forallTelescope info.type fun _ result => pure (result.isSort && !result.isProp)
      -- The tactic of a default argument is kept as a definition, which `simp` refuses.
      if isType || info.type.isConstOf ``Syntax || (← isProjectionFn name) then
        pure (json% {kind: "other"})
      else
        let isRecursive ← isRecursiveDefinition name
        let equations ← if isRecursive || isInProject project env name
          then (·.getD #[]) <$> Compat.equations? name else pure #[]
        let equations ← equations.mapM fun equation => ConstantInfo.type <$> getConstInfo equation
        let rewrites ← pure !(isRecursive && equations.isEmpty) <&&> equations.allM isRewrite
        let matched ← matchedArguments equations
        let fields ← matchedFields equations
        let varying ← varyingArguments name equations
        let calls := equations.flatMap (symbolsIn env) |>.toList.eraseDups
        pure <| json% {
          kind: "definition", is_recursive: $isRecursive, is_rewrite: $rewrites,
          is_mutual: $(decide (info.all.length > 1)),
          is_reducible: $(← isReducible name), is_well_founded: $(← pure isRecursive <&&> isIrreducible name),
          is_loop: $(← pure (isInProject project env name) <&&> isTailRecursive name),
          matched: $matched, matched_fields: $fields, varying: $varying, calls: $(calls.map nameJson)}
    | .ctorInfo _ => pure (json% {kind: "constructor"})
    | _ => pure (json% {kind: "other"})
  return common.mergeObj details

end Sorryless
