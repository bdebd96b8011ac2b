import SorrylessWorker.Frontend.Source

/-!
What a constant says, as canonical text: its kind, universe parameters and type, and for a
definition its value. Proofs, binder names, source positions and private prefixes are erased.

Each distinct subterm is one line that refers to earlier lines by number, so the text is linear
in the size of a shared term. The caller digests it, as Lean's own hashes are too short to trust.
-/

open Lean Meta

namespace Sorryless.Fingerprint

structure Scope where
  /-- Constants to write out in full, because their names are an accident of elaboration. -/
  unnamed : NameSet
  levels : List Name := []
  binders : Array Expr := #[]

structure Table where
  lines : Array String := #[]
  numbers : Std.HashMap String Nat := {}
  terms : Std.HashMap (ExprStructEq × Nat) Nat := {}
  constants : NameMap Nat := {}
  /-- The constants that the text refers to by name. -/
  references : NameSet := {}

abbrev M := ReaderT Scope (StateRefT Table MetaM)

def line (text : String) : M Nat := do
  if let some number := (← get).numbers[text]? then return number
  modifyGet fun table => (table.lines.size,
    { table with lines := table.lines.push text, numbers := table.numbers.insert text table.lines.size })

def level (u : Level) : M String := do
  let names := (← read).levels
  return toString (u.instantiateParams names ((List.range names.length).map (.param <| .num `u ·)))

def kind : ConstantInfo → String
  | .thmInfo _ => "theorem"
  | .axiomInfo _ => "axiom"
  | .opaqueInfo _ => "opaque"
  | .defnInfo _ => "definition"
  | _ => "inductive"

/-- Matchers are shared with any earlier declaration that happens to have the same one. -/
def isAuxiliary (name : Name) : M Bool := do
  return (← read).unnamed.contains name || (← isMatcher name) || (userName name).isInternalDetail

mutual

partial def term (e : Expr) : M Nat := do
  let key := (ExprStructEq.mk e, (← read).binders.size)
  if let some number := (← get).terms[key]? then return number
  let number ← if let .mdata _ inner := e then term inner else line (← describe e)
  modify fun table => { table with terms := table.terms.insert key number }
  return number

partial def describe (e : Expr) : M String := do
  if ← isProof e then return "proof"
  if e.getAppFn.isConstOf ``sorryAx then return s!"hole {← term (← inferType e)}"
  match e with
  | .fvar _ => return s!"bound {(← read).binders.idxOf e}"
  | .sort u => return s!"sort {← level u}"
  | .lit (.natVal n) => return s!"number {n}"
  | .lit (.strVal s) => return s!"string {s.quote}"
  | .const name levels => return s!"{← reference name} {← levels.mapM level}"
  | .app .. => return s!"apply {← term e.getAppFn} {← e.getAppArgs.mapM term}"
  | .proj _ index inner => return s!"field {index} {← term inner}"
  | .lam name type body info =>
    return s!"fun {← term type} {← withLocalDecl name info type (under body)}"
  | .forallE name type body info =>
    return s!"all {repr info} {← term type} {← withLocalDecl name info type (under body)}"
  | .letE name type value body _ =>
    return s!"let {← term type} {← term value} {← withLetDecl name type value (under body)}"
  | _ => throwError "a finished term holds {e}"

partial def under (body binder : Expr) : M String := do
  let inner ← withReader (fun scope => { scope with binders := scope.binders.push binder }) do
    term (body.instantiate1 binder)
  return s!"{(← read).binders.size} {inner}"

partial def reference (name : Name) : M String := do
  let info ← getConstInfo name
  if info.isDefinition && (← isAuxiliary name) then return s!"auxiliary {← constant info}"
  modify fun table => { table with references := table.references.insert name }
  return s!"constant {userName name}"

partial def constant (info : ConstantInfo) : M Nat := do
  if let some number := (← get).constants.find? info.name then return number
  let remember (number : Nat) : M Unit := modify fun table =>
    { table with constants := table.constants.insert info.name number, terms := {} }
  -- Unsafe and partial definitions may mention themselves.
  remember (← line s!"recursive {(← get).constants.size}")
  let number ← withReader ({ · with levels := info.levelParams, binders := #[] }) do
    let type ← term info.type
    let value ← (info.value? (allowOpaque := true)).mapM term
    -- To the kernel a `partial` definition is opaque; what it does is in a twin.
    let twin := Compiler.mkUnsafeRecName info.name
    let isPartial := info matches .opaqueInfo _ && (← getEnv).contains twin
    let code ← if isPartial then reference twin else pure ""
    line s!"{kind info} {info.isUnsafe} {info.levelParams.length} {type} {value} {code}"
  remember number
  return number

end

end Fingerprint

/-- The canonical text of each `named` constant. `added` is all that their command declared. -/
def fingerprints (named added : Array ConstantInfo) : MetaM Json := do
  let unnamed := added.foldl (·.insert ·.name) ({} : NameSet)
  let unnamed := named.foldl (·.erase ·.name) unnamed
  Json.mkObj <$> named.toList.mapM fun info => do
    let (_, table) ← (Fingerprint.constant info).run { unnamed } |>.run {}
    return ((userName info.name).toString, toJson ("\n".intercalate table.lines.toList))

end Sorryless
