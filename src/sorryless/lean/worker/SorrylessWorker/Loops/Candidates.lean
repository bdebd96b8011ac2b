import SorrylessWorker.Loops.Pieces

/-! Statements that may be a loop's invariant. Most are false: the caller tests them. -/

open Lean Meta

namespace Sorryless

/-- A loop, with what each of its variables seems to be for. -/
structure Roles extends Loop where
  /-- Counters, each with its start. -/
  rising : Array (Expr × Expr)
  falling : Array (Expr × Expr)
  /-- What is left of a list, all of it, and what is behind. -/
  walked : Option (Expr × Expr × Expr)
  /-- Numbers that say how far the loop has come. -/
  positions : Array Expr
  /-- The state's options, each with a variable for its content. -/
  contents : Array (Expr × Expr)
  /-- What an open variable may stand for. -/
  values : Array Expr

private def hasType (name : Name) (e : Expr) : MetaM Bool := return (← whnfR (← inferType e)).isAppOf name

private def attempt (make : MetaM Expr) : MetaM (Array Expr) := (#[·]) <$> make <|> pure #[]

private def asInt (e : Expr) : MetaM Expr := do
  if ← hasType ``Int e then pure e else mkAppOptM ``Nat.cast #[Int.mkType, none, e]

private def distinct (terms : Array Expr) : Array Expr :=
  (terms.foldl (init := (({} : ExprSet), #[])) fun (seen, kept) e =>
    if seen.contains e then (seen, kept) else (seen.insert e, kept.push e)).2

private def subterms (e : Expr) (isWanted : Expr → Bool) : MetaM (Array Expr) := do
  let found ← IO.mkRef #[]
  e.forEach fun part => do if !part.hasLooseBVars && isWanted part then found.modify (·.push part)
  distinct <$> found.get

private def put (old new e : Expr) : Expr := e.replace fun part => if part == old then new else none

def simplified (e : Expr) : MetaM Expr := do
  let context ← Simp.mkContext (simpTheorems := #[← getSimpTheorems]) (congrTheorems := ← getSimpCongrTheorems)
  return (← simp e context #[← Simp.getSimprocs]).1.expr

def withRoles {α} (loop : Loop) (use : Roles → MetaM α) : MetaM α := loop.withDone fun walked => do
  let env ← getEnv
  let numbers ← (loop.state.zip loop.start).filterM (hasType ``Nat ·.1)
  let has (isIt : Expr → Bool) := (loop.body.find? isIt).isSome
  let body ← withoutProofs loop.body
  let moves (operator : Name) (x : Expr) :=
    (body.find? fun e => e.isAppOfArity operator 6 && e.appFn!.appArg! == x && e.appArg!.nat?.isSome).isSome
  let steers (x : Expr) := has fun e => (e.isAppOf ``ite || e.isAppOf ``dite) && x.occurs (e.getArgD 1 e) && e.getAppNumArgs == 5
    || e.isAppOfArity ``GetElem?.getElem? 7 && x.occurs e.appArg!
  let rising := if loop.items.isSome then numbers.take 1 else numbers.filter fun (x, _) => moves ``HAdd.hAdd x && steers x
  let falling := numbers.filter fun (x, _) => loop.items.isNone &&
    (moves ``HSub.hSub x || has fun e => isMatcherAppCore env e && e.getAppArgs.contains x)
  -- An item of a range is a position too.
  let (body, item) ← match loop.items with
    | none => pure (body, #[])
    | some items => withLocalDeclD `h (← mkLt loop.state[0]! (← mkAppM ``List.length #[items])) fun h => do
      let item ← itemOf items loop.state[0]! h
      let plain ← withoutProofs (← simplified item)
      let isCount ← hasType ``Nat plain <&&> pure (plain.find? (·.isConstOf ``GetElem?.getElem!)).isNone
      pure (put (← withoutProofs item) plain body, if isCount then #[plain] else #[])
  let positions := distinct <| rising.map (·.1) ++ item ++ falling.flatMap (fun (x, start) => #[x, mkNatSub start x])
    ++ (← walked.toArray.mapM (mkAppM ``List.length #[·.2.2]))
  let rec go (contents : Array (Expr × Expr)) : List Expr → MetaM α
    | option :: rest => do
      withVariable `x (← whnfR (← inferType option)).appArg! fun x => go (contents.push (option, x)) rest
    | [] => do
      let held := loop.state ++ contents.map (·.2)
      let exits ← loop.exits.flatMapM fun exit => do instancesOf held (← withoutProofs exit)
      let exits := (← exits.flatMapM components).filter fun e => e.hasAnyFVar (held.contains <| .fvar ·)
      use { loop with body, rising, falling, walked, positions, contents, values := distinct (held.filter (fun x => !rising.any (·.1 == x)) ++ exits) }
  go #[] (← loop.state.filterM (hasType ``Option ·)).toList

namespace Roles

variable (roles : Roles)

/-- The statement with one of its quantifiers over numbers restricted. -/
private def restricted (condition : Expr → Expr) : Expr → Array Expr
  | .forallE name type body info =>
    let own := if type.isConstOf ``Nat then #[.forallE `h (condition (.bvar 0)) (body.liftLooseBVars 0 1) .default] else #[]
    (own ++ restricted condition body).map (.forallE name type · info)
  | .app (.app some@(.const ``Exists _) type) (.lam name _ body info) =>
    let own := if type.isConstOf ``Nat then #[mkAnd (condition (.bvar 0)) body] else #[]
    (own ++ restricted condition body).map fun body => mkApp2 some type (.lam name type body info)
  | .app (.const ``Not _) inner => (restricted condition inner).map mkNot
  | _ => #[]

private def below (a b : Expr) : Expr := mkApp4 (.const ``LT.lt [0]) Nat.mkType Nat.mkInstLT a b

private def isSize (e : Expr) : Bool :=
  e.isAppOfArity ``Array.size 2 || e.isAppOfArity ``List.length 2 || e.isAppOfArity ``String.length 1

/-- What the term says of the part of the input that the loop has been through. -/
def soFar (inputs : Array Expr) (e : Expr) : MetaM (Array Expr) := do
  let isGiven (part : Expr) := part.hasFVar && !part.hasAnyFVar (fun x => !inputs.contains (.fvar x))
  let bounds ← (← subterms e fun part => isGiven part && (part.isFVar || isSize part)).filterM (hasType ``Nat)
  -- The last arguments of a function such as `Array.all` are bounds too, but few theorems allow others.
  let bounds := if [``Array.foldl, ``Array.all, ``Array.any, ``Array.filter].any e.getUsedConstants.contains then #[] else bounds
  let isList (part : Expr) := part.isFVar || part.isAppOfArity ``Array.toList 2 || part.isAppOfArity ``String.toList 1
  let wholes ← (← subterms e fun part => isGiven part && (isList part || roles.items == part)).filterM (hasType ``List)
  -- An index into a prefix is better left as an index into the whole.
  let shortened (whole part : Expr) := e.replace fun inner =>
    if inner == whole then part else if inner.isAppOf ``GetElem?.getElem! then inner else none
  let mut found := roles.walked.toArray.map fun (_, whole, done) => shortened whole done
  for p in roles.positions do
    found := found ++ restricted (below · p) e ++ restricted (mkNatLE p) e ++ bounds.flatMap fun bound =>
      (if bound.isFVar then #[p, mkNatAdd p (mkNatLit 1), mkNatSub p (mkNatLit 1)] else #[p]).map (put bound · e)
    if roles.walked.isNone then
      found := found ++ (← wholes.mapM fun whole => return shortened whole (← mkAppM ``List.take #[p, whole]))
  return found.filter (· != e)

/-- The term with each input that a variable starts as replaced by that variable. -/
def remaining (e : Expr) : Option Expr :=
  let pairs := (roles.start.zip roles.state).filter (·.1.hasFVar)
  Option.guard (· != e) <| e.replace fun part => (pairs.find? (·.1 == part)).map (·.2)

def fromGoal (inputs : Array Expr) (goal : Pieces) : MetaM (Array Expr) :=
  (distinct goal.claims).flatMapM fun claim => do
    let versions ← varied claim fun e => return #[e] ++ (← roles.soFar inputs e) ++ (roles.remaining e).toArray
    versions.flatMapM (instancesOf roles.values)

/-- A variable is a value of the goal for the input so far, or makes it up with that for the rest. -/
def accumulations (inputs : Array Expr) (goal : Pieces) : MetaM (Array Expr) := do
  let views ← roles.state.flatMapM fun x => do
    if ← hasType ``Array x then return #[x, ← mkAppM ``Array.toList #[x]]
    if ← hasType ``List x then return #[x, ← mkAppM ``List.reverse #[x]]
    return #[x]
  let views := distinct (views ++ (← (distinct goal.views).flatMapM (instancesOf roles.state)))
  let lists ← inputs.flatMapM fun x => do
    if ← hasType ``Array x then attempt (mkAppM ``Array.toList #[x]) else if ← hasType ``List x then pure #[x] else pure #[]
  (distinct (goal.values ++ lists)).flatMapM fun value => do
    let type ← inferType value
    let holders ← views.filterM fun view => do withReducible (isDefEq (← inferType view) type)
    let mut found ← (← roles.soFar inputs value).flatMapM fun part => holders.mapM (mkEq · part)
    if let some rest := roles.remaining value then
      let operators := if type.isAppOf ``List then #[``HAppend.hAppend]
        else if type.isConstOf ``Nat || type.isConstOf ``Int then #[``HAdd.hAdd, ``HMul.hMul, ``Max.max, ``Min.min] else #[]
      for holder in holders do for operator in operators do
        for args in #[#[holder, rest]] ++ (if type.isAppOf ``List then #[#[rest, holder]] else #[]) do
          found := found ++ (← attempt do mkEq (← mkAppM operator args) value)
      found := found.push (← mkEq rest value)
    return found

private def comparison? (e : Expr) : Option (Expr × Expr) := do
  guard ([``LT.lt, ``LE.le, ``GT.gt, ``GE.ge].any (e.isAppOfArity · 4))
  return (e.appFn!.appArg!, e.appArg!)

/-- What the branches that were taken say of the positions that are behind. -/
def fromBranches (body : Pieces) : MetaM (Array Expr) := do
  let outcomes ← (distinct body.conditions).flatMapM (varied · fun condition => do
    let some (a, b) := comparison? condition | return #[condition, mkNot condition]
    return #[← mkLt a b, ← mkLe a b, ← mkLt b a, ← mkLe b a])
  let overCounters (e : Expr) := withVariable `k Nat.mkType fun k => do
    let ranges := roles.rising.map (fun (i, start) => (i, (if start.nat? == some 0 then #[] else #[mkNatLE start k]).push (below k i)))
      ++ roles.falling.flatMap fun (i, start) => #[(i, #[below i k, mkNatLE k start]), (i, #[mkNatLE i k, below k start])]
    -- Another variable may mark where something last happened.
    let marks ← (roles.state ++ roles.contents.map (·.2)).filter (!roles.positions.contains ·) |>.flatMapM fun x => do
      if ← hasType ``Int x then return #[← mkLt x (← asInt k)]
      return if ← hasType ``Nat x then #[below x k, mkNatLE x k] else #[]
    let ranges := ranges ++ roles.rising.flatMap fun (i, _) => marks.map fun mark => (i, #[mark, below k i])
    let mut found := #[e]
    for (i, range) in ranges.filter (e.containsFVar ·.1.fvarId!) do
      found := found.push (← mkForallFVars #[k] (← mkArrowN range (e.replaceFVar i k)))
        ++ (← (roles.contents.map (·.2)).filterM (hasType ``Nat)).map (e.replaceFVar i)
    return found
  (distinct outcomes).flatMapM fun outcome => do
    let overDone ← roles.walked.toArray.flatMapM fun (_, _, done) => do
      withVariable `x (← inferType done).appArg! fun x => do
        let about := (← instancesOf (roles.values.push x) outcome).filter (·.containsFVar x.fvarId!)
        about.mapM fun e => do mkForallFVars #[x] (← mkArrow (← mkAppM ``Membership.mem #[done, x]) e)
    return overDone ++ (← (← instancesOf roles.values outcome).flatMapM overCounters)

/-- What a variable still has of its start: all of it, or the entries that are ahead or behind. -/
def unchanged : MetaM (Array Expr) := (roles.state.zip roles.start).flatMapM fun (x, start) => do
  let entries ← withVariable `k Nat.mkType fun k => attempt do
    let size ← mkAppM (if ← hasType ``Array x then ``Array.size else ``List.length) #[start]
    let same ← mkEq (← mkAppM ``GetElem?.getElem! #[x, k]) (← mkAppM ``GetElem?.getElem! #[start, k])
    mkForallFVars #[k] (← mkArrow (below k size) same)
  let atFirst ← (roles.rising.filter (·.1 != x)).mapM fun (i, first) => do mkArrow (← mkEq i first) (← mkEq x start)
  return #[← mkEq x start] ++ atFirst ++ entries ++ entries.flatMap fun e =>
    roles.positions.flatMap fun p => restricted (mkNatLE p) e ++ restricted (below · p) e

/-- The numbers among these terms, and the sizes of the rest. -/
def numbersOf (terms : Array Expr) : MetaM (Array Expr) := distinct <$> terms.flatMapM fun x => do
  match (← whnfR (← inferType x)).getAppFn.constName? with
  | some ``Nat | some ``Int => pure #[x]
  | some ``Array => attempt (mkAppM ``Array.size #[x])
  | some ``List => attempt (mkAppM ``List.length #[x])
  | some ``String => attempt (mkAppM ``String.length #[x])
  | _ => pure #[]

def comparisons (inputs : Array Expr) (body : Pieces) : MetaM (Array Expr) := do
  let own ← numbersOf (roles.state ++ roles.contents.map (·.2))
  let sides := body.conditions.flatMap fun e => (comparison? e).elim #[] fun (a, b) => #[a, b]
  let length ← roles.items.toArray.mapM fun items => do simplified (← mkAppM ``List.length #[items])
  let given := (← numbersOf (inputs ++ roles.start ++ sides)).filter fun e => !e.hasAnyFVar (fun x => !inputs.contains (.fvar x))
  let others := distinct (own ++ given ++ length ++ #[mkNatLit 0])
  own.flatMapM fun a => (others.filter (· != a)).flatMapM fun b => do
    let isMixed := (← hasType ``Int a) != (← hasType ``Int b)
    let isOwn := own.contains b
    let (a, b) ← if !isMixed then pure (a, b) else
      pure (← asInt a, ← b.nat?.elim (asInt b) (mkNumeral Int.mkType))
    let upper := #[← mkLe a b, ← mkLt a b]
    if isOwn then return upper
    if b == mkNatLit 0 then return #[← mkLt b a]
    return upper ++ #[← mkLe b a, ← mkLt b a] ++ (← if b.hasFVar then attempt do mkLe a (← mkAdd b (← mkNumeral (← inferType b) 1)) else pure #[])

/-- Conditions under which a candidate may hold that does not always. -/
def guards : MetaM (Array Expr) := (roles.state.zip roles.start).flatMapM fun (x, start) => do
  if ← hasType ``Bool x then return ← #[true, false].mapM (mkEq x <| toExpr ·)
  if ← hasType ``Option x then return #[← mkEq x (← mkNone (← whnfR (← inferType x)).appArg!)]
  if roles.rising.any (·.1 == x) then return #[← mkLt start x]
  if start.int?.isNone || roles.positions.contains x then return #[]
  return #[← mkEq x start, ← mkAppM ``Ne #[x, start]]

/-- Numbers that may fall at every turn. -/
def measures (body : Pieces) : MetaM (Array Expr) := do
  let gaps ← (body.conditions.filterMap comparison?).flatMapM fun (a, b) => #[(a, b), (b, a)].flatMapM fun (low, high) => do
    return (← attempt (mkSub high low)) ++ (← attempt do mkSub (← mkAdd high (← mkNumeral (← inferType high) 1)) low)
  (← numbersOf (roles.state ++ gaps)).mapM fun e => do if ← hasType ``Int e then mkAppM ``Int.toNat #[e] else pure e

/-- A stand-in for how hard a statement is to read and to prove. -/
partial def weight : Expr → Nat
  | e@(.app f a) => if e.isAppOfArity ``GetElem?.getElem! 8 then weight f.appArg! + weight a else weight f + weight a
  | .lam _ _ body _ => weight body
  | .forallE _ type body _ => 1 + weight type + weight body
  | .mdata _ e | .proj _ _ e => weight e
  | .fvar _ | .bvar _ => 2
  | .const name _ => if [``List.take, ``List.drop, ``List.all, ``List.any].contains name then 5
    else if name == ``Exists then 5 else if name == ``HSub.hSub then 3
    else if name.isStr && name.getString!.startsWith "match_" then 8
    else if [``OfNat.ofNat, ``Not, ``Int.toNat, ``Int.ofNat, ``HMul.hMul].contains name then 1 else 0
  | _ => 0

private def mostCandidates := 700

/-- Each with its weight, and whether it comes from the goal. -/
def candidates (inputs : Array Expr) (goal body : Pieces) : MetaM (Array (Expr × Nat × Bool)) := do
  let direct := (← roles.fromGoal inputs goal) ++ (← roles.accumulations inputs goal)
  let others := (← roles.fromBranches body) ++ (← roles.unchanged) ++ (← roles.comparisons inputs body)
  let own := roles.state ++ roles.contents.map (·.2) ++ roles.walked.toArray.map (·.2.2)
  let found := distinct (direct ++ others) |>.filter fun e =>
    e.hasAnyFVar (own.contains <| .fvar ·) && !e.hasAnyFVar fun x => !own.contains (.fvar x) && !inputs.contains (.fvar x)
  let weighed := (found.map fun e => (e, weight e)).insertionSort (·.2 < ·.2)
  (weighed.take mostCandidates).mapM fun (e, weight) => do
    let closed ← roles.contents.foldrM (init := e) fun (option, x) e => do
      unless e.containsFVar x.fvarId! do return e
      mkForallFVars #[x] (← mkArrow (← mkEq option (← mkAppM ``Option.some #[x])) e)
    return (closed, weight, direct.contains e)

end Roles

end Sorryless
