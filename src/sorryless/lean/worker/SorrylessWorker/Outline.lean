import SorrylessWorker.Declarations

/-! The shape of text that someone else wrote: its commands, and the places where it fails. -/

open Lean Elab

namespace Sorryless

private def commandJson (command : Syntax) : Json :=
  let inner := innerCommand command
  let declared := if inner.isOfKind ``Parser.Command.declaration then inner[1] else inner
  let hasModifiers := inner[0].isOfKind ``Parser.Command.declModifiers
  let keyword := (tokensOf (if hasModifiers then inner[1] else inner))[0]?.getD inner
  json% {
    kind: $(nameJson declared.getKind), keyword: $keyword.getAtomVal,
    name: $((writtenName? inner).map nameJson), span: $(Span.of command),
    keyword_start: $((Span.of keyword).start),
    body: $(Declaration.body? { stx := inner, main := none, named := #[] })}

/-- Parses `text` as a file would be at `state`, and runs none of it. Its imports are skipped. -/
def outlineOf (state : Command.State) (text : String) : IO Json := do
  let input := Compat.input text ""
  let mut (_, parser, _) ← Parser.parseHeader input
  let mut commands := #[]
  repeat
    let (command, next, messages) := Parser.parseCommand input (Compat.parserContext state) parser {}
    if let some error := (← diagnostics messages.toList .error)[0]? then
      return json% {commands: $commands, error: $error}
    if command.isOfKind ``Parser.Command.eoi then break
    commands := commands.push (commandJson command)
    parser := next
  return json% {commands: $commands}

/-- Each command of the document with its tokens, and the sections that are open at its end. -/
def Document.commands (document : Document) : Json :=
  let commands := document.steps.filter (!·.command.isOfKind ``Parser.Command.eoi) |>.map fun step =>
    let tokens := (tokensOf step.command).map fun token =>
      Compat.slice document.input.inputString (Span.of token).start (Span.of token).stop
    (commandJson step.command).setObjVal! "tokens" (toJson tokens)
  json% {commands: $commands, open_scopes: $(document.final.scopes.dropLast.map (·.header))}

/-- Syntax as a tree of kinds and spans. A token has no kind. -/
partial def syntaxJson (stx : Syntax) : Json :=
  if stx.isOfKind choiceKind then syntaxJson stx[0] else json% {
    kind: $(if stx matches .node .. then stx.getKind.toString else ""), span: $(Span.of stx),
    is_name: $stx.isIdent, parts: $(stx.getArgs.filter (·.getPos?.isSome) |>.map syntaxJson)}

/-- The tactics of a sequence, without what separates them. -/
private def stepsOf (sequence : Syntax) : Array Syntax :=
  let list := if sequence[0].isOfKind ``Parser.Tactic.tacticSeqBracketed then sequence[0][1] else sequence[0][0]
  list.getSepArgs.filter (·.getPos?.isSome)

/-- For an error at `position`, the least text whose place a hole could take. -/
private def failureJson (fileMap : FileMap) (command : Syntax) (position : Nat) (leavesGoals : Bool) :
    Option Json := do
  let parts := partsOf command
  let sequences := parts.filter (·.isOfKind ``Parser.Tactic.tacticSeq) |>.map stepsOf |>.filter (!·.isEmpty)
  let place (kind : String) (span : Span) (steps : Array Syntax) (previous : Option Nat := none) := json% {
    kind: $kind, span: $span, previous_stop: $previous,
    column: $((fileMap.toPosition ⟨(Span.of steps[0]!).start⟩).column)}
  if leavesGoals then
    -- Lean reports those at the `by`, the bullet or the case that opens the sequence.
    let steps ← sequences.find? fun steps => position ≤ (Span.of steps[0]!).start
    let stop := (Span.of steps.back!).stop
    return place "unfinished" ⟨stop, stop⟩ steps
  let steps ← sequences.findRev? (·.any (Span.of · |>.has position))
  let index ← steps.findIdx? (Span.of · |>.has position)
  let value := (partsOf steps[index]!).find? (·.isOfKind ``Parser.Term.letIdDecl) |>.map (·.getArgs.back!)
  if let some value := value.filter (Span.of · |>.has position) then
    return place "term" (Span.of value) steps
  return place "tactics" ⟨(Span.of steps[index]!).start, (Span.of steps.back!).stop⟩ steps
    (if index == 0 then none else (Span.of steps[index - 1]!).stop)

/-- One place for each error from command number `first` on; null for one that is in no tactic. -/
def Document.failures (document : Document) (first : Nat) : Json := Id.run do
  let fileMap := document.input.fileMap
  let mut found := #[]
  for step in document.steps[first:] do
    for message in step.outcome.messages.filter (·.severity == .error) do
      let leavesGoals := message.data.hasTag (· == `Tactic.unsolvedGoals)
      found := found.push (failureJson fileMap step.command (fileMap.ofPosition message.pos).byteIdx leavesGoals)
  return toJson found

end Sorryless
