import SorrylessWorker.Evidence.Audit
import SorrylessWorker.Evidence.Claims
import SorrylessWorker.Evidence.Examples
import SorrylessWorker.Handler

/-! The requests about built modules, which only the gate makes. -/

open Lean

namespace Sorryless

unsafe def handleForGate (op : String) : Handler Json := do
  match op with
  | "built" => atEnd (builtModule (← document).project (← field String "module").toName (← field _ "text"))
  | "example_macros" => return toJson ((modulesWithExampleMacros (← document).final.env).map nameJson)
  | "examples" =>
    let document ← document
    let input := Compat.input (← field String "text") document.input.fileName
    examplesOf document.final input (← field Bool "defers_proofs") (← token)
  | "replay" => replayModules (← field _ "setup") (← names) (← field _ "oleans")
  | "claim" =>
    atEnd (claimJson (← document).project (← field String "name").toName (← field _ "run") (← field _ "planted"))
  | other => throw (IO.userError s!"unknown request {other}")

end Sorryless
