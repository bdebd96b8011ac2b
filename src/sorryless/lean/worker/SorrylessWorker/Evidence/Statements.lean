import SorrylessWorker.Frontend.Declarations
import SorrylessWorker.Evidence.Fingerprint
import SorrylessWorker.Search.Exports

/-! A declaration's statement as a goal, and a goal's negation as text. -/

open Lean Elab Meta

namespace Sorryless

/-- The statement as a goal, in the scope where a theorem beside the declaration would stand.
It has all the section variables that a proof could draw in. -/
def statementGoal (document : Document) (step : Step) (member : Nat) (token : IO.CancelToken) :
    IO (Option Goal) := do
  let scope := step.before.scopes.head!
  let mayDrawIn := [``Parser.Command.definition, ``Parser.Command.abbrev, ``Parser.Command.instance]
  let isOpenEnded := (step.command.find? (mayDrawIn.contains ·.getKind)).isSome &&
    (!scope.varDecls.isEmpty || step.command.isOfKind ``Parser.Command.in)
  let outcome ← if isOpenEnded then runCommand document.input step.before (withAllVariables step.command) token
    else pure step.outcome
  let declarations := declarationsOf document.input.fileMap step.command outcome
  let some main := declarations[member]?.bind (·.main) | return none
  -- A statement's own matchers are needed, but the declaration must not prove itself.
  let env := step.before.env
  let isSelfContained := main.type.getUsedConstants.all env.contains
  let context : ContextInfo := {
    env := if isSelfContained then env else outcome.env, fileMap := default,
    options := scope.opts, currNamespace := scope.currNamespace, openDecls := scope.openDecls,
    ngen := { namePrefix := `_statement } }
  context.runMetaM {} do
    unless ← isProp main.type do return none
    let goal ← mkFreshExprSyntheticOpaqueMVar main.type
    return some {
      context := { context with mctx := ← getMCtx, ngen := ← getNGen }, id := goal.mvarId!,
      auxNames := .ofPrefix `_statement }

/-- Lean does not always read back what it prints, so here is the same term ever more fully. -/
def printings (print : MetaM Format) : MetaM (Array String) := do
  let always := [`pp.proofs, `pp.deepTerms]
  let typed := [`pp.funBinderTypes, `pp.coercions.types]
  #[[], typed ++ [`pp.analyze], typed ++ [`pp.numericTypes, `pp.analyze], [`pp.explicit], [`pp.all]].mapM
    fun flags => withOptions (fun options => (always ++ flags).foldl (·.setBool · true) options) do
      return (← withOptions (pp.maxSteps.set · 1000000) print).pretty 96

private partial def readableBinders : Expr → Expr
  | .forallE name type body info =>
    .forallE (if info.isInstImplicit then name else name.eraseMacroScopes) type (readableBinders body) info
  | e => e

/-- The exact negation of a goal, with the fingerprints that a theorem or a definition of that
type has. The judge holds a disproof to those, so the printed text need not be trusted. -/
def negationOf (goal : MVarId) : MetaM Json := do
  let type := mkNot (readableBinders (smallLevels (← closedStatement goal)))
  withLCtx {} #[] do
    let header : ConstantVal := { name := `negation, levelParams := [], type }
    let value := assumed type
    let forms : Array ConstantInfo := #[.thmInfo { header with name := `theorem, value },
      .defnInfo { header with name := `def, value, hints := .opaque, safety := .safe }]
    return json% {texts: $(← printings (ppExpr type)), fingerprints: $(← fingerprints forms #[])}

/-- The name of each of a statement's binders, and what it binds. -/
def bindersOf (goal : MVarId) : MetaM Json := do
  let statement := readableBinders (← closedStatement goal)
  withLCtx {} #[] <| forallTelescope statement fun xs _ => toJson <$> xs.mapM fun x => do
    let type ← inferType x
    let role ← if (← isClass? type).isSome then pure "instance"
      else if ← isProp type then pure "proof"
      else pure (if type.isSort && !type.isProp then "type" else "data")
    return (nameJson (← x.fvarId!.getUserName), role)

/-- The project's own definitions and types that the constants reach, proofs aside. -/
def basisOf (project : NameSet) (roots : Array ConstantInfo) : MetaM (Array ConstantInfo) := do
  let env ← getEnv
  let mut found : NameMap ConstantInfo := {}
  let mut pending := roots
  while h : pending.size > 0 do
    let info := pending.back
    pending := pending.pop
    let used := if info matches .thmInfo _ then info.type.getUsedConstantsAsSet else info.getUsedConstantsAsSet
    for name in used do
      if isInProject project env name && !found.contains name && !Compat.isTheorem env name then
        let info ← getConstInfo name
        found := found.insert name info
        pending := pending.push info
  found.valuesArray.filterM fun info => notM (isMatcher info.name) <&&>
    pure !(userName info.name).isInternalDetail

end Sorryless
