import SorrylessWorker.Evidence.Statements
import SorrylessWorker.Evidence.Support

/-! Accounts of a file: its declarations and holes, its commands and syntax, and the places where it fails. -/

open Lean Elab Meta

namespace Sorryless

private def holeJson (fileMap : FileMap) (hole : Hole) (index : Nat) (isInProof isLost : Bool) : IO Json := do
  let goals ← hole.goals.mapM fun goal => goal.context.runMetaM {} <| goal.id.withContext do
    return (toString (← Meta.ppGoal goal.id), ← isProp (← goal.id.getType))
  let position := fileMap.toPosition ⟨hole.span.start⟩
  return json% {
    index: $index, span: $hole.span, line: $position.line, column: $position.column,
    has_unknown: $hole.hasUnknown, is_tactic: $hole.isTactic, is_one_token: $hole.isOneToken, is_lost: $isLost,
    is_proof: $(isInProof || goals.all (·.2)), is_witness: $(isInProof && !goals.all (·.2)),
    goals: $(goals.map (·.1))}

/-- Text that does not parse is never elaborated, so its holes are only seen as tokens. -/
private def hasHoleToken (document : Document) (step : Step) (span : Span) : Bool := Id.run do
  let mut position := span.start
  while position < span.stop do
    let state := Compat.runParser (Parser.tokenFn []) (Compat.parserContext step.before)
      document.input position
    if !state.hasError && ["sorry", "admit"].any (state.stxStack.back.isToken ·) then return true
    if !state.hasError && state.stxStack.back.getId == `admit then return true
    position := max state.pos.byteIdx (Compat.nextByte document.input.inputString position)
  return false

/-- Whether the `sorry` is in what the kernel got. After an error Lean may drop a whole block. -/
private def isInTerm (env : Environment) (fileMap : FileMap) (own : Array ConstantInfo) (hole : Hole) : Bool :=
  let isOwn (e : Expr) := (originOfHole? env fileMap e).join.any hole.span.has
  own.any fun constant => (constant.value? (allowOpaque := true)).any (·.find? isOwn |>.isSome)

/-- Where lemmas for a command go: at the start of a line, above the comments that touch it.
Lean's own lexer says which lines end inside a comment. -/
private def lemmaPosition (document : Document) (step : Step) (gap : Span) : Nat := Id.run do
  let mut found := if gap.start == 0 then some 0 else none
  let mut position := gap.start
  let mut unread := ""
  for line in ((Compat.slice document.input.inputString gap.start gap.stop).splitOn "\n").dropLast do
    position := position + line.utf8ByteSize + 1
    unread := unread ++ line ++ "\n"
    let lexer := Compat.runParser (fun _ state => state) (Compat.parserContext step.before) (Compat.input unread "")
    unless lexer.hasError do
      if found.isNone || unread.toList.all Char.isWhitespace then found := some position
      unread := ""
  return found.getD gap.stop

private def declarationJson (document : Document) (index : Nat) (step : Step)
    (declarations : Array Declaration) (member : Nat) (declaration : Declaration)
    (token : IO.CancelToken) : IO Json := do
  let { outcome, before, command, .. } := step
  let fileMap := document.input.fileMap
  let alone := declarations.size == 1
  let holes := step.holes.zipIdx.filter fun (hole, _) =>
    alone || (Span.of declaration.stx).has hole.span.start
  let errors ← diagnostics (step.parseErrors ++ outcome.messages) .error
  let own := constantsOf declarations member outcome
  let deferred := if document.focus.has command step.next then document.catchUp token else document.trust
  let support ← if step.isDeferred then pure {} else
    Compat.runMeta before.env (supportOf own outcome.added #[] deferred) token
  -- After a syntax error the parser drops text up to the next command that it can read.
  let readTo := (document.steps[index + 1]?.bind (·.command.getPos?)).elim step.next (·.byteIdx)
  let extent := if alone then ⟨(Span.of command).start, readTo⟩ else Span.of declaration.stx
  let hasHoles := !holes.isEmpty || if errors.isEmpty
    then support.hasOwnHole && own.any (hasHoleFrom outcome.env fileMap #[Span.of command])
    else hasHoleToken document step extent
  let name := if isExample command then none else
    declaration.main.map (userName ·.name) <|>
      (writtenName? declaration.stx).map (before.scopes.head!.currNamespace ++ ·)
  let head := (tokensOf declaration.stx).find? fun token =>
    (Span.of declaration.stx[0]).stop ≤ (Span.of token).start
  let isProof ← declaration.main.elim (pure false) fun main => Compat.runMeta outcome.env (Meta.isProp main.type) token
  let proof? := declaration.body?.filter fun _ => isProof && declaration.named.size ≤ 1
  let previousStop := match index with
    | 0 => document.headerStop
    | previous + 1 => document.steps[previous]?.elim 0 (Span.of ·.command |>.stop)
  return json% {
    command: $index, member: $member, name: $(name.map nameJson),
    line: $((fileMap.toPosition ⟨(Span.of (head.getD declaration.stx)).start⟩).line),
    span: $(Span.of command), previous_stop: $previousStop, body: $(declaration.body?),
    lemma_position: $(lemmaPosition document step ⟨previousStop, (Span.of command).start⟩),
    is_theorem: $(declaration.main.any (· matches .thmInfo _)),
    constants: $(declaration.named.map (nameJson ·.name)),
    fingerprints: $(← Compat.runMeta outcome.env (fingerprints declaration.named outcome.added) token),
    support: $support, has_holes: $hasHoles,
    holes: $(← holes.mapM fun (hole, index) => holeJson fileMap hole index (proof?.any (·.has hole.span.start))
      (!errors.isEmpty && !isInTerm outcome.env fileMap own hole)),
    heartbeats: $outcome.heartbeats, errors: $errors, parses: $(step.parseErrors.isEmpty),
    warnings: $(← diagnostics outcome.messages .warning)}

/-- Every command, from number `first`, that declares something or has an error. -/
def Document.survey (document : Document) (first : Nat) (token : IO.CancelToken) : IO Json := do
  let mut found := #[]
  for step in document.steps[first:], index in [first:document.steps.size] do
    let failed := (step.parseErrors ++ step.outcome.messages).any (·.severity == .error)
    if step.outcome.added.isEmpty && !failed then continue
    let declarations := declarationsOf document.input.fileMap step.command step.outcome
    for declaration in declarations, member in [:declarations.size] do
      found := found.push (← declarationJson document index step declarations member declaration token)
  return toJson found

/-- The fingerprints of what a declaration's statement is made of. -/
def Step.basis (step : Step) (project : NameSet) (token : IO.CancelToken) : IO Json :=
  Compat.runMeta step.outcome.env (token := token) do
    let stated := step.outcome.added.filter fun c => (Compat.declarationRange? step.outcome.env c.name).isSome
    fingerprints (← basisOf project (if isExample step.command then step.outcome.added else stated)) #[]

/-- A look at a built module that needs no import: does it have a hole, and what does it state? -/
def scanModule (olean : System.FilePath) : IO Json := do
  let constants ← Compat.moduleConstants olean
  let stated := constants.filter fun c => !(userName c.name).isInternalDetail
  let digests := stated.toList.map fun c => ((userName c.name).toString,
    toJson (mixHash c.type.hash (if c.isDefinition then c.value!.hash else 0)))
  return json% {has_hole: $(constants.any hasOwnHole), digests: $(Json.mkObj digests)}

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
