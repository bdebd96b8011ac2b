import SorrylessWorker.Evidence.Fingerprint
import SorrylessWorker.Evidence.Ownership

/-!
The `example`s of a file, for the gate. Lean throws each away once it is checked, so the file is
elaborated again, and they are taken from the environments that it records for the editor.
-/

open Lean Elab

namespace Sorryless

/-- Whether a definition builds the keyword as syntax, as a macro that expands to an example does. -/
private def writesExample (info : ConstantInfo) : Bool :=
  let isMeta := (info.type.find? fun e => e.isConst && e.constName!.getRoot == `Lean).isSome
  let isKeyword (e : Expr) := e.isApp && e.appArg! == mkStrLit "example" &&
    [``Syntax.atom, ``mkAtom, ``mkAtomFrom].any e.isAppOf
  info.isDefinition && isMeta && (info.value?.bind (·.find? isKeyword)).isSome

/-- The imported modules in which a macro may write an example: their own, or one that they import. -/
def modulesWithExampleMacros (env : Environment) : Array Name := Id.run do
  let mut found : NameSet := {}
  for name in env.allImportedModuleNames, data in env.header.moduleData do
    if [`Init, `Std, `Lean, `Lake].contains name.getRoot then continue
    if data.imports.any (found.contains ·.module) || data.constants.any writesExample then
      found := found.insert name
  return found.toArray

/-- Each example under a tree, with the environment that it ended in. -/
private partial def examplesIn (found : Array (ConstantInfo × Environment)) :
    InfoTree → Array (ConstantInfo × Environment)
  | .context (.commandCtx context) tree =>
    let env := context.env.setExporting false
    let name := context.currNamespace ++ `_example
    match env.find? name <|> env.find? (mkPrivateName env name) with
    -- Each stage of elaboration that follows the example records the environment again.
    | some info => if found.any (fun (seen, _) => seen.type == info.type && seen.value? == info.value?) then found else found.push (info, env)
    | none => examplesIn found tree
  | .context _ tree => examplesIn found tree
  | .node _ children => children.foldl examplesIn found
  | _ => found

/-- `kept` is the environment after the command, which has none of the example's constants. Imports
count as a library, since a `module` hides what they are made of. -/
private def exampleJson (info : ConstantInfo) (before kept : Environment) (line : Nat) : MetaM Json := do
  let env ← getEnv
  let own := (Compat.addedConstants before env).filter (!kept.contains ·.name)
  let named := own.filter fun c =>
    c.name == info.name || (Compat.declarationRange? env c.name).isSome && !isReservedName env c.name
  let roots := own.filter fun c => (userName info.name).isPrefixOf (userName c.name)
  return json% {line: $line, fingerprints: $(← fingerprints named own), uses: $(← usesOf {} info.name roots)}

/-- Elaborates a file from the state after its imports, and says whether a command failed. -/
def examplesOf (imported : Command.State) (input : Parser.InputContext) (defersProofs : Bool)
    (token : IO.CancelToken) : IO Json := do
  let mut (_, parser, _) ← Parser.parseHeader input
  let mut before := imported
  let mut found := #[]
  let mut hasErrors := false
  repeat
    let (command, next, errors) := Parser.parseCommand input (Compat.parserContext before) parser {}
    let statement := (withoutProof? command).filter fun _ => defersProofs
    let (after, messages) ← Compat.elaborate input { before with infoState.enabled := statement.isNone }
      (statement.getD command) token
    let fails := !(← diagnostics (errors.toList ++ messages) .error).isEmpty
    let inner := innerCommand command
    let start := (Span.of (if isExample command then inner[1] else inner)).start
    -- An example whose error `#guard_msgs` expects is a test of a tactic, and leaves nothing open.
    let expectsErrors := !fails && (command.find? (·.isOfKind ``guardMsgsCmd)).isSome
    for (info, env) in (Compat.infoTrees after).foldl examplesIn #[] do
      unless expectsErrors && (info.type.hasSyntheticSorry || info.value?.any (·.hasSyntheticSorry)) do
        let line := (input.fileMap.toPosition ⟨start⟩).line
        found := found.push (← Compat.runMeta env (exampleJson info before.env after.env line) token)
    hasErrors := hasErrors || fails
    before := { after with messages := {}, infoState := {} }
    parser := next
    if Parser.isTerminalCommand command then break
  return json% {examples: $found, has_errors: $hasErrors}

end Sorryless
