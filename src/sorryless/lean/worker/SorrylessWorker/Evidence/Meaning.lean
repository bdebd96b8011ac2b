import SorrylessWorker.Evidence.Fingerprint
import SorrylessWorker.Evidence.Ownership

/-! What a built declaration says, as the canonical texts that the gate's baseline digests. -/

open Lean Meta

namespace Sorryless

/-- The text that `write` makes, and the project's declarations that it names. -/
private def written (project : NameSet) (write : Fingerprint.M Unit) : MetaM Json := do
  let env ← getEnv
  let (_, table) ← write.run { unnamed := {} } |>.run {}
  let reached := table.references.toArray.filter (isInProject project env) |>.filterMap (declarationOf env)
  return json% {
    fingerprint: $("\n".intercalate table.lines.toList), reaches: $(reached.toList.eraseDups.map nameJson)}

private def writeSignature (info : ConstantInfo) : Fingerprint.M Unit :=
  withReader ({ · with levels := info.levelParams }) do
    discard <| Fingerprint.line s!"signature {info.levelParams.length} {← Fingerprint.term info.type}"

private def writeConstants (info : ConstantInfo) : Fingerprint.M Unit := do
  discard <| Fingerprint.constant info
  if let .inductInfo type := info then
    for name in type.ctors do discard <| Fingerprint.constant (← getConstInfo name)

/-- Constructors and fields of one type can change places without changing any term. -/
private def writeOrder (type : InductiveVal) : Fingerprint.M Unit := do
  let fields := (getStructureInfo? (← getEnv) type.name).elim #[] (·.fieldNames)
  discard <| Fingerprint.line s!"order {type.ctors.map userName} {fields.map userName}"

/-- The definitions that the text names and that are no declarations, so have no text of their own.
Those that Lean derives from a type say nothing that the type does not. -/
private partial def writeParts (project : NameSet) (done : NameSet := {}) : Fingerprint.M Unit := do
  let env ← getEnv
  let named := (← get).references
  let parts := named.toArray.filter fun name =>
    !done.contains name && isInProject project env name && !isDeclared env name &&
      !(isAuxRecursor env name || isNoConfusion env name || env.isProjectionFn name)
  let parts := (parts.filterMap env.find?).filter (·.isDefinition)
  for part in parts.qsort (fun a b => (userName a.name).lt (userName b.name)) do
    discard <| Fingerprint.line s!"part {userName part.name} {← Fingerprint.constant part}"
  unless parts.isEmpty do writeParts project named

/-- A proof, an axiom, and a definition whose whole body is a hole say nothing but their type. -/
private def saysOnlyItsType (info : ConstantInfo) : MetaM Bool := do
  if info matches .axiomInfo _ || (← isProp info.type) then return true
  let some value := info.value? | return false
  lambdaTelescope value fun _ body => pure (body.consumeMData.getAppFn.isConstOf ``sorryAx)

/-- The text of its type alone, that of all that it says, and the one that format 1 took. -/
def meaningsOf (project : NameSet) (info : ConstantInfo) : MetaM Json := do
  let signature ← written project do writeSignature info; writeParts project
  let whole ← if ← saysOnlyItsType info then pure signature else written project do
    writeConstants info
    if let .inductInfo type := info then writeOrder type
    writeParts project
  return json% {signature: $signature, whole: $whole, format_1: $(← written project (writeConstants info))}

end Sorryless
