import Lean

/-!
What has no spelling that every release of Lean accepts. `docs/versions.md` lists which release
takes which branch.
-/

/-- `if_declared% Full.name then a else b` is `a` if this Lean has that constant, and otherwise
`b`. The other branch is only parsed. Unlike a version number, this is right for nightlies too. -/
local macro "if_declared% " name:ident " then " present:term " else " absent:term : term => do
  let isDeclared ← Lean.Macro.hasDecl name.getId
  return if isDeclared then present else absent

open Lean Elab

namespace Sorryless.Compat

def slice (text : String) (start stop : Nat) : String :=
  if_declared% String.Pos.Raw.extract then String.Pos.Raw.extract text ⟨start⟩ ⟨stop⟩
  else String.extract text ⟨start⟩ ⟨stop⟩

/-- The byte after the character that starts at `position`. -/
def nextByte (text : String) (position : Nat) : Nat :=
  if_declared% String.Pos.Raw.next then (String.Pos.Raw.next text ⟨position⟩).byteIdx
  else (String.next text ⟨position⟩).byteIdx

/-- The parser between two commands. Left to itself, it gives all that comes before to the next
command as its leading blanks, and linters then report on the whole file. -/
def parserAt (position : Nat) : Parser.ModuleParserState :=
  if_declared% Lean.Parser.ModuleParserState.hasLeading then { pos := ⟨position⟩, hasLeading := false }
  else { pos := ⟨position⟩ }

def exitNow : IO Unit :=
  if_declared% IO.Process.forceExit then IO.Process.forceExit 0 else IO.Process.exit 0

def inPackage (env : Environment) (setup : ModuleSetup) : Environment :=
  if_declared% Lean.Environment.setModulePackage then env.setModulePackage setup.package? else env

/-- The unknown names that have been bound so far. -/
def autoBound (context : Term.Context) : Array Expr :=
  if_declared% Lean.Elab.Term.Context.autoBoundImplicitContext then
    context.autoBoundImplicitContext.elim #[] (·.boundVariables.toArray)
  else context.autoBoundImplicits.toArray

/-- The scripts on offer, if this is the record that a "Try this" left for the editor. -/
def suggested (record : CustomInfo) : Array String :=
  match record.value.get? Meta.Tactic.TryThis.TryThisInfo with
  | none => #[]
  | some info =>
    if_declared% Lean.Meta.Tactic.TryThis.TryThisInfo.edit then #[info.edit.newText]
    else info.suggestionTexts.map (·.1)

/-- The same, each with the bytes that it is to replace. -/
def suggestedEdits (fileMap : FileMap) (record : CustomInfo) : Array (Nat × Nat × String) :=
  match record.value.get? Meta.Tactic.TryThis.TryThisInfo with
  | none => #[]
  | some info =>
    let range : Lsp.Range := if_declared% Lean.Meta.Tactic.TryThis.TryThisInfo.edit then info.edit.range else info.range
    let offset (position : Lsp.Position) := (fileMap.lspPosToUtf8Pos position).byteIdx
    (suggested record).map (offset range.start, offset range.end, ·)

def replayedAtOnce (env : Environment) (constants : Array ConstantInfo) : IO Environment :=
  let byName : Std.HashMap Name ConstantInfo := constants.foldl (fun map c => map.insert c.name c) {}
  if_declared% Lean.Kernel.Environment.replay then
    Environment.ofKernelEnv <$> env.toKernelEnv.replay byName
  else env.replay byName

/-- Whether `collectAxioms` sees through the imports of a `module`, whose proofs are hidden.
What gives it that power is private to Lean, so this goes by the number. -/
def canAuditModules : Bool :=
  version.minor > 30 || version.minor == 30 && version.isRelease

end Sorryless.Compat
