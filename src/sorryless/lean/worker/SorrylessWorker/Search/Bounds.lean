import SorrylessWorker.Frontend.Source

/-! The values that a quantifier has to be tried on, where its own conditions say. -/

open Lean Meta

namespace Sorryless.Program

private def conjuncts : Expr → List Expr
  | .app (.app (.const ``And _) a) b => conjuncts a ++ conjuncts b
  | e => [e]

/-- Calls `use` with the variables that `body` goes on to quantify, and the conditions on them. -/
private partial def withConditions {α} (isUniversal : Bool) (body : Expr) (inner : Array Expr)
    (found : List Expr) (use : Array Expr → List Expr → MetaM α) : MetaM α := do
  let under (type : Expr) (rest : Expr → Expr) (found : List Expr) := withLocalDeclD `y type fun y =>
    withConditions isUniversal (rest y) (inner.push y) (found ++ conjuncts type) use
  match isUniversal, body.cleanupAnnotations with
  | true, .forallE _ type rest _ => under type rest.instantiate1 found
  | true, _ => use inner found
  | false, body =>
    let found := found ++ conjuncts body
    match (conjuncts body).find? (·.isAppOfArity ``Exists 2) with
    | some next => under next.appFn!.appArg! (next.appArg!.beta #[·]) found
    | none => use inner found

/-- Whether `e` is the natural number `x`, or a sum with it. -/
private def isAtLeast (x : Expr) : Expr → Bool
  | .app (.app add a) b => add.isAppOfArity ``HAdd.hAdd 4 && (isAtLeast x a || isAtLeast x b)
  | e => e == x

private def upperBound (conditions : List Expr) (isKnown : Expr → Bool) (x : Expr) : Nat → Option Expr
  | 0 => none
  | fuel + 1 => conditions.findSome? fun condition => do
    let (low, high) ← match condition.getAppFnArgs with
      | (``LT.lt, #[.const ``Nat _, _, low, high]) | (``LE.le, #[.const ``Nat _, _, low, high])
      | (``GT.gt, #[.const ``Nat _, _, high, low]) | (``GE.ge, #[.const ``Nat _, _, high, low]) => some (low, high)
      | _ => none
    guard (isAtLeast x low)
    if isKnown high then high else if high.isFVar then upperBound conditions isKnown high fuel else none

/-- A form of code and its argument, which give at least the values of `x` that matter to `body`. -/
def boundOf (isUniversal : Bool) (x body : Expr) : MetaM (Option (String × Expr)) := do
  if let some size := (← whnfR (← inferType x)).app1? ``Fin then return ("indices", size)
  withConditions isUniversal body #[x] [] fun inner conditions => do
    let isKnown (e : Expr) := !e.hasAnyFVar (inner.contains <| .fvar ·)
    for condition in conditions do
      match condition.getAppFnArgs with
      | (``Membership.mem, #[_, type, _, whole, element]) =>
        if element == x && isKnown whole then
          if type.isAppOf ``List then return ("elements", whole)
          if type.isAppOf ``Array then return ("elements", ← mkAppM ``Array.toList #[whole])
      | (``Eq, #[_, a, b]) =>
        if a == x && isKnown b then return ("only", b)
        if b == x && isKnown a then return ("only", a)
        if b.isAppOfArity ``Option.some 2 && b.appArg! == x && isKnown a then
          return ("elements", ← mkAppM ``Option.toList #[a])
      | _ => pure ()
    return (upperBound conditions isKnown x 3).map ("up to", ·)

end Sorryless.Program
