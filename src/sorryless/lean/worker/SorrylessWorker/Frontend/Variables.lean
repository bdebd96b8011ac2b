import SorrylessWorker.Frontend.Source

/-!
Unlike a theorem, an `example` or a definition takes in the section variables that its value uses.
So its type is not known until its holes are filled, unless it is made to use them all.
-/

open Lean Elab

namespace Sorryless

private def usingAll := `Sorryless.usingAllVariables

initialize Term.termElabAttribute.addBuiltin usingAll usingAll fun stx type => do
  let locals ← getLCtx
  let variables ← (← read).sectionFVars.valuesArray.filterM fun x =>
    pure (locals.containsFVar x) <&&> do return !(← instantiateMVars (← Meta.inferType x)).hasExprMVar
  variables.foldrM (init := ← Term.elabTermEnsuringType stx[0] type) fun x body =>
    return .letE `_ (← Meta.inferType x) x body true

def valueKinds := [``Parser.Command.declValSimple, ``Parser.Command.declValEqns,
  ``Parser.Command.whereStructInst]

/-- The declaration, with a mention of every section variable around the first term of its value. -/
def withAllVariables (command : Syntax) : Syntax := Option.getD (dflt := command) do
  let value ← command.find? (valueKinds.contains ·.getKind)
  let holder ← value.find? (·.getArgs.any fun part => part.isToken ":=" || part.isToken "=>")
  let place := if holder.isOfKind ``Parser.Command.declValSimple then 1 else holder.getNumArgs - 1
  let wrapped := mkNode ``Parser.Term.noImplicitLambda
    #[mkAtom "no_implicit_lambda%", mkNode usingAll #[holder[place]]]
  return Id.run <| command.replaceM fun part => pure <|
    if part.isOfKind holder.getKind && Span.of part == Span.of holder then holder.setArg place wrapped else none

end Sorryless
