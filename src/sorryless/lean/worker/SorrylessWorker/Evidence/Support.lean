import SorrylessWorker.Frontend.Document

/-! What constants rest on: axioms, holes of their own, and other declarations' holes. -/

open Lean

namespace Sorryless

structure Support where
  axioms : NameSet := {}
  hasOwnHole : Bool := false
  /-- The other declarations whose holes are reached. -/
  waitsOn : NameSet := {}

instance : ToJson Support where
  toJson support := json% {
    axioms: $(support.axioms.toArray.map (nameJson <| privateToUserName ·)),
    has_own_hole: $support.hasOwnHole,
    waits_on: $(support.waitsOn.toArray.map fun name =>
      json% {constant: $(nameJson name), name: $(nameJson (userName name))})}

/-- The declaration that an auxiliary constant, such as `f._proof_1` or `f.eq_def`, was made for. -/
partial def parentOf (env : Environment) (name : Name) : Name :=
  let isAuxiliary := (userName name).isInternalDetail || isReservedName env name
  let ancestors := (List.range name.getNumParts).map fun depth =>
    depth.repeat Name.getPrefix name.getPrefix
  match ancestors.flatMap (fun a => [a, privateToUserName a]) |>.find? env.contains with
  | some parent => if isAuxiliary then parentOf env parent else name
  | none => name

/--
The support of `roots`, whose holes are their own, and of the older constants `others`.
Constants are looked up in the current environment, which is the one from before the candidate
ran, and only then among `added`; so nothing that the candidate did to it can hide an axiom.
`catchUp` gives the real constants behind a theorem whose proof was deferred.
-/
def supportOf (roots added : Array ConstantInfo) (others : Array Name := #[])
    (catchUp : ConstantInfo → IO (Array ConstantInfo) := fun _ => pure #[]) : CoreM Support := do
  let env ← getEnv
  let added := added.foldl (fun map c => map.insert c.name c) ({} : NameMap ConstantInfo)
  let own := roots.foldl (·.insert ·.name) ({} : NameSet)
  let mut support : Support := {}
  let mut seen := own
  let mut deferred : NameMap ConstantInfo := {}
  let mut pending := roots.map (·.name) ++ others
  while h : pending.size > 0 do
    let name := pending.back
    pending := pending.pop
    if let some old := env.toKernelEnv.find? name then
      deferred := (← catchUp old).foldl (fun map c => map.insert c.name c) deferred
    let some info := deferred.find? name <|> env.toKernelEnv.find? name <|> added.find? name
      | throwError "unknown constant {name}"
    if (env.getModuleIdxFor? name).isSome then
      let axioms ← collectAxioms name
      support := { support with axioms := support.axioms.insertMany (axioms.erase ``sorryAx) }
      if name == ``sorryAx || !axioms.contains ``sorryAx then continue
      -- A `module` hides the body, so this is as near to the hole as we can get.
      if info matches .axiomInfo _ then
        support := { support with waitsOn := support.waitsOn.insert (parentOf env name) }
        continue
    else if info matches .axiomInfo _ then
      support := { support with axioms := support.axioms.insert name }
    let used := info.getUsedConstantsAsSet
    if used.contains ``sorryAx then
      let parent := parentOf env name
      -- Equations of an older definition are made on first use, and copy its holes.
      let isCopied ← pure (isReservedName env name && env.contains parent) <&&>
        (·.contains ``sorryAx) <$> collectAxioms parent
      if own.contains name && !isCopied then support := { support with hasOwnHole := true }
      else support := { support with waitsOn := support.waitsOn.insert parent }
    for next in used do
      unless seen.contains next do
        seen := seen.insert next
        pending := pending.push next
  return support

end Sorryless
