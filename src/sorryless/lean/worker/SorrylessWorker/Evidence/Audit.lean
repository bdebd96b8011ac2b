import SorrylessWorker.Evidence.Meaning

/-! Facts about built modules, for the gate in CI. It decides nothing here. -/

open Lean Meta

namespace Sorryless

private def isProofConstant (name : Name) : MetaM Bool := do isProp (← getConstInfo name).type

/-- The outermost declaration around a `where` or `let rec` clause that is a proof, or is in one. -/
private partial def holderOf (name : Name) (isInProof := false) : MetaM (Option Name) := do
  -- The equation of a definition whose body is not exposed has a private name of its own.
  if isReservedName (← getEnv) (privateToUserName name) then return declarationOf (← getEnv) name.getPrefix
  let some outer := enclosing? (← getEnv) name | return none
  let isInProof ← pure isInProof <||> isProofConstant name <||> isProofConstant outer
  return (← holderOf outer isInProof) <|> if isInProof then some outer else none

/-- Whether the keyword `private` stands among the modifiers that start at a position. -/
private def saysPrivate (env : Environment) (input : Parser.InputContext) (start : Position) : Bool :=
  let state := Compat.runParser (Parser.Command.declModifiers false).fn { env, options := {} } input
    (input.fileMap.ofPosition start).byteIdx
  !state.hasError && (state.stxStack.back.find? (·.isOfKind ``Parser.Command.private)).isSome

private def isMarkedAsClaim (name : Name) : MetaM Bool := do
  let doc := (← findSimpleDocString? (← getEnv) name).getD ""
  return (doc.splitOn "\n").any fun line => line.toList.filter (!·.isWhitespace) == "sorryless:claim".toList

/-- `source` is the text of a `module`, where every name that is not made public is private. -/
private def builtJson (project : NameSet) (source : Option Parser.InputContext) (info : ConstantInfo)
    (uses parts : Uses) : MetaM Json := do
  let env ← getEnv
  let ranges := Compat.declarationRanges? env info.name
  let position : Position := ranges.elim ⟨1, 0⟩ (·.selectionRange.pos)
  let isPrivate := isPrivateName info.name &&
    source.all fun input => ranges.all (saysPrivate env input ·.range.pos)
  let kind := if ← isProp info.type <&&> pure info.isDefinition then "theorem" else Fingerprint.kind info
  return json% {
    constant: $(nameJson info.name), name: $(nameJson (userName info.name)), kind: $kind,
    is_private: $(isPrivate || (userName info.name).isInternal),
    is_declared: $(isDeclared env info.name), is_claim: $(← isMarkedAsClaim info.name),
    holder: $((← holderOf info.name).map nameJson), line: $position.line, column: $position.column,
    arity: $(← forallTelescope info.type fun xs _ => pure xs.size),
    meanings: $(← meaningsOf project info), uses: $uses, parts: $parts}

/-- Whether Lean made the constant on demand, for a definition that may be another module's. -/
private def isDerived (env : Environment) (name : Name) : Bool :=
  (List.range name.getNumParts).any fun depth =>
    let ancestor := depth.repeat Name.getPrefix name
    [ancestor, privateToUserName ancestor].any fun n => isReservedName env n || isMatcherCore env n

/--
The declarations of an imported module, whose source is `text`. Every constant is accounted for:
one that no declaration uses counts as a part of the one that it is named after, as the body of a
`partial def` and a field's default do, or else stands for itself.
-/
def builtModule (project : NameSet) (module : Name) (text : String) : MetaM Json := do
  let env ← getEnv
  let some index := env.getModuleIdx? module | throwError "{module} is not imported"
  let data := env.header.moduleData[index.toNat]!
  let source := if data.isModule then some (Compat.input text "") else none
  let (declared, others) := data.constants.partition (isDeclared env ·.name)
  let others := others.filter (!isDerived env ·.name)
  let owned := others.groupByKey (declarationOf env ·.name)
  let mut found := #[]
  let mut seen : NameSet := {}
  for info in declared do
    let uses ← usesOf project info.name #[info]
    let unused := (owned.getD info.name #[]).filter (!uses.seen.contains ·.name)
    let parts ← usesOf project info.name unused
    let code := (Compiler.getImplementedBy? env info.name).filter (isDeclared env)
    seen := (seen.insertMany uses.seen).insertMany parts.seen
    found := found.push (← builtJson project source info uses
      { parts with declarations := code.elim parts.declarations parts.declarations.insert })
  for info in others do
    unless seen.contains info.name do
      found := found.push (← builtJson project source info (← usesOf project info.name #[info]) {})
  return toJson found

/-- Has the kernel check each module's constants again, on top of `imports`, up to the first that fails. -/
def replayModules (setup : ModuleSetup) (imports : Array Name) (oleans : Array String) : IO Json := do
  let mut env ← Compat.importPlain setup imports
  for olean in oleans, index in [:oleans.size] do
    match ← (Compat.replayed env (← Compat.moduleConstants olean)).toBaseIO with
    | .ok next => env := next
    | .error error => return json% {index: $index, error: $(toString error)}
  return .null

end Sorryless
