import SorrylessWorker.Frontend.Source

/-! Holes and their goals, read from the info trees of an elaborated command. -/

open Lean Elab Meta

namespace Sorryless

/-- A goal with all that is needed to run tactics on it later. -/
structure Goal where
  context : ContextInfo
  id : MVarId
  auxNames : DeclNameGenerator
  /-- The goals after it that share an unknown with it, and those unknowns. -/
  coupled : List MVarId := []

structure Hole where
  span : Span
  isTactic : Bool
  /-- False for the likes of `stop simp`, which cannot be replaced without losing the user's text. -/
  isOneToken : Bool
  hasUnknown : Bool
  /-- More than one under `<;>` or `all_goals`. -/
  goals : Array Goal

initialize Compat.recordContextAtHoles

private def isWritten (stx : Syntax) : Bool :=
  stx matches .node .. && stx.getHeadInfo matches .original .. && stx.getTailInfo matches .original ..

/-- For each `sorry` that ran, the nearest tactic or term around it that stands in the file.
That is how `admit` and the project's own macros are seen to be holes. -/
private partial def sites (context : Option ContextInfo) (site : Option (ContextInfo × Info))
    (found : Array (ContextInfo × Info)) : InfoTree → Array (ContextInfo × Info)
  | .context inner tree => sites (inner.mergeIntoOuter? context) site found tree
  | .node (.ofChoiceInfo { elaborator := `Sorryless.hole, .. }) _ =>
    match context, site with
    | some { env, options, openDecls, .. }, some (outer, info) =>
      found.push ({ outer with env, options, openDecls }, info)
    | _, _ => found
  | .node info children =>
    let ran := info matches .ofTacticInfo _ | .ofTermInfo _
    let site := if ran && isWritten info.stx then context.map (·, info) else site
    children.foldl (sites (info.updateContext? context) site) found
  | _ => found

/-- What tactics have left for the editor and the linters. -/
partial def recordsIn : InfoTree → Array CustomInfo
  | .context _ tree => recordsIn tree
  | .node (.ofCustomInfo record) children => #[record] ++ children.toArray.flatMap recordsIn
  | .node _ children => children.toArray.flatMap recordsIn
  | .hole _ => #[]

/-- What is known when each tactic that stands outside all others has ended. -/
private partial def endings : InfoTree → Array MetavarContext
  | .context _ tree => endings tree
  | .node (.ofTacticInfo tactic) _ => #[tactic.mctxAfter]
  | .node _ children => children.toArray.flatMap endings
  | _ => #[]

/-- A fresh goal like the one at the hole. An unknown in it, as under `conv`, is what it `later` became. -/
private def goalAt (context : ContextInfo) (info : Info) (later : Array MetavarContext) : IO (Option Goal) := do
  let context := { context with ngen := { namePrefix := `_hole } }
  let save (context : ContextInfo) (read : MetaM (LocalContext × Expr)) := context.runMetaM {} do
    let (locals, type) ← read
    withLCtx locals #[] <| withLocalInstances (locals.decls.toList.filterMap id) do
      let goal ← mkFreshExprSyntheticOpaqueMVar (← instantiateMVars type)
      return some {
        context := { context with mctx := ← getMCtx, ngen := ← getNGen }, id := goal.mvarId!,
        auxNames := .ofPrefix (context.parentDecl?.getD `_example ++ `_search) }
  match info with
  | .ofTacticInfo { goalsBefore := goal :: _, mctxBefore, .. } =>
    save { context with mctx := mctxBefore } do
      let (locals, type) := ((← goal.getDecl).lctx, ← instantiateMVars (← goal.getType))
      let settled := later.map (instantiateMVarsCore · type |>.1) |>.find? (!·.hasExprMVar)
      return (locals, settled.getD type)
  | .ofTermInfo term =>
    save context do
      return (term.lctx, ← term.expectedType?.getDM (withLCtx' term.lctx (inferType term.expr)))
  | _ => return none

def findHoles (trees : List InfoTree) : IO (Array Hole) := do
  let mut holes : Array Hole := #[]
  for (context, info) in trees.foldl (sites none none) #[] do
    let some goal ← goalAt context info (trees.toArray.flatMap endings) | continue
    let span := Span.of info.stx
    if let some index := holes.findIdx? (·.span == span) then
      holes := holes.modify index fun hole => { hole with goals := hole.goals.push goal }
    else
      holes := holes.push {
        span, isTactic := info matches .ofTacticInfo _,
        hasUnknown := match info with
          | .ofTacticInfo { goalsBefore := id :: _, mctxBefore, .. } =>
            (instantiateMVarsCore mctxBefore (mctxBefore.getDecl id).type).1.hasExprMVar &&
              !(goal.context.mctx.getDecl goal.id).type.hasExprMVar
          | _ => false,
        isOneToken := (tokensOf info.stx).size == 1, goals := #[goal] }
  return holes.qsort (·.span.start < ·.span.start)

end Sorryless
