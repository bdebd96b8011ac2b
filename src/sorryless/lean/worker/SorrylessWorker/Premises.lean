import SorrylessWorker.Inspect

/-! The theorems in scope, for the index, and matching them against a pattern. -/

open Lean Elab Meta

namespace Sorryless

private def theoremJson (env : Environment) (info : ConstantInfo) : IO (Option Json) := do
  let name := info.name
  let isUsable := Compat.isTheorem env name && !(userName name).isInternalDetail
    && !Linter.isDeprecated env name && !isReservedName env name && !Compat.isInstance env name
    && !(env.find? name.getPrefix matches some (.ctorInfo _))
    && !isAuxRecursor env name.getPrefix && !(name matches .str _ "brecOn")
  unless isUsable do return none
  return json% {
    name: $(nameJson name), symbols: $(symbolsJson env info.type),
    doc: $((← findSimpleDocString? env name).getD "")}

def importedModules (env : Environment) : Json :=
  toJson (env.allImportedModuleNames.map nameJson)

def importedTheorems (env : Environment) (module : Name) : IO Json := do
  let some index := env.getModuleIdx? module | throw (IO.userError s!"{module} is not imported")
  let visible := env.header.moduleData[index.toNat]!.constants.filter (!isPrivateName ·.name)
  toJson <$> visible.filterMapM (theoremJson env)

/-- The file's own theorems from command number `first` on, each with that of its own. -/
def Document.theorems (document : Document) (first : Nat) : IO Json := do
  let mut found := #[]
  for step in document.steps[first:], index in [first:document.steps.size] do
    for info in step.outcome.added do
      if let some entry ← theoremJson step.outcome.env info then
        found := found.push (entry.setObjVal! "command" index)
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

end Sorryless
