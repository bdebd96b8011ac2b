import SorrylessWorker.Premises
import SorrylessWorker.Tactics

/-! Answers for a reader: what a name means at a goal, and what a term comes to. -/

open Lean Elab Meta

namespace Sorryless

private def contentsOf (info : ConstantInfo) : MetaM (List String) := do
  match info with
  | .inductInfo type => type.ctors.mapM fun name => return s!"| {← signatureOf name}"
  | .defnInfo definition =>
    if ← isProp definition.type then return []
    let unfolded ← try getUnfoldEqnFor? info.name (nonRec := true) catch _ => pure none
    let some equation := unfolded | return [s!":= {← ppExpr definition.value}"]
    forallTelescope (← getConstInfo equation).type fun _ body => return [(← ppExpr body).pretty 100]
  | _ => return []

/-- The doc comment, the signature, and the equation or constructors of each meaning of a name. -/
def showName (name : Name) : MetaM (List String) := withLCtx {} #[] do
  let meanings := (← resolveGlobalName name).filter (·.2.isEmpty) |>.map (·.1)
  meanings.mapM fun name => do
    let doc := (← findSimpleDocString? (← getEnv) name).toList.map (s!"/-- {·}-/")
    return "\n".intercalate (doc ++ [← signatureOf name] ++ (← contentsOf (← getConstInfo name)))

/-- The constant that a name means here, and how to write the one that it is deprecated for. -/
def meaningOf (name : Name) : MetaM Json := do
  let some (constant, _) := (← resolveGlobalName name).find? (·.2.isEmpty) | return .null
  let successor ← (Linter.getDeprecatedNewName (← getEnv) constant).mapM (unresolveNameGlobal ·)
  return json% {constant: $(nameJson constant), successor: $(successor.map nameJson)}

/-- Only a `String` is ever run, so unlike `#eval` this cannot be made to perform an action. -/
unsafe def evaluate (term : Syntax) : MetaM String := withLCtx {} #[] do
  let value ← Term.TermElabM.run' <| Term.withoutErrToSorry do
    instantiateMVars (← Term.elabTermAndSynthesize term none)
  if value.hasExprMVar then throwError "the term has unknowns in it; give its types"
  let axioms ← value.getUsedConstants.flatMapM collectAxioms
  try
    -- Compiled code that reaches a hole ends the process.
    guard !axioms.contains ``sorryAx
    let data ← if ← isProp value then mkDecide value else pure value
    let shown ← mkAppM ``reprStr #[data]
    evalExpr String (mkConst ``String) shown
  catch _ => return toString (← ppExpr (← reduce value))

end Sorryless
