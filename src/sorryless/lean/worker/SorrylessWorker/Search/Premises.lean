import SorrylessWorker.Search.Inspect
import SorrylessWorker.Search.Tactics

/-!
Looking up what is in scope: the theorems for the index, those that match a pattern or fit a goal,
what a name means, and what a term comes to.
-/

open Lean Elab Meta

namespace Sorryless

private def theoremJson (env : Environment) (info : ConstantInfo) : IO (Option Json) := do
  let name := info.name
  unless isUsable env name do return none
  return json% {
    name: $(nameJson name), symbols: $(symbolsJson env info.type),
    doc: $((← findSimpleDocString? env name).getD "")}

def importedModules (env : Environment) : Json :=
  toJson (env.allImportedModuleNames.map nameJson)

def importedTheorems (env : Environment) (module : Name) : IO Json := do
  let some index := env.getModuleIdx? module | throw (IO.userError s!"{module} is not imported")
  let visible := env.header.moduleData[index.toNat]!.constants.filter (!isPrivateName ·.name)
  toJson <$> visible.filterMapM (theoremJson env)

/-- The theorems that a command's text names, whether or not its proof has been run. -/
private def Step.cites (step : Step) : IO (Array Name) := Compat.runMeta step.before.env do
  let { currNamespace, openDecls, .. } := step.before.scopes.head!
  withTheReader Core.Context ({ · with currNamespace, openDecls }) do
    let mut found := #[]
    for node in step.command.topDown do
      for (name, _) in ← if node.isIdent then resolveGlobalName node.getId else pure [] do
        if Compat.isTheorem (← getEnv) name && !found.contains name then found := found.push name
    return found

/-- The file's own theorems from command number `first` on, each with that of its own. -/
def Document.theorems (document : Document) (first : Nat) : IO Json := do
  let mut found := #[]
  for step in document.steps[first:], index in [first:document.steps.size] do
    for info in step.outcome.added do
      if let some entry ← theoremJson step.outcome.env info then
        let cites := toJson ((← step.cites).map nameJson)
        found := found.push (entry.setObjVal! "command" index |>.setObjVal! "cites" cites)
  return toJson found

def signatureOf (name : Name) : MetaM String := do
  unless (← getEnv).contains name do return ""
  return (← PrettyPrinter.ppSignature name).fmt.pretty 100

/-- In a pattern, `_`, `?x` and unknown names stand for anything. -/
private def elabPattern (text : String) : TermElabM AbstractMVarsResult := do
  let stx ← ofExcept (Parser.runParserCategory (← getEnv) `term text)
  let options (old : Options) := relaxedAutoImplicit.set (autoImplicit.set old true) true
  withOptions options <| Term.withoutErrToSorry <| Term.withAutoBoundImplicit do
    let pattern ← Term.elabTerm stx none
    Term.synthesizeSyntheticMVars (postpone := .no) (ignoreStuckTC := true)
    let unknowns := Compat.autoBound (← read)
    let (_, _, pattern) ← lambdaMetaTelescope (← mkLambdaFVars unknowns pattern) unknowns.size
    abstractMVars (← instantiateMVars pattern)

private def mentions (pattern : AbstractMVarsResult) (name : Name) : MetaM Bool := do
  let some info := (← getEnv).find? name | return false
  forallTelescope info.type fun hypotheses conclusion => do
    ((← hypotheses.mapM inferType).push conclusion).anyM fun part => withNewMCtxDepth do
      let (_, _, pattern) ← openAbstractMVarsResult pattern
      return (← withReducible (kabstract part pattern)).hasLooseBVars

/-- The symbols of a pattern, and those of `names` whose statements contain it. -/
def matchPattern (text : String) (names : Array Name) : MetaM Json := do
  let pattern ← (elabPattern text).run'
  let body := (← openAbstractMVarsResult pattern).2.2
  return json% {
    symbols: $(symbolsJson (← getEnv) body),
    names: $((← names.filterM (mentions pattern)).map nameJson)}

/-- In Lean's raw heartbeats. Unifying with a theorem that does not fit can unfold without end. -/
private def allowance := 20000

/-- A quick test by constants alone. Instances may differ and still be the same. -/
private partial def resembles (env : Environment) (pattern term : Expr) : Bool :=
  match pattern.getAppFn, term.getAppFn with
  | .const name _, .const other _ =>
    Compat.isInstance env name || name == other && pattern.getAppNumArgs == term.getAppNumArgs
      && (pattern.getAppArgs.zip term.getAppArgs).all fun (a, b) => resembles env a b
  | .const name _, .fvar _ => Compat.isInstance env name
  | _, _ => true

private partial def callsIn (env : Environment) (e : Expr) (found : Array Expr) : Array Expr :=
  let name? := e.getAppFn.constName?
  if name?.any (Compat.isInstance env) then found else
  let parts := if e.isForall || e.isLambda then #[e.bindingDomain!, e.bindingBody!] else e.getAppArgs
  parts.foldr (callsIn env) (if name?.isSome && !e.hasLooseBVars then found.push e else found)

private def sides? (claim : Expr) : Option (Expr × Expr) := claim.eq?.map (·.2) <|> claim.iff?

/-- For each way in which a claim could be of use, a pattern and the terms that it might match. -/
private def chances (claim target : Expr) (inTarget inFacts : Array Expr) :
    Array (String × Expr × Array Expr) :=
  #[("apply", claim, #[target])] ++ match sides? claim with
    | some (left, right) => #[("symm", mkApp2 claim.appFn!.appFn! right left, #[target]),
        ("forward", left, inTarget), ("backward", right, inTarget), ("fact", left, inFacts)]
    | none => #[("fact", claim, inTarget ++ inFacts)]

private def hasInstances (unknowns : Array Expr) (infos : Array BinderInfo) : MetaM Bool :=
  (unknowns.zip infos).allM fun (unknown, info) => do
    if !info.isInstImplicit || (← unknown.mvarId!.isAssigned) then return true
    return !((← trySynthInstance (← inferType unknown)) matches .none)

private def briefly (test : MetaM Bool) : MetaM Bool := withoutModifyingState <| withCurrHeartbeats do
  withTheReader Core.Context ({ · with maxHeartbeats := allowance }) do
    tryCatchRuntimeEx test fun _ => pure false

/-- `unfolds` lets the conclusion match by unfolding definitions, which costs much more. -/
private def waysOf (target : Expr) (inTarget inFacts : Array Expr) (name : Name) (unfolds : Bool) :
    MetaM (Array String) := withoutModifyingState do
  let env ← getEnv
  let some info := env.find? name | return #[]
  let isAlike (pattern term : Expr) := pattern.getAppFn.isConst && resembles env pattern term
  let isWorthIt := (chances info.type.getForallBody target inTarget inFacts).any
    fun (_, pattern, terms) => terms.any (isAlike pattern)
  unless unfolds || isWorthIt do return #[]
  let (unknowns, infos, claim) ← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels name))
  (chances claim target inTarget inFacts).filterMapM fun (way, pattern, terms) => do
    let isPatient := unfolds && way == "apply" && !pattern.getAppFn.isMVar
    let holds ← (terms.filter (isPatient || isAlike pattern ·)).take 3 |>.anyM fun term => briefly do
      withTransparency (if isPatient then .default else .instances) (isDefEq pattern term)
        <&&> hasInstances unknowns infos
    return if holds then way else none

/-- For each theorem, the ways in which it fits. The first `patience` may unfold definitions.
One such request saves search hundreds of tactics that fail. -/
def fitsOf (goal : MVarId) (names : Array Name) (patience : Nat) : MetaM Json := do
  let env ← getEnv
  let target := (← instantiateMVars (← goal.getType)).cleanupAnnotations
  let facts ← (← getPropHyps).mapM fun fact => do instantiateMVars (← fact.getType)
  let (inTarget, inFacts) := (callsIn env target #[], facts.foldr (callsIn env) #[])
  toJson <$> names.mapIdxM fun index name => waysOf target inTarget inFacts name (index < patience)

private def contentsOf (info : ConstantInfo) : MetaM (List String) := do
  match info with
  | .inductInfo type => type.ctors.mapM fun name => return s!"| {← signatureOf name}"
  | .defnInfo definition =>
    if ← isProp definition.type then return []
    let unfolded ← Compat.unfolding? info.name (nonRec := true)
    let some equation := unfolded | return [s!":= {← ppExpr definition.value}"]
    forallTelescope (← getConstInfo equation).type fun _ body => return [(← ppExpr body).pretty 100]
  | _ => return []

/-- The doc comment, the signature, and the equation or constructors of each meaning of a name. -/
def showName (name : Name) : MetaM (List String) := withLCtx {} #[] do
  let meanings := (← realizeGlobalName name).filter (·.2.isEmpty) |>.map (·.1)
  meanings.mapM fun name => do
    let doc := (← findSimpleDocString? (← getEnv) name).toList.map (s!"/-- {·}-/")
    return "\n".intercalate (doc ++ [← signatureOf name] ++ (← contentsOf (← getConstInfo name)))

/-- The constant that a name means here, and how to write the one that it is deprecated for. -/
def meaningOf (name : Name) : MetaM Json := do
  let some (constant, _) := (← resolveGlobalName name).find? (·.2.isEmpty) | return .null
  let successor ← (Linter.getDeprecatedNewName (← getEnv) constant).mapM (unresolveNameGlobal ·)
  return json% {constant: $(nameJson constant), successor: $(successor.map nameJson)}

/-- Only a `String` is ever run, so unlike `#eval` this cannot be made to perform an action. -/
unsafe def evaluate (term : Syntax) : MetaM String := withLCtx {} #[] do
  let value ← Term.TermElabM.run' <| Term.withoutErrToSorry do
    instantiateMVars (← Term.elabTermAndSynthesize term none)
  if value.hasExprMVar then throwError "the term has unknowns in it; give its types"
  let axioms ← value.getUsedConstants.flatMapM collectAxioms
  try
    -- Compiled code that reaches a hole ends the process.
    guard !axioms.contains ``sorryAx
    let data ← if ← isProp value then mkDecide value else pure value
    let shown ← mkAppM ``reprStr #[data]
    evalExpr String (mkConst ``String) shown
  catch _ => return toString (← ppExpr (← reduce value))

end Sorryless
