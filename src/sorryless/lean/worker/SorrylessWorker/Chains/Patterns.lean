import SorrylessWorker.Frontend.Compat

/-!
Terms by their symbols alone, and an index of patterns. Nothing here unifies, so it is quick, and
what it finds is only worth a try.
-/

open Lean

namespace Sorryless.Chains

inductive Key where
  | constant (name : Name) (arity : Nat)
  | variable (id : FVarId) (arity : Nat)
  | literal (value : Literal)
  | function
  | quantifier
  /-- In a pattern, this and the next two stand for anything. -/
  | bound
  | unknown
  | other
  deriving BEq, Hashable, Inhabited

def Key.arity : Key → Nat
  | .constant _ arity | .variable _ arity => arity
  | .function => 1
  | .quantifier => 2
  | _ => 0

def Key.isWild (key : Key) : Bool := key matches .bound | .unknown | .other

/-- Nearly every goal has these, so it says nothing that a theorem has them too. -/
def Key.isLogic : Key → Bool
  | .constant name _ => [``Eq, ``Iff, ``And, ``Or, ``Not].contains name
  | .function | .quantifier => true
  | _ => false

/-- An explicit argument, or the first implicit one, which is a type and counts by its head alone. -/
structure Part where
  term : Expr
  isType : Bool := false
  deriving Inhabited

local instance : MonadEnv (StateM Environment) := ⟨get, modify⟩

private def partsOf (type : Expr) (args : Array Expr) : Array Part := Id.run do
  let mut (type, parts) := (type, #[])
  for arg in args, index in [:args.size] do
    if !type.isForall || type.binderInfo.isExplicit then parts := parts.push { term := arg }
    else if index == 0 && !type.binderInfo.isInstImplicit then parts := parts.push ⟨arg, true⟩
    if type.isForall then type := type.bindingBody!
  return parts

/-- The body of a definition, at these arguments. -/
def unfolded? (env : Environment) (term : Expr) : Option Expr := do
  let .const name levels := term.getAppFn | none
  let .defnInfo info ← env.find? name | none
  guard (!env.isProjectionFn name)
  return (info.value.instantiateLevelParams info.levelParams levels).betaRev term.getAppRevArgs

/-- It sees through abbreviations, and takes a proof for `other`. -/
partial def Part.split (env : Environment) (part : Part) : Key × Array Part :=
  let term := part.term.cleanupAnnotations.headBeta.eta
  let keyed (key : Nat → Key) (parts : Array Part) := if part.isType then (key 0, #[]) else (key parts.size, parts)
  let args := fun () => term.getAppArgs.map ({ term := · })
  match term.getAppFn with
  | .const name _ =>
    let isReducible : Bool := Id.run <| (isReducible name : StateM Environment Bool).run' env
    if let some body := if isReducible then unfolded? env term else none then split env { part with term := body }
    else match env.find? name with
    | some info =>
      if Compat.isTheorem env name then (.other, #[]) else keyed (.constant name) (partsOf info.type term.getAppArgs)
    | none => (.other, #[])
  | .fvar id => keyed (.variable id) (args ())
  | .bvar _ => (.bound, if part.isType then #[] else args ())
  | .mvar _ => (.unknown, #[])
  | .lit value => (.literal value, #[])
  | .lam _ _ body _ => if part.isType then (.other, #[]) else (.function, #[{ term := body }])
  | .forallE _ type body _ => if part.isType then (.other, #[]) else (.quantifier, #[{ term := type }, { term := body }])
  | _ => (.other, #[])

/-- A term of a goal, taken apart. Terms that differ only in their instances have the same hash. -/
structure Shape where
  term : Expr
  key : Key
  parts : Array Shape
  hash : UInt64
  /-- The number of its symbols. A type has none. -/
  size : Nat
  deriving Inhabited

partial def Shape.of (env : Environment) (part : Part) : Shape :=
  let (key, parts) := part.split env
  let parts := parts.map (of env)
  let own := if key == .unknown then 0
    else if part.isType then (if part.term.hasMVar then 0 else part.term.headBeta.hash)
    else if key == .bound || part.term.isProj then part.term.getAppFn.hash else Hashable.hash key
  { term := part.term, key, parts, hash := parts.foldl (mixHash · ·.hash) own,
    size := if part.isType then 0 else if part.term.nat?.isSome then 1 else parts.foldl (· + ·.size) 1 }

/-- Itself first, and then its subterms that are no types. -/
partial def Shape.all (shape : Shape) (found : Array Shape := #[]) : Array Shape :=
  if shape.size == 0 then found
  else if shape.size == 1 then found.push shape
  else shape.parts.foldl (fun found part => part.all found) (found.push shape)

/-- What the variables of a pattern stand for, and how many symbols it has in common with a term. -/
structure Fit where
  values : List (Nat × Shape) := []
  shared : Nat := 0
  /-- The pattern applies a variable to something, which any term is taken to fit, and few do. -/
  isVague := false

private def variableOf (pattern : Part) (depth : Nat) : Option Nat :=
  match pattern.term.cleanupAnnotations.eta with
  | .bvar index => if index ≥ depth && !pattern.isType then some (index - depth) else none
  | _ => none

private def depthIn (key : Key) (index depth : Nat) : Nat :=
  if key == .function || key == .quantifier && index == 1 then depth + 1 else depth

/-- `depth` counts the binders of the pattern that lie above this part of it. -/
partial def Fit.add (env : Environment) (fit : Fit) (pattern : Part) (shape : Shape) (depth := 0) : Option Fit := do
  if let some index := variableOf pattern depth then
    let some earlier := fit.values.lookup index | return { fit with values := (index, shape) :: fit.values }
    if earlier.hash == shape.hash then return { fit with shared := fit.shared + 1 }
    guard (earlier.term.hasExprMVar || shape.term.hasExprMVar || shape.term.hasLooseBVars || earlier.term.hasLooseBVars)
    return fit
  let (key, parts) := pattern.split env
  if shape.key == .unknown then return fit
  if key.isWild then
    return { fit with isVague := fit.isVague || parts.any fun part => (variableOf part depth).isSome || !part.term.isBVar }
  guard (key == shape.key)
  let shared := fit.shared + if key.isLogic then 0 else min shape.size 1
  let fit ← (parts.zip shape.parts).zipIdx.foldlM (init := { fit with shared }) fun fit ((part, own), index) =>
    fit.add env part own (depthIn key index depth)
  return if shape.size == 1 then { fit with shared } else fit

/-- The size of another term with the pattern's variables in it. -/
partial def Fit.sizeOf (env : Environment) (fit : Fit) (other : Part) (depth := 0) : Nat :=
  if other.isType then 0
  else if other.term.nat?.isSome then 1
  else if let some index := variableOf other depth then (fit.values.lookup index).elim 3 (·.size)
  else
    let (key, parts) := other.split env
    parts.zipIdx.foldl (fun size (part, index) => size + fit.sizeOf env part (depthIn key index depth)) 1

/-- Values by the symbols of their patterns. A branch is built when it is first looked into. -/
inductive Index (α : Type) where
  | node (ended : Array α) (keys : Array Key) (next : Key → Option (Index α))

instance {α} : Inhabited (Index α) := ⟨.node #[] #[] fun _ => none⟩

/-- The number of symbols that its patterns start with. -/
def Index.width {α} : Index α → Nat
  | .node _ keys _ => keys.size

partial def Index.of {α} (env : Environment) (entries : Array (α × List Part)) : Index α := Id.run do
  let mut ended := #[]
  let mut groups : Std.HashMap Key (Array (α × List Part)) := {}
  for (value, todo) in entries do
    match todo with
    | [] => ended := ended.push value
    | part :: rest =>
      let (key, parts) := part.split env
      let (key, rest) := if key.isWild then (.other, rest) else (key, parts.toList ++ rest)
      groups := groups.alter key fun group => (group.getD #[]).push (value, rest)
  let branches := groups.map fun _ group => Thunk.mk fun _ => of env group
  return .node ended branches.keysArray fun key => branches[key]?.map Thunk.get

/-- An index in which the patterns that start with one symbol are not even made before a term has it.
`sources` has what they are made from, by that symbol. -/
def Index.deferred {α β} (sources : Std.HashMap Key β) (build : β → Index α) : Index α :=
  let branches := sources.map fun key own => Thunk.mk fun _ => let .node _ _ next := build own; next key
  .node #[] branches.keysArray fun key => branches[key]?.bind Thunk.get

/-- `skipped` terms of the patterns stand against an unknown, before those that meet `todo`. -/
private partial def Index.collect {α} (index : Index α) (skipped : Nat) (todo : List Shape) (found : Array α) : Array α :=
  let .node ended keys next := index
  let follow (key : Key) (skipped : Nat) (todo : List Shape) (found : Array α) :=
    (next key).elim found (·.collect skipped todo found)
  match skipped, todo with
  | 0, [] => found ++ ended
  | skipped + 1, _ => keys.foldl (fun found key => follow key (skipped + key.arity) todo found) found
  | 0, shape :: rest =>
    if shape.key == .unknown then index.collect 1 rest found
    else follow .other 0 rest (if shape.key.isWild then found else follow shape.key 0 (shape.parts.toList ++ rest) found)

def Index.matching {α} (index : Index α) (shape : Shape) : Array α := index.collect 0 [shape] #[]

end Sorryless.Chains
