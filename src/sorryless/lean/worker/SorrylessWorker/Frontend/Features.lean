import SorrylessWorker.Frontend.Source

/-! A goal as sets of numbers, by which like goals are found. Each number is a hash of a constant,
or of a short path of them down a term, and is the same in every process. -/

open Lean

namespace Sorryless

private def mostInTarget := 200
private def mostInHypothesis := 60
private def mostHypotheses := 12

private def label (env : Environment) (e : Expr) : UInt64 :=
  match e.getAppFn' with
  | .const name _ => if Meta.isMatcherCore env name then hash "match" else hash (userName name)
  | .lit (.natVal n) => hash (min n 3)
  | head => hash (if head.isArrow then "implies" else if head.isMVar then "fvar" else head.ctorName)

/-- What a tactic may well treat alike: all data of inductive types, all derivations, and so on. -/
private def kindOf (env : Environment) (type : Expr) : UInt64 :=
  match type.getAppFn'.constName?.bind env.find? with
  | some (.inductInfo info) =>
    if !info.type.getForallBody.isProp then hash "data"
    else if [``Eq, ``And, ``Or, ``Exists, ``Iff].contains info.name then hash info.name
    else hash "notion"
  | some info => hash (if info.type.getForallBody.isProp then "notion" else "data")
  | none => hash (if type.consumeMData.isForall then "general" else "variable")

/-- Instances say nothing that the types do not. -/
private def partsBelow (env : Environment) (e : Expr) : Array Expr :=
  match e.consumeMData with
  | .forallE _ type body _ | .letE _ _ type body _ => #[type, body]
  | .lam _ _ body _ | .proj _ _ body => #[body]
  | e => e.getAppArgs.filter fun arg => !arg.getAppFn.constName?.any (Compat.isInstance env)

private structure Paths where
  found : Array UInt64 := #[]
  /-- For each occurrence of a variable, the argument place that it has. -/
  places : Array (FVarId × UInt64) := #[]

/-- Breadth first, over at most `most` subterms. The first number is that of its kind. -/
private def pathsIn (env : Environment) (term : Expr) (most : Nat) : Paths := Id.run do
  let mut paths : Paths := { found := #[kindOf env term] }
  let mut queue := #[(term, hash "top", hash "top")]
  for index in [:most] do
    let some (e, place, outer) := queue[index]? | break
    let own := label env e
    paths := { paths with found := paths.found ++ #[mixHash place own, own, mixHash outer own] }
    if let .fvar id := e.consumeMData then paths := { paths with places := paths.places.push (id, place) }
    for (part, number) in (partsBelow env e).zipIdx do
      let inner := mixHash own (hash number)
      queue := queue.push (part, inner, mixHash place inner)
  return paths

structure GoalFeatures where
  target : Array Nat
  facts : Array Nat
  /-- Of each hypothesis: its type, and the places that it has in the target. -/
  locals : Array (String × Array Nat)
  deriving ToJson

/-- The first stays first. -/
private def asSet (found : Array UInt64) : Array Nat :=
  let numbers := found.map (·.toUInt32.toNat)
  numbers.take 1 ++ ((Std.HashSet.ofArray numbers).erase (numbers[0]?.getD 0)).toArray

/-- Only the hypotheses that are `isWanted` are listed one by one. -/
def featuresOf (env : Environment) (mctx : MetavarContext) (locals : LocalContext) (target : Expr)
    (isWanted : Name → Bool := fun _ => true) : GoalFeatures :=
  let paths (e : Expr) := pathsIn env (instantiateMVarsCore mctx e).1
  let goal := paths target mostInTarget
  let visible := locals.decls.toArray.reduceOption.filter (!·.isImplementationDetail)
  let named := visible.filter fun decl =>
    isWanted decl.userName && (locals.findFromUserName? decl.userName).any (·.fvarId == decl.fvarId)
  { target := asSet goal.found
    facts := asSet ((visible.drop (visible.size - mostHypotheses)).flatMap (paths ·.type mostInHypothesis |>.found))
    locals := named.map fun decl =>
      let places := (goal.places.filter (·.1 == decl.fvarId)).map (·.2)
      (decl.userName.toString, asSet ((paths decl.type mostInHypothesis).found ++ places)) }

end Sorryless
