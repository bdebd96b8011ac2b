import SorrylessWorker.Evidence.Support

/-! Facts about the gate's claims. It decides nothing here. -/

open Lean Meta

namespace Sorryless

/-- The constant of this name, or else a private one of the project, from the last module that has one. -/
private def claimed? (project : NameSet) (env : Environment) (name : Name) : Option ConstantInfo :=
  env.find? name <|> (env.allImportedModuleNames.filter project.contains).findSomeRev? fun module =>
    env.find? (mkPrivateNameCore module name)

/-- A definition beneath `root` for which the project has the compiler run other code, with no
proof that the two agree. An opaque constant has no value that its code could disagree with. -/
private def replacedBeneath (project : NameSet) (root : Name) : CoreM (Option Name) := do
  let env ← getEnv
  let rewrites := (Compat.compilerRewrites env).filter (isInProject project env) |>.filterMap fun rule => do
    let (_, old, new) ← (← env.find? rule).type.eq?
    return (rule, old.constName!, new.constName!)
  let mut seen : NameSet := {}
  let mut pending := #[root]
  while h : pending.size > 0 do
    let name := pending.back
    pending := pending.pop
    if seen.contains name then continue
    seen := seen.insert name
    for (rule, old, new) in rewrites do
      if old != name then continue
      if (← collectAxioms rule).any (![``propext, ``Classical.choice, ``Quot.sound].contains ·) then
        return name
      pending := pending.push new
    unless isInProject project env name do continue
    let info ← getConstInfo name
    let code := Compiler.getImplementedBy? env name
    if !(info matches .opaqueInfo _) && (code.isSome || isExtern env name || hasInitAttr env name) then
      return name
    unless info matches .thmInfo _ do
      pending := pending ++ info.getUsedConstantsAsSet.toArray ++ code.toArray
        ++ #[Compiler.mkUnsafeRecName name].filter env.contains
  return none

/-- The value that the kernel computes, unless it gets stuck. -/
private def kernelValue? (env : Environment) (name : Name) : Option Bool :=
  match Kernel.whnf env {} (mkConst name) with
  | .ok (.const ``Bool.true _) => true
  | .ok (.const ``Bool.false _) => false
  | _ => none

/-- Declares the opposite of a claim: a `Bool`'s negation, or a theorem's with a hole for a proof. -/
private def plantOpposite (info : ConstantInfo) : MetaM ConstantInfo := do
  let (name, levelParams) := (`_sorryless_planted, info.levelParams)
  if ← isProp info.type then
    addDecl (.thmDecl { name, levelParams, type := mkNot info.type, value := ← mkSorry (mkNot info.type) false })
  else
    let value := mkApp (mkConst ``Bool.not) (mkConst info.name (levelParams.map .param))
    addAndCompile (.defnDecl {
      name, levelParams, type := info.type, value, hints := .opaque,
      safety := if info.isUnsafe then .unsafe else .safe })
  getConstInfo name

/-- What a claim is and rests on. One that is a `Bool` with no hole beneath it can be run. -/
unsafe def claimJson (project : NameSet) (name : Name) (run planted : Bool) : MetaM Json := do
  let some info := claimed? project (← getEnv) name | return json% {kind: "missing"}
  let info ← if planted then plantOpposite info else pure info
  let support ← supportOf #[] #[] #[info.name]
  if ← isProp info.type then return json% {kind: "theorem", support: $support}
  unless ← isDefEq info.type (mkConst ``Bool) do return json% {kind: "other", support: $support}
  unless run && support.waitsOn.isEmpty do return json% {kind: "bool", support: $support}
  -- A panic prints, and goes on with a default value.
  let (printed, value) ← IO.FS.withIsolatedStreams (evalConst Bool info.name (checkMeta := false))
  let replaced ← if value then replacedBeneath project info.name else pure none
  let env ← getEnv
  let value := if replaced.isSome then kernelValue? env info.name else some value
  return json% {
    kind: "bool", support: $support, value: $value, printed: $printed,
    replaced: $(replaced.map (nameJson <| userName ·))}

end Sorryless
