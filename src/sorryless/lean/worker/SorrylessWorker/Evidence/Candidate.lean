import SorrylessWorker.Frontend.Declarations
import SorrylessWorker.Evidence.Fingerprint
import SorrylessWorker.Evidence.Support

/-!
The evidence that the judge decides on. `read` only parses a candidate; `examine` runs it.
Neither gives a verdict: they report facts about the exact text that would be written.
-/

open Lean Elab

namespace Sorryless

/-- Replaces the bytes from `start` to `stop`. The role is `helpers`, `term`, `tactic` or `body`. -/
structure Edit where
  start : Nat
  stop : Nat
  text : String
  role : String
  deriving FromJson

/-- A file's text with edits made in and above one command. -/
structure Candidate where
  step : Step
  edits : Array Edit
  input : Parser.InputContext
  /-- Where each edit's text now stands. -/
  inserted : Array Span
  /-- From the first helper to the start of the next command. -/
  span : Span

def Candidate.make (document : Document) (step : Step) (edits : Array Edit) : IO Candidate := do
  let old := document.input.inputString
  let mut text := ""
  let mut inserted := #[]
  let mut position := 0
  for edit in edits do
    unless position ≤ edit.start && edit.start ≤ edit.stop && edit.stop ≤ step.next do
      throw (IO.userError "edits overlap, are out of order or reach past their command")
    text := text ++ Compat.slice old position edit.start
    inserted := inserted.push ⟨text.utf8ByteSize, text.utf8ByteSize + edit.text.utf8ByteSize⟩
    text := text ++ edit.text
    position := edit.stop
  let start := edits.foldl (min · ·.start) (Span.of step.command).start
  let stop := text.utf8ByteSize + (step.next - position)
  let input := Compat.input (text ++ Compat.slice old position old.utf8ByteSize) document.input.fileName
  return { step, edits, input, inserted, span := ⟨start, stop⟩ }

/-- The commands from `span.start`, which must end exactly at `span.stop`. -/
private def parseCommands (state : Command.State) (input : Parser.InputContext) (span : Span) :
    ExceptT String IO (Array Syntax) := do
  let mut commands := #[]
  let mut parser := Compat.parserAt span.start
  while parser.pos.byteIdx < span.stop do
    let (command, next, errors) := Parser.parseCommand input (Compat.parserContext state) parser {}
    if let some error := errors.toList.head? then throw (← error.data.toString)
    unless command.isOfKind ``Parser.Command.eoi do commands := commands.push command
    parser := next
  unless parser.pos.byteIdx == span.stop do throw "it runs into the text that follows"
  return commands

/-- The state inside the command's `open … in` prefixes, whose notation a fill may use. -/
private partial def insidePrefixes (input : Parser.InputContext) (state : Command.State)
    (command : Syntax) (token : IO.CancelToken) : IO Command.State := do
  unless command.isOfKind ``Parser.Command.in do return state
  insidePrefixes input (← Compat.elaborate input state command[0] token).1 command[2] token

/-- Parses each edit alone, then all of them in place. Gives the helpers and the edited command. -/
private def Candidate.parse (candidate : Candidate) (token : IO.CancelToken) :
    ExceptT String IO (Array Syntax × Syntax) := do
  let { step, edits, input, inserted, span } := candidate
  let context := Compat.parserContext (← insidePrefixes input step.before step.command token)
  let mut helperCount := 0
  for edit in edits, place in inserted do
    if edit.role == "helpers" then
      let alone ← parseCommands step.before (Compat.input edit.text "") ⟨0, edit.text.utf8ByteSize⟩
      helperCount := helperCount + alone.size
    else
      let parser := match edit.role with
        | "tactic" => Parser.Tactic.tacticSeq
        | "body" => Parser.Command.declVal
        | _ => Parser.termParser
      let parseAt (column : Nat) := Compat.parseAll parser.fn context ("".pushn ' ' column ++ edit.text)
      let inPlace := parseAt (input.fileMap.toPosition ⟨place.start⟩).column
      -- After `t <;>` a fill may go on with bullets, which line up with `t` and not with the hole.
      let second := (edit.text.splitOn "\n")[1]?.map fun line => (line.toList.takeWhile (· == ' ')).length
      unless edit.role == "tactic" && second.any (parseAt · |>.isOk) do discard (ofExcept inPlace)
  let commands ← parseCommands step.before input span
  unless commands.size == helperCount + 1 do throw "it does not leave one declaration in its place"
  let kept (command : Syntax) (changed : Array Span) :=
    (tokensOf command).countP fun token => !changed.any (·.has (Span.of token).start)
  unless kept commands.back! inserted == kept step.command (edits.map fun e => ⟨e.start, e.stop⟩) do
    throw "it changes how the text around it is read"
  return (commands.pop, commands.back!)

/-- The command under prefixes whose effect ends with it. -/
private partial def underOptions (command : Syntax) : Syntax :=
  let isLocal := [``Parser.Command.set_option, ``Parser.Command.open].any command[0].isOfKind
  if command.isOfKind ``Parser.Command.in && isLocal then underOptions command[2] else command

/-- Whether these are attributes, and each is `local simp`. -/
private def isLocalSimp (part : Syntax) : Bool :=
  part.isOfKind ``Parser.Term.attributes && part[1].getSepArgs.all fun given =>
    (given[0].find? (·.isToken "local")).isSome && given[1].isOfKind ``Parser.Attr.simp

private def helperJson (document : Document) (candidate : Candidate) (helper : Syntax) : Json :=
  let helper := underOptions helper
  let kind := if helper.isOfKind ``Parser.Command.declaration then helper[1].getKind else helper.getKind
  let name := (writtenName? helper).getD .anonymous
  let replaced := candidate.edits.map fun edit => Span.mk edit.start edit.stop
  -- Any part of any identifier counts, since `h.name` can reach a theorem through a type.
  let mentions (token : Syntax) := token.isIdent
    && token.getId.components.any (name.componentsRev.head? == ·)
    && !replaced.any (·.has (Span.of token).start)
  json% {
    kind: $(nameJson kind),
    name: $(nameJson (candidate.step.before.scopes.head!.currNamespace ++ name)),
    name_is_used: $(document.steps.any fun step => (step.command.find? mentions).isSome)}

/-- What the inserted text is made of. Nothing in it is run. -/
def Candidate.read (candidate : Candidate) (document : Document) (token : IO.CancelToken) :
    IO Json := do
  match ← (candidate.parse token).run with
  | .error error => return json% {parse_error: $error}
  | .ok (helpers, command) =>
    let parts := ((helpers.push command).flatMap partsOf).filter fun part =>
      part.getPos?.any fun position => candidate.inserted.any (·.has position.byteIdx)
    let options := parts.filter (·[0].isToken "set_option") |>.map fun part =>
      nameJson ((part.find? (·.isIdent)).elim .anonymous (·.getId))
    let distinct (items : Array String) := (Std.HashSet.ofArray items).toArray
    return json% {
      kinds: $(distinct (parts.filter (fun part => part matches .node .. && !isLocalSimp part) |>.map (·.getKind.toString))),
      keywords: $(distinct (parts.filter (·.isAtom) |>.map (·.getAtomVal))),
      options: $options,
      helpers: $(helpers.map (helperJson document candidate))}

/-- Elaborates the helpers and the declaration from the saved state, and audits what they added. -/
def Candidate.examine (candidate : Candidate) (document : Document) (member : Nat) (lint : Bool)
    (token : IO.CancelToken) : IO Json := do
  let { step := { before, outcome := original, .. }, input, span, inserted, .. } := candidate
  let commands ← IO.ofExcept (← (parseCommands before input span).run)
  let lint := lint || warningAsError.get before.scopes.head!.opts
  let mut state := { before with infoState.enabled := lint }
  let mut outcomes := #[]
  for command in commands do
    let outcome ← runCommand input state command token lint
    outcomes := outcomes.push outcome
    state := { outcome.after with infoState.enabled := lint }
  let some outcome := outcomes.back? | throw (IO.userError "the candidate holds no command")
  let messages := outcomes.toList.flatMap (·.messages)
  let errors ← diagnostics messages .error
  let declarations := declarationsOf input.fileMap commands.back! outcome
  let named := declarations[member]?.elim #[] (·.named)
  let added := Compat.addedConstants before.env outcome.env
  let own := outcomes.pop.flatMap (·.added) ++ constantsOf declarations member outcome
  let mayPass := errors.size ≤ (← diagnostics original.messages .error).size
  let replayError ← (if mayPass then discard (Compat.replayed before.env added) else pure ()).toBaseIO
  return json% {
    heartbeats: $((outcomes.map (·.heartbeats)).sum),
    errors: $errors, warnings: $(← diagnostics messages .warning),
    fingerprints: $(← Compat.runMeta outcome.env (fingerprints named outcome.added) token),
    has_new_hole: $(own.any (hasHoleFrom outcome.env input.fileMap inserted)),
    replay_error: $(match replayError with | .ok _ => none | .error error => some (toString error)),
    support: $(← Compat.runMeta before.env (supportOf own added #[] (document.catchUp token)) token)}

end Sorryless
