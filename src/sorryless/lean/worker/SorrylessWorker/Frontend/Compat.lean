import SorrylessWorker.Frontend.Releases

/-!
Calls into Lean's frontend and internals, which are what changes between releases.
One that needs a second spelling moves to `Releases.lean`.
-/

open Lean Elab

namespace Sorryless.Compat

/-- Line ends are normalised by the caller, who needs to know where they were. -/
def input (text path : String) : Parser.InputContext :=
  Parser.mkInputContext text path (normalizeLineEndings := false)

/-- A `module` sees what it would in an editor: no hidden body, but the code to run each. -/
unsafe def importHeader (setup : ModuleSetup) (imports : Array Import) (isModule : Bool) :
    IO Environment := do
  if isModule && !canAuditModules then
    throw (IO.userError s!"a `module` needs Lean 4.30 or later: \
      Lean {versionString} cannot tell which axioms and holes its imports rest on")
  enableInitializersExecution
  setup.dynlibs.forM loadDynlib
  importModules imports setup.options.toOptions (trustLevel := 1024) (plugins := setup.plugins)
    (leakEnv := true) (loadExts := true) (level := if isModule then .server else .private)
    (arts := setup.importArts)

/-- Constants alone: no extension is loaded, so no code of the imports runs. -/
def importPlain (setup : ModuleSetup) (imports : Array Name) : IO Environment :=
  importModules (imports.map ({ module := · })) {} (leakEnv := true) (arts := setup.importArts)

/-- The state before a file's first command. Elaboration is synchronous, so that every error is
in the message log by the time a command returns. -/
def initialState (imported : Environment) (setup : ModuleSetup) : IO Command.State := do
  let options ← Language.Lean.reparseOptions setup.options.toOptions
  let env := inPackage (imported.setMainModule setup.name) setup
  return Command.mkState env {} (Elab.async.set options false)

def parserContext (state : Command.State) : Parser.ParserModuleContext :=
  let scope := state.scopes.head!
  { env := state.env, options := scope.opts, currNamespace := scope.currNamespace,
    openDecls := scope.openDecls }

/-- Which arguments of a `simp` call were used, if this is the record that it left for the linter. -/
def usedSimpArguments? (info : CustomInfo) : Option (Array Bool) :=
  (info.value.get? Tactic.UnusedSimpArgsInfo).map (·.mask)

/-- Runs `parser` on `input` from byte `start`, after any whitespace. -/
def runParser (parser : Parser.ParserFn) (context : Parser.ParserModuleContext)
    (input : Parser.InputContext) (start : Nat := 0) : Parser.ParserState :=
  (Parser.andthenFn Parser.whitespace parser).run input context (Parser.getTokenTable context.env)
    ((Parser.mkParserState input.inputString).setPos ⟨start⟩)

/-- Parses all of `text`, and nothing less, with `parser`. -/
def parseAll (parser : Parser.ParserFn) (context : Parser.ParserModuleContext) (text : String) :
    Except String Syntax :=
  let input := input text "<text>"
  let state := runParser parser context input
  match state.allErrors[0]? with
  | some (_, _, error) => .error (toString error)
  | none =>
    if input.atEnd state.pos then .ok state.stxStack.back
    else .error s!"unexpected text at line {(input.fileMap.toPosition state.pos).line}"

/-- Lean heeds `backward.privateInPublic` for a theorem only if it elaborates that asynchronously. -/
private def withPrivateInPublic (command : Syntax) : Command.CommandElabM Syntax := do
  let option := `backward.privateInPublic
  let has (test : Syntax → Bool) := (command.find? test).isSome
  if has (·.isOfKind ``Parser.Command.private) then
    if (← getOptions).getBool option || has (·.getId == option) then
      return ← withRef command `(set_option Elab.async true in $(⟨command⟩):command)
  return command

/-- Elaborates one command. The result holds that command's messages and info trees alone. -/
def elaborate (input : Parser.InputContext) (state : Command.State) (command : Syntax)
    (token : IO.CancelToken) (lint := false) : IO (Command.State × List Message) := do
  let context : Command.Context := {
    fileName := input.fileName, fileMap := input.fileMap, cmdPos := command.getPos?.getD 0,
    snap? := none, cancelTk? := token }
  let ref ← IO.mkRef { state with messages := {}, traceState := {}, snapshotTasks := #[] }
  -- No option turns off every linter, and they cost as much as a short proof.
  let linters ← Command.lintersRef.get
  unless lint do Command.lintersRef.set #[]
  let run := do Command.elabCommandTopLevel (← withPrivateInPublic command)
  let result ← (withLogging run context ref).toBaseIO
  Command.lintersRef.set linters
  if ← token.isSet then throw (IO.userError "interrupted")
  if let .error error := result then throw (IO.userError (← error.toMessageData.toString))
  let state ← ref.get
  -- A file may turn `Elab.async` back on, and then its errors are only in these tasks.
  let late := state.snapshotTasks.toList.flatMap fun task =>
    task.get.getAll.toList.flatMap (·.diagnostics.msgLog.toList)
  return (state, state.messages.toList ++ late)

def infoTrees (state : Command.State) : List InfoTree :=
  state.infoState.substituteLazy.get.trees.toList

/-- Info trees are mostly given the environment from the end of their command, which holds the
theorem itself and its attributes. This makes each `sorry` record the one that it really saw. -/
def recordContextAtHoles : IO Unit :=
  Term.termElabAttribute.addBuiltin ``Parser.Term.sorry ``Term.elabSorry fun stx type => do
    withSaveInfoContext (pushInfoLeaf (.ofChoiceInfo { elaborator := `Sorryless.hole, stx }))
    Term.elabSorry stx type

open PersistentHashMap in
private unsafe def changedEntries (old new : Node Name ConstantInfo)
    (found : Array ConstantInfo) : Array ConstantInfo :=
  if ptrEq old new then found else
  match old, new with
  | .entries olds, .entries news =>
    (olds.zip news).foldl (init := found) fun found (old, new) =>
      if ptrEq old new then found else
      match old, new with
      | .ref old, .ref new => changedEntries old new found
      | _, .ref new => foldlMAux (m := Id) (fun found _ c => found.push c) new found
      | _, .entry _ c => found.push c
      | _, _ => found
  | _, _ => foldlMAux (m := Id) (fun found _ c => found.push c) new found

/-- The constants that the kernel's view of `new` has and that of `old` lacks. Subtrees that the
two maps share are skipped, so the cost does not grow with the length of the file. -/
def addedConstants (old new : Environment) : Array ConstantInfo :=
  let old := old.toKernelEnv.constants
  let new := new.toKernelEnv.constants
  (unsafe changedEntries old.map₂.root new.map₂.root #[]).filter (!old.contains ·.name)

/-- Runs `action` outside any declaration. -/
def runMeta {α} (env : Environment) (action : MetaM α) (token : Option IO.CancelToken := none) :
    IO α := do
  let context : Core.Context := {
    fileName := "", fileMap := default, maxHeartbeats := 0, maxRecDepth := 100000,
    options := maxRecDepth.set {} 100000, cancelTk? := token }
  return (← action.run'.toIO context { env := env.setExporting false }).1

/-- Reads every constant of a built module, hidden bodies included, without importing it. -/
def moduleConstants (olean : System.FilePath) : IO (Array ConstantInfo) := do
  let parts := #[olean, olean.addExtension "server", olean.addExtension "private"]
  let some (data, _) := (← readModuleDataParts (← parts.filterM (·.pathExists))).back?
    | throw (IO.userError s!"{olean} does not exist")
  return data.constants

/-- Moves a constant from those that wait to the last batch, after all that it uses. The types of
an inductive block move together, with their constructors, and a `mutual` one starts a batch. -/
private partial def enqueue (name : Name) :
    StateM (Std.HashMap Name ConstantInfo × Array (Array ConstantInfo)) Unit := do
  let take (names : List Name) := modifyGet (m := StateM _) fun (waiting, batches) =>
    (names.filterMap waiting.get?, (names.foldl Std.HashMap.erase waiting, batches))
  let some info := (← get).1[name]? | return ()
  if let .ctorInfo constructor := info then
    if let some (.inductInfo _) := (← get).1[constructor.induct]? then enqueue constructor.induct
  let types ← take (if let .inductInfo type := info then (name :: type.all).eraseDups else [name])
  let block := types ++ (← take (types.flatMap fun | .inductInfo type => type.ctors | _ => []))
  for member in block do
    for used in member.getUsedConstantsAsSet do enqueue used
  modify fun (waiting, batches) =>
    let batches := if types.length > 1 then batches.push #[] else batches
    (waiting, batches.modify (batches.size - 1) (· ++ block))

/-- Has the kernel check the constants, each exactly once. Before 4.37, Lean's own replay may add
a `mutual` block ahead of what the types of its other members use, so it is given them in batches. -/
def replayed (env : Environment) (constants : Array ConstantInfo) : IO Environment := do
  unless constants.any (· matches .inductInfo { all := _ :: _ :: _, .. }) do
    return ← replayedAtOnce env constants
  let waiting := constants.foldl (fun map c => map.insert c.name c) {}
  let (_, _, batches) := (constants.forM (enqueue ·.name)).run (waiting, #[#[]])
  batches.foldlM replayedAtOnce env

def declarationRanges? (env : Environment) (name : Name) : Option DeclarationRanges :=
  declRangeExt.find? (level := .server) env name

def declarationRange? (env : Environment) (name : Name) : Option DeclarationRange :=
  (declarationRanges? env name).map (·.range)

/-- The theorems by which the compiler puts one function in the place of another. -/
def compilerRewrites (env : Environment) : List Name :=
  (Compiler.CSimp.ext.getState env).thmNames.toList

/-- A definition's equations. Lean cannot make them for every one, as after it is made irreducible. -/
def equations? (name : Name) : MetaM (Option (Array Name)) :=
  try Meta.getEqnsFor? name catch _ => pure none

def unfolding? (name : Name) (nonRec := false) : MetaM (Option Name) :=
  try Meta.getUnfoldEqnFor? name nonRec catch _ => pure none

/-- `allImportedModuleNames` builds its array at each call, and with Mathlib that is long. -/
def importedFrom (env : Environment) (name : Name) : Option Name :=
  (env.getModuleIdxFor? name).map fun index => env.header.modules[index.toNat]!.module

def isInstance (env : Environment) (name : Name) : Bool :=
  (Meta.instanceExtension.getState env).instanceNames.contains name

/-- In a `module`, an imported theorem looks like an axiom. -/
def isTheorem (env : Environment) (name : Name) : Bool := wasOriginallyTheorem env name

end Sorryless.Compat
