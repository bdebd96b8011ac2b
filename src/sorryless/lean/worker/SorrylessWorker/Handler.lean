import SorrylessWorker.Search.Ahead
import SorrylessWorker.Search.Native

/-! The worker's state, and what a handler may read of its request. -/

open Lean Elab

namespace Sorryless

structure Worker where
  /-- A process imports once. Files with the same imports share the result. -/
  imported : Option (String × Environment) := none
  /-- Its theorems, which are indexed on first use. -/
  library : Thunk (Chains.Index Chains.Entry) := .pure default
  document : Option Document := none
  /-- A variant of the document, for lemmas and negations that are in no file yet. -/
  draft : Option Document := none
  goals : Array Goal := #[]
  signature : Signature := {}
  compiled : Native.Cache := {}
  /-- Invented lemmas, which a tactic may name. -/
  lemmas : NameMap Expr := {}

structure Request where
  json : Json
  token : IO.CancelToken
  ahead : Ahead

abbrev Handler := ReaderT Request (StateRefT Worker IO)

def field (α) [FromJson α] (key : String) : Handler α := do
  match (← read).json.getObjValAs? α key with
  | .ok value => return value
  | .error error => throw (IO.userError s!"field {key}: {error}")

def token : Handler IO.CancelToken := return (← read).token

def document : Handler Document := do
  let worker ← get
  let isDraft := (← read).json.getObjValD "in_draft" == true
  (if isDraft then worker.draft else worker.document).getDM (throw (IO.userError "no file is open"))

def names : Handler (Array Name) := return (← field (Array String) "names").map String.toName

def atEnd {α} (action : MetaM α) : Handler α := do
  Compat.runMeta (← document).final.env action (← token)

end Sorryless
