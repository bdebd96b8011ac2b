import SorrylessWorker.Evidence.Candidate
import SorrylessWorker.Frontend.Scratch
import SorrylessWorker.GateRequests
import SorrylessWorker.Loops.Exchange
import SorrylessWorker.Search.Premises
import SorrylessWorker.Search.Steps
import SorrylessWorker.Evidence.Survey

/-! One handler for each request. -/

open Lean Elab

namespace Sorryless

def goal : Handler Goal := do
  (← get).goals[← field Nat "goal"]?.getDM (throw (IO.userError "no such goal"))

def candidate : Handler Candidate := do
  let document ← document
  Candidate.make document (← document.step (← field Nat "command")) (← field _ "edits")

def keep (subgoal : Subgoal) : Handler Json := do
  let id ← modifyGet fun worker => (worker.goals.size, { worker with goals := worker.goals.push subgoal.goal })
  return json% {
    id: $id, key: $(toString subgoal.key), tag: $subgoal.tag, text: $subgoal.text,
    is_coupled: $(!subgoal.goal.coupled.isEmpty), names: $(subgoal.names.map nameJson)}

def header : Handler Json := do
  let (header, _, messages) ← Parser.parseHeader (Compat.input (← field String "text") "")
  return json% {
    imports: $((HeaderSyntax.imports header).map (nameJson ·.module)),
    is_module: $(HeaderSyntax.isModule header), stop: $((Span.of header).stop),
    key: $(s!"{HeaderSyntax.isModule header} {toJson (HeaderSyntax.imports header)}"),
    errors: $(← diagnostics messages.toList .error)}

/-- Loads the imports of a file. Its commands are left to `reviseDocument`. -/
unsafe def openDocument : Handler Json := do
  modify ({ · with document := none, draft := none, goals := #[], signature := {}, compiled := {}, lemmas := {} })
  let setup ← field ModuleSetup "setup"
  let key ← field String "import_key"
  let input := Compat.input (← field String "text") (← field String "path")
  let (header, _, _) ← Parser.parseHeader input
  let imported ← match (← get).imported with
    | some (served, env) =>
      if served == key then pure env else throw (IO.userError "this worker serves other imports")
    | none =>
      let folders ← field (List System.FilePath) "search_path"
      searchPathRef.modify (· ++ folders)
      let env ← Compat.importHeader setup (setup.imports?.getD (HeaderSyntax.imports header))
        (setup.isModule || HeaderSyntax.isModule header)
      modify ({ · with library := .mk fun _ => Chains.libraryOf (env.setExporting false) })
      pure env
  modify ({ · with imported := (key, imported) })
  let project := (← field (Array String) "project").foldl (·.insert ·.toName) NameSet.empty
  let initial ← Compat.initialState imported setup
  let document : Document := {
    input, headerStop := (Span.of header).stop, steps := #[], final := initial, project,
    focus := ← field Focus "focus", closesExamples := ← field Bool "closes_examples",
    caughtUp := ← IO.mkRef {} }
  modify ({ · with document })
  return .null

/-- Answers with the stamp of each command. -/
def reviseDocument : Handler Json := do
  let old ← document
  let state ← show Handler (IO.Ref Worker) from fun _ state => pure state
  let keep (document : Document) : IO Unit := state.modify fun worker =>
    { imported := worker.imported, library := worker.library, document }
  let input := Compat.input (← field String "text") old.input.fileName
  let document ← old.revise input (← field Focus "focus") (← token) keep
  keep document
  return toJson (document.steps.map Step.stamp)

/-- Reads the deferred proofs above a command, nearest first, and starts on none after its time. -/
def learn : Handler Json := do
  let last := (← IO.monoMsNow) + (← field Nat "milliseconds")
  for index in (List.range (← field Nat "command")).reverse do
    let old ← document
    let step ← old.step index
    if step.isDeferred && !step.isLearned && (← IO.monoMsNow) < last then
      let steps := old.steps.set! index (← step.learned old.input (← token))
      modify ({ · with document := some { old with steps } })
  return .null

def descriptions : Handler Json := do
  let document ← document
  let trust := if document.focus.is_trusting then document.trust else fun _ => pure #[]
  toJson <$> (← goal).run! (← token) ((← names).mapM (describe document.project trust))

def holeGoals : Handler Json := do
  let step ← (← document).step (← field Nat "command")
  let some hole := step.holes[← field Nat "hole"]? | throw (IO.userError "no such hole")
  toJson <$> hole.goals.mapM fun goal => do keep (← goal.run! (← token) (goal.subgoal goal.id))

def openDraft : Handler Json := do
  let draft ← (← document).draft (← field Nat "command") (← field String "text") (← token)
  modify ({ · with draft })
  return .null

def statement : Handler Json := do
  let document ← document
  let step ← document.step (← field Nat "command")
  let some goal ← statementGoal document step (← field Nat "member") (← token) | return .null
  keep (← goal.run! (← token) (goal.subgoal goal.id))

/-- The signature grows only if the request succeeds, so that both sides agree on its numbers. -/
def withSignature {α} (action : FormulaM α) : Handler α := do
  let ref ← IO.mkRef (← get).signature
  let reply ← (← goal).run! (← token) (action ref)
  let signature ← ref.get
  modify ({ · with signature })
  return reply

/-- Runs a symbol, given by its number, or a definition, given by its name. -/
unsafe def runNatively : Handler Json := do
  let (function, args) := (← field Json "function", ← field (List Json) "args")
  let cache := (← get).compiled
  let (value, compiled) ← withSignature <| Meta.withLCtx {} #[] do
    if let .str name := function then return ← (Native.runDefinition name.toName args).run cache
    let (symbol, arity) := (← signature).symbols[← ofExcept function.getNat?]!
    (Native.run (← concrete symbol) arity args).run cache
  modify ({ · with compiled })
  return value

def newConjecture : Handler Json := do
  let (scope, clause) := (← goal, ← field Json "clause")
  keep (← withSignature do scope.subgoal (← conjecture clause))

def parsed (parser : Parser.Parser) (key : String) : Handler (Array Syntax) := do
  let goal ← goal
  (← field (Array String) key).mapM (IO.ofExcept <| goal.parse parser ·)

def loop : Handler Json := do
  let views ← parsed Parser.Tactic.tacticSeq "views"
  withSignature (exportLoop (← document).project (← goal).id (← field Nat "loop") (← names) views)

/-- The lemma's goal sees what `scope` does. -/
def loopLemma : Handler Json := do
  let (project, invariants) := ((← document).project, ← parsed Parser.termParser "invariants")
  let (statement, call, arguments) ← (← goal).run! (← token) (invariantLemma project (← goal).id (← field Nat "loop") invariants)
  let some scope := (← get).goals[← field Nat "scope"]? | throw (IO.userError "no such goal")
  let stated ← keep (← scope.run! (← token) do scope.subgoal (← goalOf statement))
  return json% {goal: $stated, call: $call, arguments: $arguments}

/-- Gives the goal's statement a name, unless that means something already. -/
def nameLemma : Handler Json := do
  let (goal, name) := (← goal, (← field String "name").toName)
  let statement ← goal.run! (← token) do
    if (← resolveGlobalName name).isEmpty then some <$> closedStatement goal.id else pure none
  statement.forM fun type => modify fun worker => { worker with lemmas := worker.lemmas.insert name type }
  return statement.isSome

def complaint : Handler Json := do
  let goal ← goal
  let tactic ← IO.ofExcept (goal.parse Parser.Tactic.tacticSeq (← field String "tactic"))
  toJson <$> goal.run! (← token) do
    try discard (goal.apply tactic); return "" catch error => error.toMessageData.toString

/-- All that the attempt needs of the worker is read now, so that another thread can run it. -/
def workFor (attempt : Attempt) : Handler Work := do
  let some goal := (← get).goals[attempt.goal]? | throw (IO.userError "no such goal")
  let { lemmas, library, .. } ← get
  return fun token => do
    if let some request := attempt.chain then
      let result ← goal.run token (Chains.search goal library.get request attempt.heartbeats)
      return { reply := toJson result.toOption.join }
    let parsed := goal.parse Parser.Tactic.tacticSeq attempt.tactic
    if attempt.suggests then
      let result ← goal.run token (goal.suggestions (← IO.ofExcept parsed)) attempt.heartbeats
      return { reply := toJson (result.toOption.getD #[]) }
    let .ok tactic := parsed | return { reply := json% {failure: "unknown"} }
    let action := do
      for token in tokensOf tactic do
        (lemmas.find? token.getId).forM (assume token.getId ·)
      enableInfoTree
      return (← goal.apply tactic attempt.lists_used attempt.may_couple, ← usedArguments)
    let start ← IO.getNumHeartbeats
    let result ← goal.run token action attempt.heartbeats
    let heartbeats := ((← IO.getNumHeartbeats) - start) / 1000
    match result with
    | .error failure => return { reply := json% {failure: $failure, heartbeats: $heartbeats} }
    | .ok ((⟨left, used, opened⟩ : Applied), arguments) =>
      return { left := some left, reply := json% {
        used: $(used.map nameJson), used_arguments: $arguments, opened: $opened, heartbeats: $heartbeats} }

def runTactic : Handler Json := do
  let (attempt, ahead) := (← field Attempt "attempt", (← read).ahead)
  let result ← ahead.result attempt (← workFor attempt) (← token)
  let some left := result.left | return result.reply
  if left.isEmpty then ahead.drop (·.goal == attempt.goal)
  return result.reply.setObjVal! "goals" (toJson (← left.mapM keep))

def expectAttempts : Handler Json := do
  let attempts ← (← field (List Attempt) "attempts").mapM fun attempt => return (attempt, ← workFor attempt)
  (← read).ahead.expect attempts (← field Nat "cores")
  return .null

def proofSteps : Handler Json := do
  let found := (← document).steps.zipIdx.filter (!·.1.proofs.steps.isEmpty)
  return toJson (found.map fun (step, command) => (toJson step.proofs).setObjVal! "command" command)

def features : Handler Json := do
  let { context, id, .. } ← goal
  let { lctx, type, .. } := context.mctx.getDecl id
  return toJson (featuresOf context.env context.mctx lctx type)

unsafe def handle : Handler Json := do
  match ← field String "op" with
  | "header" => header
  | "scan" => scanModule (← field String "olean")
  | "open" => openDocument
  | "revise" => reviseDocument
  | "rest" => (← read).ahead.drop; return (← read).json.getObjValD "mark"
  | "draft" => openDraft
  | "survey" => (← document).survey (← field Nat "first") (← token)
  | "basis" => (← (← document).step (← field Nat "command")).basis (← document).project (← token)
  | "statement" => statement
  | "negation" => (← goal).run! (← token) (negationOf (← goal).id)
  | "formula" => withSignature (formulaOf (← document).project (← goal).id (← field String "purpose"))
  | "binders" => (← goal).run! (← token) (bindersOf (← goal).id)
  | "symbols" => withSignature (symbolsFor (← document).project (← field _ "wishes"))
  | "equations" => withSignature (equationsOf (← document).project (← field Nat "symbol") (← field Bool "rules"))
  | "operations" => withSignature (operationsOn (← document).project (← goal).id (← field Nat "sort"))
  | "native" => runNatively
  | "conjecture" => newConjecture
  | "texts" => toJson <$> withSignature (textsOf (← goal) (← field _ "variables") (← field _ "terms"))
  | "loops" => (← goal).run! (← token) (loopsJson (← document).project (← goal).id)
  | "loop" => loop
  | "loop_lemma" => loopLemma
  | "name" => nameLemma
  | "lemma" => (← goal).run! (← token) (lemmaOf (← goal).id)
  | "complaint" => complaint
  | "read" => (← candidate).read (← document) (← token)
  | "examine" => (← candidate).examine (← document) (← field Nat "member") (← field Bool "lint") (← token)
  | "outline" => outlineOf (← (← document).step (← field Nat "command")).before (← field String "text")
  | "scratch" =>
    runScratch (← (← document).step (← field Nat "command")).before (← field _ "text") (← field _ "may_act") (← token)
  | "command_at" =>
    let (steps, offset) := ((← document).steps, ← field Nat "offset")
    let index := (steps.findIdx? fun step => offset ≤ (Span.of step.command).stop).getD (steps.size - 1)
    return toJson (index, (Span.of (← (← document).step index).command).start)
  | "commands" => return (← document).commands
  | "syntax" => return syntaxJson (← (← document).step (← field Nat "command")).command
  | "failures" => return (← document).failures (← field Nat "first")
  | "show" => toJson <$> (← goal).run! (← token) (showName (← field String "name").toName)
  | "meanings" => toJson <$> (← goal).run! (← token) ((← names).mapM meaningOf)
  | "evaluate" =>
    let term ← IO.ofExcept ((← goal).parse Parser.termParser (← field String "term"))
    toJson <$> (← goal).run! (← token) (evaluate term)
  | "hole" => holeGoals
  | "tactic" => runTactic
  | "index_theorems" => return toJson (← get).library.get.width
  | "expect" => expectAttempts
  | "known" =>
    let goal ← goal
    return toJson ((← field (Array String) "tactics").filter (goal.parse Parser.Tactic.tacticSeq · |>.isOk))
  | "features" => features
  | "learn" => learn
  | "proof_steps" => proofSteps
  | "inspect" => (← goal).run! (← token) (inspect (← document).project (← goal).id (← field Bool "prints_all"))
  | "describe" => descriptions
  | "derived" => toJson <$> (← goal).run! (← token) (derivedFacts (← names))
  | "mutual" => toJson <$> (← goal).run! (← token) (mutualClaims (← goal).id (← field String "name").toName)
  | "fits" => (← goal).run! (← token) (fitsOf (← goal).id (← names) (← field Nat "patience"))
  | "release" =>
    (← read).ahead.drop
    modify ({ · with goals := #[], signature := {}, compiled := {}, lemmas := {} })
    return .null
  | "modules" => return importedModules (← document).final.env
  | "imported_theorems" => importedTheorems (← document).final.env (← field String "module").toName
  | "own_theorems" => (← document).theorems (← field Nat "first")
  | "signatures" => toJson <$> atEnd ((← names).mapM signatureOf)
  | "match" => atEnd (matchPattern (← field String "pattern") (← names))
  | other => handleForGate other

end Sorryless
