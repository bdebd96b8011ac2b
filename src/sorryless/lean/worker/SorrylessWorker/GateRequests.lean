import SorrylessWorker.Evidence.Audit
import SorrylessWorker.Handler

/-! The requests about built modules, which only the gate makes. -/

open Lean

namespace Sorryless

unsafe def handleForGate (op : String) : Handler Json := do
  match op with
  | "built" => atEnd (builtDeclarations (← document).project (← field String "module").toName)
  | "replay" => replayModules (← field _ "setup") (← names) (← field _ "oleans")
  | "claim" => atEnd (claimJson (← field String "name").toName (← field Bool "run"))
  | other => throw (IO.userError s!"unknown request {other}")

end Sorryless
