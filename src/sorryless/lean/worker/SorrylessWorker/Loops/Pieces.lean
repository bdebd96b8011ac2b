import SorrylessWorker.Loops.Shape

/-!
The pieces of a goal and of a loop's body that invariants are made from.

A piece is a function of its *open* variables: the loop's result, and those that an `∃` or a `match`
binds. Each stands for any value of its type that the loop has in hand.
-/

open Lean Meta

namespace Sorryless

/-- With no proofs in it, so that a part of it can be replaced: `a[i]` is `a[i]!`. -/
def withoutProofs (e : Expr) : MetaM Expr := do
  transform (← zetaReduce e) (post := fun e => do
    match e.getAppFnArgs with
    | (``GetElem.getElem, #[_, _, _, _, _, whole, index, _]) =>
      return .done (← mkAppM ``GetElem?.getElem! #[whole, index] <|> pure e)
    | (``Exists, #[type, .lam _ _ body _]) =>
      return .done (if !body.hasLooseBVars && (← isProp type) then mkAnd type body else e)
    | (``Prod.fst, #[_, _, pair]) => return .done (if pair.isAppOfArity ``Prod.mk 4 then pair.getArg! 2 else e)
    | (``Prod.snd, #[_, _, pair]) => return .done (if pair.isAppOfArity ``Prod.mk 4 then pair.getArg! 3 else e)
    | _ => return .done e)

structure Pieces where
  /-- Statements, each as it must be true or false for the whole to hold. -/
  claims : Array Expr := #[]
  /-- The conditions of `if`s, and their own parts. -/
  conditions : Array Expr := #[]
  /-- Applications that give data, and have no open variable. -/
  values : Array Expr := #[]
  /-- Those that have. -/
  views : Array Expr := #[]

private structure Position where
  opened : Array Expr
  bound : Array Expr := #[]
  signs : List Bool := [true]
  isCondition : Bool := false

private partial def visit (place : Position) (e : Expr) : StateRefT Pieces MetaM Unit := do
  let e := e.cleanupAnnotations.headBeta
  if !e.hasFVar || e.isFVar || (← isProof e) then return ()
  let isFree (xs : Array Expr) := !e.hasAnyFVar (xs.contains <| .fvar ·)
  let closed (e : Expr) := mkLambdaFVars place.opened e (usedOnly := true)
  let type ← inferType e
  if isFree place.bound && !e.isAppOf ``Not then
    if place.isCondition && (type.isProp || type.isConstOf ``Bool) then
      let condition ← closed (← if type.isProp then pure e else mkEq e (toExpr true))
      modify fun parts => { parts with conditions := parts.conditions.push condition }
    else if type.isProp then
      let signs := if e.isAppOf ``And then place.signs.erase true else place.signs
      let claims ← signs.mapM fun sign => closed (if sign then e else mkNot e)
      modify fun parts => { parts with claims := parts.claims ++ claims }
    else if e.isApp && !type.isForall && !type.isSort then
      let view ← closed e
      modify fun parts => if isFree place.opened then { parts with values := parts.values.push e }
        else { parts with views := parts.views.push view }
  let (opposite, either) := ({ place with signs := place.signs.map not }, { place with signs := [true, false] })
  let opening (function : Expr) := lambdaTelescope function fun xs body =>
    visit { place with opened := place.opened ++ xs } body
  if let some matched ← matchMatcherApp? e then
    matched.discrs.forM (visit either)
    return ← matched.alts.forM opening
  match e, e.getAppFnArgs with
  | .forallE name domain body info, _ =>
    if ← isProp domain then visit opposite domain
    withLocalDecl name info domain fun x => visit { place with bound := place.bound.push x } (body.instantiate1 x)
  | .lam .., _ => lambdaTelescope e fun xs body => visit { either with bound := place.bound ++ xs } body
  | _, (``Exists, #[_, body]) => opening body
  | _, (``Not, #[a]) => visit opposite a
  | _, (``And, args) | _, (``Or, args) => args.forM (visit place)
  | _, (``ite, #[_, c, _, a, b]) | _, (``dite, #[_, c, _, a, b]) | _, (``cond, #[_, c, a, b]) =>
    visit { either with isCondition := true } c
    #[a, b].forM opening
  | _, (head, args) =>
    let isCondition := place.isCondition && [``Eq, ``Bool.and, ``Bool.or, ``Bool.not, ``decide].contains head
    for arg in args, param in (← getFunInfoNArgs e.getAppFn args.size).paramInfo do
      if param.isExplicit then visit { either with isCondition } arg

def piecesOf (opened : Array Expr) (terms : Array Expr) : MetaM Pieces := do
  let all : StateRefT Pieces MetaM Unit := (← terms.mapM withoutProofs).forM (visit { opened })
  return (← all.run {}).2

private def mostInstances := 12

/-- The piece with its open variables given values, in each way that their types allow. -/
partial def instancesOf (values : Array Expr) : Expr → MetaM (Array Expr)
  | .lam _ type body _ => do
    let fitting ← values.filterM fun value => do withReducible (isDefEq (← inferType value) type)
    return (← fitting.flatMapM (instancesOf values <| body.instantiate1 ·)).take mostInstances
  | e => pure #[e]

/-- Changes a piece beneath its open variables. -/
def varied (piece : Expr) (change : Expr → MetaM (Array Expr)) : MetaM (Array Expr) :=
  lambdaTelescope piece fun xs body => do (← change body).mapM (mkLambdaFVars xs · (usedOnly := true))

end Sorryless
