import SorrylessWorker.Frontend.Holes
import SorrylessWorker.Frontend.ProofSteps
import SorrylessWorker.Frontend.Variables

/-! A file, elaborated once, with the state before each of its commands. -/

open Lean Elab

namespace Sorryless

/-- What elaborating one command left behind. -/
structure Outcome where
  after : Command.State
  /-- Like `after.env`, but an `example` is still in it. -/
  env : Environment
  added : Array ConstantInfo
  messages : List Message
  trees : List InfoTree
  /-- In Lean's usual thousands. -/
  heartbeats : Nat

structure Step where
  before : Command.State
  command : Syntax
  /-- Where the next command starts. -/
  next : Nat
  parseErrors : List Message
  outcome : Outcome
  holes : Array Hole
  /-- Empty unless its proofs are finished. -/
  proofs : ProofSteps := {}

structure Document where
  input : Parser.InputContext
  /-- Where the header's last token ends. -/
  headerStop : Nat
  steps : Array Step
  final : Command.State
  /-- The modules of the user's own project, as opposed to its libraries. -/
  project : NameSet
  /-- Whether theorems' tactic proofs are left until something rests on them. -/
  defersProofs : Bool := false
  /-- Whether an `example` states its type with every section variable, used or not. -/
  closesExamples : Bool := true
  /-- For each theorem that was taken on trust, the number of its command. -/
  deferred : NameMap Nat := {}
  /-- What those commands really add, for the ones that have been needed. -/
  caughtUp : IO.Ref (Std.HashMap Nat Outcome)

def hasOwnHole (constant : ConstantInfo) : Bool :=
  constant.type.hasSorry || (constant.value? (allowOpaque := true)).any (·.hasSorry)

def isExample (command : Syntax) : Bool :=
  let inner := innerCommand command
  inner.isOfKind ``Parser.Command.declaration && inner[1].isOfKind ``Parser.Command.example

/-- An `example` leaves no constant to audit, so it is elaborated as the private definition that
Lean itself makes of it and then throws away. -/
private def nameExample (command : Syntax) : Syntax :=
  let inner := innerCommand command
  let keyword := inner[1][0]
  let name := mkNode ``Parser.Command.declId #[mkIdentFrom keyword `_example, mkNullNode]
  let definition := mkNode ``Parser.Command.definition
    #[mkAtomFrom keyword "def", name, inner[1][1], inner[1][2], mkNullNode]
  let visibility := mkNullNode #[mkNode ``Parser.Command.private #[mkAtom "private"]]
  let named := inner.setArgs #[inner[0].setArg 2 visibility, definition]
  Id.run <| command.replaceM fun part =>
    pure (if part.isOfKind inner.getKind && Span.of part == Span.of inner then named else none)

def runCommand (input : Parser.InputContext) (before : Command.State) (command : Syntax)
    (token : IO.CancelToken) (lint := false) (closesExamples := true) : IO Outcome := do
  let unnamed := isExample command
  let hasVariables := !before.scopes.head!.varDecls.isEmpty || command.isOfKind ``Parser.Command.in
  let command := if unnamed && closesExamples && hasVariables then withAllVariables command else command
  let start ← IO.getNumHeartbeats
  let (after, messages) ←
    Compat.elaborate input before (if unnamed then nameExample command else command) token lint
  -- That an example is a proposition is no flaw of the definition that we made of it.
  let messages := messages.filter fun message => !(unnamed && message.data.hasTag (· == `linter.defProp))
  return {
    heartbeats := ((← IO.getNumHeartbeats) - start) / 1000
    after := if unnamed then before else { after with messages := {}, infoState := {} }
    env := after.env, added := Compat.addedConstants before.env after.env
    messages, trees := Compat.infoTrees after }

/-- A plain theorem with `sorry` for its tactic block. The text of a proof plays no part in what a
theorem states, nor, unlike `:= rfl`, in how it can be used. -/
def withoutProof? (command : Syntax) : Option Syntax := do
  -- Mathlib's `lemma` has the same shape.
  guard (command.isOfKind `lemma ||
    command.isOfKind ``Parser.Command.declaration && command[1].isOfKind ``Parser.Command.theorem)
  let value := command[1][3]
  guard (value.isOfKind ``Parser.Command.declValSimple && value[1].isOfKind ``Parser.Term.byTactic)
  guard (!command.hasMissing && value[3].isNone && value[2].getArgs.all (·.isNone))
  let hole := mkNode ``Parser.Term.sorry #[.atom (.synthetic (← value[1].getPos?) (← value[1].getTailPos?)) "sorry"]
  return command.setArg 1 (command[1].setArg 3 (value.setArg 1 hole))

/-- What the parser skipped on its way to a command. It is a step of its own, so that its errors
are blamed on neither of its neighbours. -/
private def strayText (input : Parser.InputContext) (state : Command.State) (span : Span)
    (errors : List Message) : Step := {
  before := state, next := span.stop, parseErrors := errors, holes := #[]
  command := .atom (.synthetic ⟨span.start⟩ ⟨span.stop⟩) (Compat.slice input.inputString span.start span.stop)
  outcome := { after := state, env := state.env, added := #[], messages := [], trees := [], heartbeats := 0 } }

/-- Elaborates from `start` to the end of the input, after the steps that `document` has. -/
def Document.extend (document : Document) (start : Parser.ModuleParserState)
    (token : IO.CancelToken) : IO Document := do
  let input := document.input
  let mut steps := document.steps
  let mut before := document.final
  let mut parser := start
  let mut deferred := document.deferred
  repeat
    let (command, next, errors) := Parser.parseCommand input (Compat.parserContext before) parser {}
    let (stray, errors) := errors.toList.partition fun error =>
      (input.fileMap.ofPosition error.pos).byteIdx < (Span.of command).start
    unless stray.isEmpty do
      steps := steps.push (strayText input before ⟨parser.pos.byteIdx, (Span.of command).start⟩ stray)
    let statement := (withoutProof? command).filter fun _ => document.defersProofs
    let state := { before with infoState.enabled := statement.isNone }
    let outcome ← runCommand input state (statement.getD command) token (closesExamples := document.closesExamples)
    if statement.isSome then
      deferred := (outcome.added.filter hasOwnHole).foldl (·.insert ·.name steps.size) deferred
    let hasHole := outcome.added.any hasOwnHole
    let holes ← if hasHole then findHoles outcome.trees else pure #[]
    let isTheorem := (command.find? fun part => part.isToken "theorem" || part.isToken "lemma").isSome
    let proofs := if hasHole then {} else proofStepsOf input outcome.env command isTheorem outcome.trees
    steps := steps.push {
      before, command, next := next.pos.byteIdx, parseErrors := errors,
      outcome := { outcome with trees := [] }, holes, proofs }
    before := outcome.after
    parser := next
    if Parser.isTerminalCommand command then break
  return { document with steps, deferred, final := before }

def Document.step (document : Document) (index : Nat) : IO Step :=
  document.steps[index]?.getDM (throw (IO.userError s!"no command {index}"))

/-- For a theorem that was taken on trust, what its command really adds. If the proof fails, or
the theorem is not the one that stood in for it, there is nothing, and it stays a hole. -/
def Document.catchUp (document : Document) (token : IO.CancelToken) (assumed : ConstantInfo) :
    IO (Array ConstantInfo) := do
  let some index := document.deferred.find? assumed.name | return #[]
  let step ← document.step index
  let outcome ← (← document.caughtUp.get)[index]?.getDM
    (runCommand document.input { step.before with infoState.enabled := false } step.command token)
  document.caughtUp.modify (·.insert index outcome)
  let isSame (real : ConstantInfo) := real matches .thmInfo _ && real.name == assumed.name
    && real.levelParams == assumed.levelParams && real.type == assumed.type
  let isSound := outcome.added.any isSame && (← diagnostics outcome.messages .error).isEmpty
  return if isSound then outcome.added else #[]

/-- Another file that is the same up to command `index`, which is not elaborated again. -/
def Document.draft (document : Document) (index : Nat) (text : String) (token : IO.CancelToken) :
    IO Document := do
  let step ← document.step index
  let shared := { document with
    input := Compat.input text document.input.fileName
    steps := document.steps.take index, final := step.before }
  shared.extend (Compat.parserAt (Span.of step.command).start) token

/-- How many of the first commands are the same in another text. The parser looks ahead into the
command that follows, so the last one before the change is parsed again to be sure. -/
def Document.sharedWith (document : Document) (input : Parser.InputContext) : Nat := Id.run do
  let (old, new) := (document.input.inputString.toUTF8, input.inputString.toUTF8)
  let mut same := 0
  while same < old.size && same < new.size && old[same]! == new[same]! do same := same + 1
  let steps := document.steps.takeWhile fun step =>
    step.next ≤ same && step.parseErrors.isEmpty && !Parser.isTerminalCommand step.command
  -- Where a command ends depends on any stray text after it.
  let steps := if document.steps[steps.size]?.any (·.command.isAtom) then steps.pop else steps
  let some last := steps.back? | return 0
  let (command, next, errors) := Parser.parseCommand input (Compat.parserContext last.before)
    (Compat.parserAt (Span.of last.command).start) {}
  let isSame := command.structEq last.command && next.pos.byteIdx == last.next && !errors.hasErrors
  return if isSame then steps.size else steps.size - 1

/-- The document with a new text that has the same imports. Only the commands from number `kept`
on are elaborated. -/
def Document.revise (document : Document) (input : Parser.InputContext) (kept : Nat)
    (token : IO.CancelToken) : IO Document := do
  let (header, afterHeader, _) ← Parser.parseHeader input
  let steps := document.steps.take kept
  let deferred := document.deferred.foldl (init := {}) fun found name index =>
    if index < kept then NameMap.insert found name index else found
  let shared := { document with
    input, steps, deferred, headerStop := (Span.of header).stop
    final := (← document.step kept).before
    caughtUp := ← IO.mkRef ((← document.caughtUp.get).filter fun index _ => index < kept) }
  shared.extend (steps.back?.elim afterHeader (Compat.parserAt ·.next)) token

def isInProject (project : NameSet) (env : Environment) (name : Name) : Bool :=
  match env.getModuleIdxFor? name with
  | some index => project.contains env.allImportedModuleNames[index.toNat]!
  | none => true

end Sorryless
