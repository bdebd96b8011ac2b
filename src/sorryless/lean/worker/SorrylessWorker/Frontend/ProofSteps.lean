import SorrylessWorker.Frontend.Features

/-! The steps of a finished proof, each with the goal before it, read from its info trees. -/

open Lean Elab

namespace Sorryless

private def mostTokens := 150
private def mostRuns := 3

structure ProofStep where
  goal : GoalFeatures
  /-- The tactic, without its cases. -/
  tactic : Option String
  /-- The tactics from this one to where its goal is closed. -/
  ending : Option String
  deriving ToJson

structure ProofSteps where
  name : String := ""
  steps : Array ProofStep := #[]
  /-- The constants that its names stand for. -/
  constants : Array (String × String) := #[]
  deriving ToJson

/-- The tokens in their own layout, without comments, and with the first in column zero. -/
private def laidOut (input : Parser.InputContext) (tokens : Array Syntax) : Option String := do
  guard (0 < tokens.size && tokens.size ≤ mostTokens)
  let place (offset : Nat) := input.fileMap.toPosition ⟨offset⟩
  let mut text := ""
  let mut last := place (Span.of tokens[0]!).start
  let margin := last.column
  for token in tokens do
    let ⟨start, stop⟩ := Span.of token
    let { line, column } := place start
    let gap := if line == last.line then "".pushn ' ' (column - last.column)
      else "\n".pushn ' ' (if column < margin then 2 else column - margin)
    text := text ++ gap ++ Compat.slice input.inputString start stop
    last := place stop
  return text

private def isSequence (stx : Syntax) : Bool := stx.isOfKind ``Parser.Tactic.tacticSeq

/-- The tactics of each sequence, with their separators. Either side of a `<;>` counts as a sequence of one. -/
private def sequencesIn (command : Syntax) : Array (Array Syntax) :=
  (partsOf command).flatMap fun part =>
    if part.isOfKind ``Parser.Tactic.tacticSeq1Indented then #[part[0].getArgs]
    else if part.getNumArgs == 3 && part[1].isToken "<;>" then #[#[part[0]], #[part[2]]]
    else #[]

/-- All before the `with` that brings in its cases, if it has any. -/
private def opening (tactic : Syntax) : Array Syntax :=
  let tokens := tokensOf tactic
  let blocks := tactic.find? isSequence |>.map (Span.of · |>.start)
  let cut := tokens.findIdx? fun token => token.isToken "with" && blocks.any ((Span.of token).start < ·)
  tokens.take (cut.getD tokens.size)

private structure Runs where
  /-- By the span of what was run, outermost first. -/
  tactics : Std.HashMap (Nat × Nat) (Array TacticInfo) := {}
  terms : Std.HashMap (Nat × Nat) (TermInfo × MetavarContext) := {}
  constants : Std.HashMap String String := {}

private def keyOf (stx : Syntax) : Nat × Nat := ((Span.of stx).start, (Span.of stx).stop)

private partial def runsIn (mctx : MetavarContext) (runs : Runs) : InfoTree → Runs
  | .context (.commandCtx context) tree => runsIn context.mctx runs tree
  | .context _ tree => runsIn mctx runs tree
  | .node info children =>
    let runs := if !(info.stx.getHeadInfo matches .original ..) then runs else match info with
      | .ofTacticInfo run => { runs with tactics := runs.tactics.alter (keyOf run.stx) (·.getD #[] |>.push run) }
      | .ofTermInfo term =>
        let runs := { runs with terms := runs.terms.insertIfNew (keyOf term.stx) (term, mctx) }
        match term.stx.isIdent, term.expr.getAppFn with
        | true, .const name _ =>
          let written := term.stx.getId
          if written.isSuffixOf (userName name) then
            { runs with constants := runs.constants.insert written.toString name.toString }
          else runs
        | _, _ => runs
      | _ => runs
    children.foldl (runsIn mctx) runs
  | .hole _ => runs

private def mentions (tokens : Array Syntax) (name : Name) : Bool :=
  tokens.any fun token => token.isIdent && token.getId.getRoot == name

private def tacticSteps (input : Parser.InputContext) (env : Environment) (runs : Runs)
    (members : Array Syntax) : Array ProofStep := Id.run do
  let sequence := members.getSepElems
  let runsOf (tactic : Syntax) :=
    (runs.tactics.getD (keyOf tactic) #[]).filter (·.stx.getKind == tactic.getKind)
  let mut steps := #[]
  for (tactic, index) in sequence.zipIdx do
    let own := (runsOf tactic).toList.eraseDupsBy (·.goalsBefore == ·.goalsBefore)
    let some first := own.head? | continue
    let rest := (sequence.drop index).take mostTokens
    let last := rest.findIdx? fun later =>
      (runsOf later)[0]?.any (·.goalsAfter.length < first.goalsBefore.length)
    let ending := last.elim #[] fun last => tokensOf (mkNullNode (members.extract (2 * index) (2 * (index + last) + 1)))
    for run in own.take mostRuns do
      let some goal := run.goalsBefore.head?.bind run.mctxBefore.findDecl? | continue
      let tokens := opening tactic
      let isWanted := mentions (tokens ++ ending.take mostTokens)
      steps := steps.push {
        goal := featuresOf env run.mctxBefore goal.lctx goal.type isWanted
        tactic := laidOut input tokens, ending := laidOut input ending }
  return steps

/-- A theorem that is proved by a term. -/
private def termStep (input : Parser.InputContext) (env : Environment) (runs : Runs)
    (command : Syntax) : Option ProofStep := do
  let term := (← command.find? (·.isOfKind ``Parser.Command.declValSimple))[1]
  guard (!term.isOfKind ``Parser.Term.byTactic)
  let (info, mctx) ← runs.terms[keyOf term]?
  let text := (← laidOut input (tokensOf term)).replace "\n" "\n      "
  let goal := featuresOf env mctx info.lctx (← info.expectedType?) (mentions (tokensOf term))
  return { goal, tactic := none, ending := s!"exact {text}" }

def proofStepsOf (input : Parser.InputContext) (env : Environment) (command : Syntax)
    (isTheorem : Bool) (trees : List InfoTree) : ProofSteps :=
  let runs := trees.foldl (runsIn {}) {}
  let term := if isTheorem then termStep input env runs command else none
  { name := ((writtenName? command).map toString).getD ""
    steps := term.toArray ++ (sequencesIn command).flatMap (tacticSteps input env runs)
    constants := runs.constants.toArray }

end Sorryless
