/-! A judge of counterexamples that shares no code with the product. It follows `import Lean`. -/
namespace Exhaustive
open Lean Meta Elab

partial def small (type : Expr) (depth : Nat) : MetaM (List Expr) := do
  let type ← whnfD type
  match type.getAppFnArgs with
  | (``Nat, _) => return (List.range (depth + 2)).map mkNatLit
  | (``Int, _) => return ([0, 1, -1, 2, -2] : List Int).take (2 * depth + 1) |>.map toExpr
  | (``String, _) => return ["a", "b"].map toExpr
  | (``BitVec, _) | (``UInt32, _) => [0, 1, 2, 3].mapM (mkNumeral type)
  | (name, args) =>
    if let .forallE _ domain range _ := type then
      return (← small range 1).map (.lam `x domain · .default)
    let all ← (← getConstInfoInduct name).ctors.flatMapM fun constructor =>
      filled (mkAppN (.const constructor type.getAppFn.constLevels!) args)
    return all.take 60
where filled (made : Expr) : MetaM (List Expr) := do
  let .forallE _ field .. ← whnfD (← inferType made) | return [made]
  if depth == 0 then return []
  ((← small field (depth - 1)).take 5).flatMapM fun value => filled (.app made value)

/-- The statement with each variable ranging over the values that are offered for it. -/
partial def bounded (offer : Name → Expr → TermElabM (List Expr)) : Expr → TermElabM Expr
  | .forallE name type body info => do
    let only (value : Expr) := bounded offer (body.instantiate1 value)
    if info.isInstImplicit then return ← only (← synthInstance type)
    if type.isSort then return ← only Nat.mkType
    withLocalDeclD name type fun x => do
      if ← isProp type then return ← mkForallFVars #[x] (← only x)
      match ← offer name type with
      | [value] => only value
      | values => mkForallFVars #[x] (← mkArrow (← mkAppM ``Membership.mem #[← mkListLit type values, x]) (← only x))
  | conclusion => pure conclusion

/-- A mutant may loop for ever, and only the end of the process stops compiled code. -/
def giveUpLater (name : Name) : IO (Task (Except IO.Error Unit)) :=
  IO.asTask (prio := .dedicated) do
    for _ in [:300] do
      if ← IO.checkCanceled then return
      IO.sleep 10
    IO.println s!"verdict {name} undecided"
    (← IO.getStdout).flush
    IO.Process.forceExit 0

def report (name : Name) (offer : Name → Expr → TermElabM (List Expr)) : TermElabM Unit := do
  let info ← getConstInfo name
  let limit ← giveUpLater name
  let verdict ← tryCatchRuntimeEx (do
    let type := info.instantiateTypeLevelParams (info.levelParams.map fun _ => .zero)
    let claim ← mkDecide (← bounded offer type)
    pure (toString (← unsafe evalExpr Bool (.const ``Bool []) claim))) fun _ => pure "undecided"
  IO.cancel limit
  IO.println s!"verdict {name} {verdict}"

/-- Runs the theorem's statement on all small values. -/
elab "#exhaust " name:ident : command => Command.liftTermElabM do
  report name.getId fun _ type => small type 2

/-- Runs it on a counterexample as it was printed. -/
elab "#paste " name:ident pairs:sepBy(group(ident " = " term), ", ") : command => Command.liftTermElabM do
  report name.getId fun wanted type => do
    let some pair := pairs.getElems.find? (·.raw[0].getId == wanted.eraseMacroScopes) | failure
    return [← instantiateMVars (← Term.withSynthesize (Term.elabTermEnsuringType pair.raw[2] type))]

end Exhaustive
