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
  /-- It is a theorem whose proof has not been run. -/
  isDeferred : Bool := false
  /-- Whether the steps of a deferred proof have been read since. -/
  isLearned : Bool := false
  /-- No other elaboration of a command in this process has the same. -/
  stamp : Nat

/-- The bytes in which every proof is run. Elsewhere a finished theorem's tactic proof waits until
something rests on it. The fields have their names on the wire. -/
structure Focus where
  start : Nat
  stop : Nat
  /-- The commands after it are not read at all. -/
  ends_reading : Bool
  /-- Search is told that the deferred theorems are proved. -/
  is_trusting : Bool
  deriving FromJson

def Focus.has (focus : Focus) (command : Syntax) (next : Nat) : Bool :=
  focus.start < next && (Span.of command).start ≤ focus.stop

structure Document where
  input : Parser.InputContext
  /-- Where the header's last token ends. -/
  headerStop : Nat
  steps : Array Step
  final : Command.State
  /-- The modules of the user's own project, as opposed to its libraries. -/
  project : NameSet
  focus : Focus
  /-- Whether an `example` states its type with every section variable, used or not. -/
  closesExamples : Bool := true
  /-- For each theorem that was taken on trust, the number of its command. -/
  deferred : NameMap Nat := {}
  /-- What those commands really add, for the ones that have been needed. -/
  caughtUp : IO.Ref (Std.HashMap Nat Outcome)

def hasOwnHole (constant : ConstantInfo) : Bool :=
  constant.type.hasSorry || (constant.value? (allowOpaque := true)).any (·.hasSorry)

/-- Where in this file the `sorry` that is exactly `e` was made. It is `none` for another file. -/
def originOfHole? (env : Environment) (fileMap : FileMap) (e : Expr) : Option (Option Nat) := do
  guard (e.getAppNumArgs == 3)
  let origin ← (← Meta.isLabeledSorry? e).module?
  return if origin.module == env.mainModule then (fileMap.ofPosition origin.range.pos).byteIdx else none

/-- Whether a constant has a hole that was made in this text, or one that does not say where it was
made. Lean copies some terms into their users, holes and all, as it does a default argument. -/
def hasHoleFrom (env : Environment) (fileMap : FileMap) (text : Array Span) (constant : ConstantInfo) : Bool :=
  let withoutOthers (e : Expr) := e.replace fun part => do
    guard !((← originOfHole? env fileMap part).any fun origin => text.any (·.has origin))
    return mkConst ``True
  (constant.type :: (constant.value? (allowOpaque := true)).toList).any (withoutOthers · |>.hasSorry)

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
    (errors : List Message) (stamp : Nat) : Step := {
  stamp, before := state, next := span.stop, parseErrors := errors, holes := #[]
  command := .atom (.synthetic ⟨span.start⟩ ⟨span.stop⟩) (Compat.slice input.inputString span.start span.stop)
  outcome := { after := state, env := state.env, added := #[], messages := [], trees := [], heartbeats := 0 } }

private def stepsOfProofs (input : Parser.InputContext) (command : Syntax) (outcome : Outcome) : ProofSteps :=
  let isTheorem := (command.find? fun part => part.isToken "theorem" || part.isToken "lemma").isSome
  if outcome.added.any hasOwnHole then {} else proofStepsOf input outcome.env command isTheorem outcome.trees

private def isFinished (command : Syntax) : Bool :=
  (command.find? fun part => part.isToken "sorry" || part.isToken "admit").isNone

initialize stamps : IO.Ref Nat ← IO.mkRef 0

/-- Elaborates from `start` on, after the steps that `document` has. `keep` is given the document
after each command, so that an interruption loses only the one in hand. -/
def Document.extend (document : Document) (start : Parser.ModuleParserState) (token : IO.CancelToken)
    (keep : Document → IO Unit := fun _ => pure ()) : IO Document := do
  let { input, focus, .. } := document
  let stamp := stamps.modifyGet fun n => (n, n + 1)
  let mut document := document
  let mut parser := start
  repeat
    let mut { steps, deferred, final := before, .. } := document
    if focus.ends_reading && focus.stop < parser.pos.byteIdx then break
    let (command, next, errors) := Parser.parseCommand input (Compat.parserContext before) parser {}
    let (stray, errors) := errors.toList.partition fun error =>
      (input.fileMap.ofPosition error.pos).byteIdx < (Span.of command).start
    unless stray.isEmpty do
      steps := steps.push (strayText input before ⟨parser.pos.byteIdx, (Span.of command).start⟩ stray (← stamp))
    let statement := (withoutProof? command).filter fun _ => !focus.has command next.pos.byteIdx && isFinished command
    let state := { before with infoState.enabled := statement.isNone }
    let outcome ← runCommand input state (statement.getD command) token (closesExamples := document.closesExamples)
    if statement.isSome then
      deferred := (outcome.added.filter hasOwnHole).foldl (·.insert ·.name steps.size) deferred
    let holes ← if outcome.added.any hasOwnHole then findHoles outcome.trees else pure #[]
    steps := steps.push {
      before, command, next := next.pos.byteIdx, parseErrors := errors, holes, stamp := ← stamp,
      outcome := { outcome with trees := [] }, proofs := stepsOfProofs input command outcome,
      isDeferred := statement.isSome }
    document := { document with steps, deferred, final := outcome.after }
    keep document
    parser := next
    if Parser.isTerminalCommand command then break
  return document

/-- A deferred command with the steps of its proof. -/
def Step.learned (step : Step) (input : Parser.InputContext) (token : IO.CancelToken) : IO Step := do
  let outcome ← runCommand input { step.before with infoState.enabled := true } step.command token
  return { step with proofs := stepsOfProofs input step.command outcome, isLearned := true }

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

/-- In the place of `catchUp`, where nothing is decided: the theorem as if it rested on nothing. -/
def Document.trust (document : Document) : ConstantInfo → IO (Array ConstantInfo)
  | .thmInfo assumed =>
    return if document.deferred.contains assumed.name then #[.thmInfo { assumed with value := mkConst ``True.intro }] else #[]
  | _ => return #[]

/-- The document as it was before command number `index`. -/
private def Document.before (document : Document) (index : Nat) : Document := { document with
  steps := document.steps.take index
  final := document.steps[index]?.elim document.final (·.before)
  deferred := document.deferred.foldl (init := {}) fun found name own =>
    if own < index then NameMap.insert found name own else found }

/-- Another file that is the same up to command `index`, which is not elaborated again. -/
def Document.draft (document : Document) (index : Nat) (text : String) (token : IO.CancelToken) :
    IO Document := do
  let step ← document.step index
  let shared := { document.before index with
    input := Compat.input text document.input.fileName
    focus := { document.focus with start := 0, stop := text.utf8ByteSize, ends_reading := false } }
  shared.extend (Compat.parserAt (Span.of step.command).start) token

/-- How many of the first commands are the same in another text. The parser looks ahead into the
command that follows, so the last one before the change is parsed again to be sure. -/
def Document.sharedWith (document : Document) (input : Parser.InputContext) (focus : Focus) : Nat := Id.run do
  let (old, new) := (document.input.inputString.toUTF8, input.inputString.toUTF8)
  let mut same := 0
  while same < old.size && same < new.size && old[same]! == new[same]! do same := same + 1
  let steps := document.steps.takeWhile fun step =>
    step.next ≤ same && step.parseErrors.isEmpty && !Parser.isTerminalCommand step.command
      && !(step.isDeferred && focus.has step.command step.next)
  -- Where a command ends depends on any stray text after it.
  let steps := if document.steps[steps.size]?.any (·.command.isAtom) then steps.pop else steps
  let some last := steps.back? | return 0
  let (command, next, errors) := Parser.parseCommand input (Compat.parserContext last.before)
    (Compat.parserAt (Span.of last.command).start) {}
  let isSame := command.structEq last.command && next.pos.byteIdx == last.next && !errors.hasErrors
  return if isSame then steps.size else steps.size - 1

/-- The document with a new focus, and a new text that has the same imports. Only the commands that
differ are elaborated. -/
def Document.revise (document : Document) (input : Parser.InputContext) (focus : Focus)
    (token : IO.CancelToken) (keep : Document → IO Unit) : IO Document := do
  let (header, afterHeader, _) ← Parser.parseHeader input
  let kept := document.sharedWith input focus
  let shared := { document.before kept with
    input, focus, headerStop := (Span.of header).stop
    caughtUp := ← IO.mkRef ((← document.caughtUp.get).filter fun index _ => index < kept) }
  shared.extend (shared.steps.back?.elim afterHeader (Compat.parserAt ·.next)) token keep

def isInProject (project : NameSet) (env : Environment) (name : Name) : Bool :=
  (Compat.importedFrom env name).all project.contains

end Sorryless
