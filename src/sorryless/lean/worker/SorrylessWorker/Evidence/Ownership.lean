import SorrylessWorker.Evidence.Support

/-! Which constants are declarations, which are parts of one, and what each uses directly. -/

open Lean

namespace Sorryless

/-- Whether a constant is one that its author would call a declaration, and not a part of one. -/
def isDeclared (env : Environment) (name : Name) : Bool :=
  let hasRange (name : Name) := (Compat.declarationRange? env name).isSome
  let isPart := isReservedName env name || env.isProjectionFn name || match env.find? name with
    | some (.ctorInfo _) => true
    | some (.axiomInfo _) => (userName name).isInternal  -- As `native_decide` makes them.
    | _ => false
  let isOrphan := !(userName name).isInternalDetail &&
    (List.range name.getNumParts).all fun depth => !hasRange (depth.repeat Name.getPrefix name)
  !isPart && (hasRange name || isOrphan)

/-- The declaration that a constructor, a field or a recursor belongs to. -/
partial def declarationOf (env : Environment) (name : Name) : Option Name :=
  if name.isAnonymous then none
  else [name, privateToUserName name].find? (fun n => env.contains n && isDeclared env n)
    <|> declarationOf env name.getPrefix

/-- The declaration in whose body this one is written, under `where` or `let rec`. -/
def enclosing? (env : Environment) (name : Name) : Option Name := do
  let outer ← declarationOf env name.getPrefix
  guard (env.getModuleIdxFor? outer == env.getModuleIdxFor? name)
  let (own, around) := (← Compat.declarationRange? env name, ← Compat.declarationRanges? env outer)
  guard (!own.pos.lt around.selectionRange.endPos && !around.range.endPos.lt own.endPos)
  return outer

structure Uses where
  declarations : NameSet := {}
  hasOwnHole : Bool := false
  /-- Each axiom that comes from outside the project's declarations, with the constant that brings it. -/
  axioms : NameMap Name := {}
  /-- Every constant that was met on the way. -/
  seen : NameSet := {}

instance : ToJson Uses where
  toJson uses := json% {
    declarations: $(uses.declarations.toArray.map nameJson), has_own_hole: $uses.hasOwnHole,
    axioms: $(Json.mkObj (uses.axioms.toList.map fun (name, via) =>
      ((userName name).toString, nameJson (userName via))))}

/-- What the `roots`, which belong to `owner`, use directly or through auxiliary constants. -/
def usesOf (project : NameSet) (owner : Name) (roots : Array ConstantInfo) : CoreM Uses := do
  let env ← getEnv
  let mut uses : Uses := {}
  let mut seen := roots.foldl (·.insert ·.name) (NameSet.empty.insert owner)
  let mut pending := roots.map (·, true)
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
          let other := (declarationOf env name).filter fun other =>
            other != owner && !(userName name).isInternalDetail || isReservedName env name
          uses := { uses with declarations := other.elim uses.declarations uses.declarations.insert }
          pending := pending.push (← getConstInfo name, isOwn && other.isNone)
  return { uses with seen }

end Sorryless
