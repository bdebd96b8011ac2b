import SorrylessWorker.Frontend.Document

/-! Text that is only tried out. Nothing is decided by it, so it may be any commands. -/

open Lean Elab

namespace Sorryless

private def quietCommands : List Name := [``Parser.Command.declaration, `lemma, ``Parser.Command.mutual,
  ``Parser.Command.open, ``Parser.Command.namespace, ``Parser.Command.section, ``Parser.Command.end,
  ``Parser.Command.variable, ``Parser.Command.universe, ``Parser.Command.include, ``Parser.Command.omit,
  ``Parser.Command.set_option, ``Parser.Command.attribute, ``Parser.Command.deriving,
  ``Parser.Command.notation, ``Parser.Command.mixfix, ``Parser.Command.moduleDoc, ``Parser.Command.eoi]

private def quietQueries := ["#check", "#print", "#reduce", "#synth", "#guard", "#eval", "grind_pattern"]

private def actingWords := ["run_tac", "by_elab", "run_conv", "eval%", "include_str", "idbg", "bv_check",
  "unsafe", "meta", "extern", "export"]

private def quietAttributes : List Name := [`reducible, `irreducible, `inline, `refl, `symm, `trans,
  `match_pattern, `induction_eliminator, `cases_eliminator, `elab_as_elim, `expose]

private def quietOptions : List Name := [`pp, `trace, `linter, `grind, `tactic, `diagnostics, `synthInstance,
  `maxHeartbeats, `maxRecDepth, `autoImplicit, `relaxedAutoImplicit, `exponentiation, `mvcgen]

/-- Whether, going by its syntax, a command runs no program of its own but a pure one. -/
private partial def looksQuiet (command : Syntax) : Bool :=
  let mayAct (part : Syntax) :=
    actingWords.any part.isToken || (`MonadEval).isSuffixOf part.getId || (`MonadEvalT).isSuffixOf part.getId
      || part.isOfKind ``Parser.Attr.simple && !quietAttributes.contains part[0].getId
      || part[0].isToken "set_option" && !quietOptions.contains part[1].getId.getRoot
  if command.isOfKind ``Parser.Command.in then looksQuiet command[0] && looksQuiet command[2]
  else if command.isOfKind ``guardMsgsCmd then looksQuiet command.getArgs.back!
  else (command.find? mayAct).isNone &&
    (quietCommands.contains command.getKind || (tokensOf command)[0]?.any fun word => quietQueries.any word.isToken)

/-- For `#eval` and `#guard`, whether the term is safe and no action, with its errors if it has any. -/
private def evaluatesValue (input : Parser.InputContext) (state : Command.State) (command : Syntax)
    (token : IO.CancelToken) : IO (Bool × List Message) := do
  let runs (part : Syntax) := part[0].isToken "#eval" || part[0].isToken "#guard"
  let some query := command.find? runs | return (true, [])
  let definition ← Compat.runMeta state.env `(private def $(mkIdentFrom query `_value) := $(⟨query[1]⟩))
  let trial := Id.run <| command.replaceM fun part => pure (if runs part then some definition else none)
  let outcome ← runCommand input state trial token
  let some value := outcome.added.find? (·.name matches .str _ "_value") | return (false, outcome.messages)
  let errors := outcome.messages.filter (·.severity == .error)
  -- Every monad that can act is a function of the world.
  let isFunction ← Compat.runMeta outcome.env (return (← Meta.withTransparency .all (Meta.whnf value.type)).isForall)
  return (errors.isEmpty && !isFunction, errors)

private def placeJson (position : Position) (kind text : String) : Json :=
  json% {line: $position.line, column: $position.column, kind: $kind, text: $text}

/-- Runs each command of `text` from `state` on. Without `mayAct`, one that could read or change
anything outside Lean's environment is left out. -/
def runScratch (state : Command.State) (text : String) (mayAct : Bool) (token : IO.CancelToken) : IO Json := do
  let input := Compat.input text "<draft>"
  let place (offset : Nat) := placeJson (input.fileMap.toPosition ⟨offset⟩)
  let mut (header, parser, _) ← Parser.parseHeader input
  let missing := (HeaderSyntax.imports header).map (·.module) |>.filter (state.env.getModuleIdx? · |>.isNone)
  let mut state := { state with infoState.enabled := true }
  let mut (notes, suggestions) := (#[], #[])
  repeat
    let (command, next, errors) := Parser.parseCommand input (Compat.parserContext state) parser {}
    let mut messages := errors.toList
    let (isRun, trialErrors) ← if mayAct then pure (true, [])
      else if looksQuiet command then evaluatesValue input state command token else pure (false, [])
    if isRun then
      let outcome ← runCommand input state command token (lint := true) (closesExamples := false)
      state := { outcome.after with infoState.enabled := true }
      messages := messages ++ outcome.messages
      for hole in ← findHoles outcome.trees do
        for goal in hole.goals do
          let shown ← goal.context.runMetaM {} (toString <$> Meta.ppGoal goal.id)
          notes := notes.push (place hole.span.start "goal" shown)
      for (start, stop, new) in (outcome.trees.toArray.flatMap recordsIn).flatMap (Compat.suggestedEdits input.fileMap) do
        suggestions := suggestions.push (json% {span: $(Span.mk start stop), text: $new})
    else if trialErrors.isEmpty then
      notes := notes.push (place (Span.of command).start "skipped" "")
    for message in messages ++ trialErrors do
      let kind := match message.severity with | .error => "error" | .warning => "warning" | .information => "info"
      notes := notes.push (placeJson message.pos kind (← message.data.toString))
    parser := next
    if Parser.isTerminalCommand command then break
  return json% {notes: $notes, suggestions: $suggestions, missing_imports: $(missing.map nameJson)}

end Sorryless
