import SorrylessWorker.Chains.Search

/-! Tactics that search expects to ask for, run on free cores before it does. -/

open Lean

namespace Sorryless

/-- A tactic to run on a saved goal. With `suggests` it is asked what to write in its place.
With `chain`, a search for one runs instead. -/
structure Attempt where
  goal : Nat
  tactic : String
  heartbeats : Nat
  lists_used : Bool
  may_couple : Bool
  suggests : Bool
  chain : Option Chains.Request
  deriving BEq, Hashable, FromJson

/-- The reply to an attempt, but for the goals that it left, which have no numbers yet. -/
structure Result where
  reply : Json
  left : Option (Array Subgoal) := none

abbrev Work := IO.CancelToken → IO Result

structure Started where
  token : IO.CancelToken
  result : Task (Except IO.Error Result)

structure Agenda where
  waiting : List (Attempt × Work) := []
  /-- Those that have ended stay here until they are asked for. -/
  started : Std.HashMap Attempt Started := {}
  running : Nat := 0
  cores : Nat := 0

abbrev Ahead := Std.Mutex Agenda

/-- Starts waiting attempts until every core has one. -/
private partial def fill (ahead : Ahead) : IO Unit := ahead.atomically do
  while (← get).running < (← get).cores do
    let (attempt, work) :: waiting := (← get).waiting | break
    let token ← IO.CancelToken.new
    let result ← IO.asTask (prio := .dedicated) do
      try work token finally
        token.set
        ahead.atomically (modify fun agenda => { agenda with running := agenda.running - 1 })
        fill ahead
    modify fun agenda => { agenda with
      waiting, running := agenda.running + 1, started := agenda.started.insert attempt ⟨token, result⟩ }

/-- These take the place of all that are still waiting. -/
def Ahead.expect (ahead : Ahead) (attempts : List (Attempt × Work)) (cores : Nat) : IO Unit := do
  ahead.atomically <| modify fun agenda =>
    { agenda with cores, waiting := attempts.filter (!agenda.started.contains ·.1) }
  fill ahead

/-- Stops and forgets the attempts that are no longer of use. -/
def Ahead.drop (ahead : Ahead) (isUseless : Attempt → Bool := fun _ => true) : IO Unit := ahead.atomically do
  for (attempt, started) in (← get).started do
    if isUseless attempt then started.token.set
  modify fun agenda => { agenda with
    waiting := agenda.waiting.filter (!isUseless ·.1)
    started := agenda.started.filter fun attempt _ => !isUseless attempt }

/-- A token cannot be waited for in every release of Lean, so it is looked at this often. -/
private def pauseMilliseconds : UInt32 := 50

/-- Waits for the attempt if it has been started, and otherwise does the work here. -/
def Ahead.result (ahead : Ahead) (attempt : Attempt) (work : Work) (token : IO.CancelToken) : IO Result := do
  let started ← ahead.atomically <| modifyGet fun agenda => (agenda.started[attempt]?, { agenda with
    waiting := agenda.waiting.filter (·.1 != attempt), started := agenda.started.erase attempt })
  let some started := started | work token
  let ended : Task Unit := started.result.map (sync := true) fun _ => ()
  while !(← IO.hasFinished ended) do
    if ← token.isSet then started.token.set
    let pause : Task Unit ← BaseIO.asTask (IO.sleep pauseMilliseconds) .dedicated
    IO.waitAny [ended, pause]
  IO.ofExcept started.result.get

end Sorryless
