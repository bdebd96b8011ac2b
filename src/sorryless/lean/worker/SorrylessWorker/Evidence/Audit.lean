import SorrylessWorker.Evidence.Fingerprint
import SorrylessWorker.Evidence.Support

/-! Facts about built modules and about claims, for the gate in CI. It decides nothing here. -/

open Lean Meta

namespace Sorryless

/-- Whether a constant is one that its author would call a declaration, and not a part of one. -/
private def isDeclared (env : Environment) (name : Name) : Bool :=
  let hasRange (name : Name) := (Compat.declarationRange? env name).isSome
  let isPart := isReservedName env name || env.isProjectionFn name || match env.find? name with
    | some (.ctorInfo _) => true
    | some (.axiomInfo _) => (userName name).isInternal  -- As `native_decide` makes them.
    | _ => false
  let isOrphan := !(userName name).isInternalDetail &&
    (List.range name.getNumParts).all fun depth => !hasRange (depth.repeat Name.getPrefix name)
  !isPart && (hasRange name || isOrphan)

/-- The declaration that a constructor, a field or a recursor belongs to. -/
private partial def declarationOf (env : Environment) (name : Name) : Option Name :=
  if name.isAnonymous then none
  else [name, privateToUserName name].find? (fun n => env.contains n && isDeclared env n)
    <|> declarationOf env name.getPrefix

private structure Uses where
  declarations : NameSet := {}
  hasOwnHole : Bool := false
  /-- Each axiom that comes from outside the project's declarations, with the constant that brings it. -/
  axioms : NameMap Name := {}

/-- What a constant uses directly, looking through the auxiliary constants that were made for it. -/
private def usesOf (project : NameSet) (root : ConstantInfo) : CoreM Uses := do
  let env ← getEnv
  let mut uses : Uses := {}
  let mut seen := NameSet.empty.insert root.name
  let mut pending := #[(root, true)]
  while h : pending.size > 0 do
    let (info, isOwn) := pending.back
    pending := pending.pop
    if info matches .axiomInfo _ then uses := { uses with axioms := uses.axioms.insert info.name info.name }
    for name in info.getUsedConstantsAsSet do
      if name == ``sorryAx then uses := { uses with hasOwnHole := uses.hasOwnHole || isOwn }
      else if !seen.contains name then
        seen := seen.insert name
        if !isInProject project env name then
          uses := { uses with axioms := (← collectAxioms name).foldl (·.insert · name) uses.axioms }
        else if isDeclared env name then uses := { uses with declarations := uses.declarations.insert name }
        else
          -- A hole in a part of another declaration, such as its equation, is that one's.
          let other := (declarationOf env name).filter fun owner =>
            owner != root.name && !(userName name).isInternalDetail || isReservedName env name
          uses := { uses with declarations := other.elim uses.declarations uses.declarations.insert }
          pending := pending.push (← getConstInfo name, isOwn && other.isNone)
  return uses

private def builtJson (project : NameSet) (info : ConstantInfo) : MetaM Json := do
  let env ← getEnv
  let parts ← if let .inductInfo type := info then type.ctors.mapM getConstInfo else pure []
  let (_, table) ← ((info :: parts).mapM Fingerprint.constant).run { unnamed := {} } |>.run {}
  let reached := table.references.toArray.filter (isInProject project env) |>.filterMap (declarationOf env)
  let uses ← usesOf project info
  let ranges := declRangeExt.find? (level := .server) env info.name
  let position : Position := ranges.elim ⟨1, 0⟩ (·.selectionRange.pos)
  let kind := if ← isProp info.type <&&> pure info.isDefinition then "theorem" else Fingerprint.kind info
  return json% {
    constant: $(nameJson info.name), name: $(nameJson (userName info.name)), kind: $kind,
    is_private: $(isPrivateName info.name || (userName info.name).isInternal),
    line: $position.line, column: $position.column,
    arity: $(← forallTelescope info.type fun xs _ => pure xs.size),
    fingerprints: $(Json.mkObj [("own", toJson ("\n".intercalate table.lines.toList))]),
    reaches: $(reached.toList.eraseDups.map nameJson), uses: $(uses.declarations.toArray.map nameJson),
    has_own_hole: $uses.hasOwnHole,
    axioms: $(Json.mkObj (uses.axioms.toList.map fun (name, via) =>
      ((userName name).toString, nameJson (userName via))))}

/-- The declarations of an imported module. -/
def builtDeclarations (project : NameSet) (module : Name) : MetaM Json := do
  let env ← getEnv
  let some index := env.getModuleIdx? module | throwError "{module} is not imported"
  let constants := env.header.moduleData[index.toNat]!.constants.filter (isDeclared env ·.name)
  toJson <$> constants.mapM (builtJson project)

/-- Has the kernel check each module's constants again, on top of `imports`, up to the first that fails. -/
def replayModules (setup : ModuleSetup) (imports : Array Name) (oleans : Array String) : IO Json := do
  let mut env ← Compat.importPlain setup imports
  for olean in oleans, index in [:oleans.size] do
    match ← (Compat.replayed env (← Compat.moduleConstants olean)).toBaseIO with
    | .ok next => env := next
    | .error error => return json% {index: $index, error: $(toString error)}
  return .null

/-- What a claim is and rests on. One that is a `Bool` with no hole beneath it can be run. -/
unsafe def claimJson (name : Name) (run : Bool) : MetaM Json := do
  let some info := (← getEnv).find? name | return json% {kind: "missing"}
  let support ← supportOf #[] #[] #[name]
  if ← isProp info.type then return json% {kind: "theorem", support: $support}
  unless ← isDefEq info.type (mkConst ``Bool) do return json% {kind: "other", support: $support}
  unless run && support.waitsOn.isEmpty do return json% {kind: "bool", support: $support}
  -- A panic prints, and goes on with a default value.
  let (printed, value) ← IO.FS.withIsolatedStreams (evalConst Bool name (checkMeta := false))
  return json% {kind: "bool", support: $support, value: $value, printed: $printed}

end Sorryless
