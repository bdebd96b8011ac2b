import SorrylessWorker.Evidence.Support

/-! Every kind of loop in one form: a state, a start, and a body that either exits or goes round again. -/

open Lean Meta

namespace Sorryless

private def mentions (name : Name) (e : Expr) : Bool := (e.find? (·.isConstOf name)).isSome

/-- The values with which a body can end, each as a function of the variables that a `match` binds
on the way. Fails if a call of `name` is not the last thing that the body does. -/
partial def exitsOf (name : Name) (body : Expr) : OptionT MetaM (Array Expr) := do
  let body := body.cleanupAnnotations.headBeta
  let after (first branches : Array Expr) : OptionT MetaM (Array Expr) := do
    guard (!first.any (mentions name))
    branches.flatMapM fun branch => lambdaTelescope branch fun xs inner => do
      (← exitsOf name inner).mapM (mkLambdaFVars xs · (usedOnly := true))
  if let .letE _ _ value inner _ := body then return ← after #[value] #[inner.instantiate1 value]
  if let some matched ← matchMatcherApp? body then return ← after matched.discrs matched.alts
  match body.getAppFnArgs with
  | (``ite, #[_, c, _, a, b]) | (``dite, #[_, c, _, a, b]) | (``cond, #[_, c, a, b]) => after #[c] #[a, b]
  | (head, args) =>
    if !mentions name body then return #[body]
    if head == ``Bool.or || head == ``Bool.and then return ← after (args.take 1) (args.drop 1)
    guard (head == name)
    after args #[]

def isTailRecursive (name : Name) : MetaM Bool := do
  unless ← isRecursiveDefinition name do return false
  let some unfolding ← Compat.unfolding? name | return false
  forallTelescope (← getConstInfo unfolding).type fun _ equation =>
    pure (mentions name equation.appArg!) <&&> notM (isProp equation.appArg!) <&&> (·.isSome) <$> (exitsOf name equation.appArg!).run

/-- `recursion`, `fold`, `for` or `while`. The last three run over a list, or in `Id`. -/
def loopKind? (project : NameSet) (e : Expr) : MetaM (Option String) := do
  if e.isAppOfArity ``List.foldl 5 then return "fold"
  if e.isAppOfArity ``Id.run 2 then
    let inner := e.appArg!
    if inner.isAppOf ``ForIn'.forIn' && (inner.getArgD 1 e).isAppOf ``List then return "for"
    return if inner.isAppOf ``Loop.forIn then "while" else none
  let some name := e.getAppFn.constName? | return none
  unless e.isApp && isInProject project (← getEnv) name && (← isTailRecursive name) do return none
  return if (← inferType e).isForall then none else "recursion"

/-- The loops that a goal runs on its own variables, outermost first. -/
def loopsIn (project : NameSet) (goal : MVarId) : MetaM (Array (String × Expr)) := do
  let found ← IO.mkRef #[]
  let facts ← (← getPropHyps).mapM (·.getType)
  for part in #[← goal.getType] ++ facts do
    (← instantiateMVars part).forEach fun e => do
      unless e.hasLooseBVars || (← found.get).any (·.2 == e) do
        (← loopKind? project e).forM fun kind => found.modify (·.push (kind, e))
  found.get

structure Loop where
  state : Array Expr
  start : Array Expr
  /-- The proofs about the state that a recursion passes along. -/
  proofs : Array Expr := #[]
  /-- A variable for the function that `body` calls on the next state. -/
  again : Expr
  body : Expr
  exits : Array Expr := #[]
  /-- For a recursion, its call on `state`. -/
  call : Option Expr := none
  /-- The list that the first of `state` is an index into. -/
  items : Option Expr := none

def unusedName (wanted : Name) (type : Expr) : MetaM Name := do
  let isPlain := !wanted.hasMacroScopes && !wanted.isAnonymous && !wanted.isInternal
  let stems := if isPlain then [wanted] else if type.isConstOf ``Nat then [`n, `m, `a, `b, `c] else [`acc, `s, `t]
  let locals ← getLCtx
  let primed := (List.range (locals.size + 1)).flatMap fun n => stems.map (·.appendAfter ("".pushn '\'' n))
  return (primed.find? (!locals.usesUserName ·)).getD wanted

def withVariable {α} (wanted : Name) (type : Expr) (use : Expr → MetaM α) : MetaM α := do
  withLocalDeclD (← unusedName wanted type) type use

/-- The components of a nested pair. -/
partial def components (e : Expr) : MetaM (Array Expr) := do
  if let (``Prod.mk, #[_, _, a, b]) := e.cleanupAnnotations.getAppFnArgs then return #[a] ++ (← components b)
  unless (← whnfR (← inferType e)).isAppOfArity ``Prod 2 do return #[e]
  return #[← mkAppM ``Prod.fst #[e]] ++ (← components (← mkAppM ``Prod.snd #[e]))

/-- Calls `use` with a variable for each component of `like`, and with their tuple. -/
def withComponents {α} (like : Expr) (names : Array Name) (use : Array Expr → Expr → MetaM α) : MetaM α := do
  let rec go (xs : Array Expr) : List Expr → MetaM α
    | [] => do use xs (← xs.pop.foldrM (mkAppM ``Prod.mk #[·, ·]) xs.back!)
    | part :: rest => do withVariable (names.getD xs.size .anonymous) (← inferType part) fun x => go (xs.push x) rest
  go #[] (← components like).toList

def itemOf (items index proof : Expr) : MetaM Expr := do
  return .app (← mkAppOptM ``GetElem.getElem #[← inferType items, Nat.mkType, none, none, none, items, index]) proof

private def withAgain {α} (state : Array Expr) (result : Expr) (use : Expr → MetaM α) : MetaM α := do
  withVariable `again (← mkForallFVars state result) use

/-- The places at which some equation's recursive call has another argument than its left side. -/
private def changing (name : Name) : MetaM (Array Nat) := do
  let found ← IO.mkRef #[]
  for equation in (← Compat.equations? name).getD #[] do
    forallTelescope (← getConstInfo equation).type fun _ conclusion => do
      let some (_, lhs, rhs) := conclusion.eq? | return ()
      rhs.forEach fun call => do
        if call.isAppOfArity name lhs.getAppNumArgs then
          found.modify (· ++ ((lhs.getAppArgs.zip call.getAppArgs).zipIdx.filter fun ((a, b), _) => a != b).map (·.2))
  found.get

private def withRecursion {α} (call : Expr) (use : Loop → MetaM α) : MetaM α := do
  let (function, given) := (call.getAppFn, call.getAppArgs)
  let name := function.constName!
  let places ← changing name
  let rec open_ (args : Array Expr) (finish : Array Expr → MetaM α) : List Expr → MetaM α
    | [] => finish args
    | arg :: rest => do
      let .forallE binder type .. ← whnfD (← inferType (mkAppN function args)) | failure
      if places.contains args.size then withVariable binder type fun x => open_ (args.push x) finish rest
      else open_ (args.push arg) finish rest
  open_ #[] (fun args => do
    let some unfolding ← Compat.unfolding? name | failure
    let body := (← instantiateForall (← inferType (.const unfolding function.constLevels!)) args).appArg!
    let varying := (Array.range args.size).filter places.contains
    let data ← varying.filterM (notM <| isProof args[·]!)
    let state := data.map (args[·]!)
    withAgain state (← inferType call) fun again => do
      use {
        state, again, start := data.map (given[·]!), call := mkAppN function args,
        proofs := (varying.filter (!data.contains ·)).map (args[·]!), exits := (← (exitsOf name body).run).getD #[],
        body := body.replace fun e =>
          if e.isAppOfArity name args.size then mkAppN again (data.map e.getArg!) else none }) given.toList

/-- The names that the author gave to a state like this one, in a `do` block of these definitions. -/
private def mutableNames (definitions : Array Name) (start : Expr) : MetaM (Array Name) := do
  let (found, count) := (← IO.mkRef #[], (← components start).size)
  for name in definitions do
    (← getConstInfo name).value?.forM fun value => forEachExpr value fun e => do
      if (e.isAppOf ``ForIn.forIn || e.isAppOf ``ForIn'.forIn') && e.appArg!.isLambda then
        let parts ← components e.appFn!.appArg!
        if parts.size == count && (← found.get).isEmpty then
          found.set (← parts.mapM fun part => part.fvarId?.elim (pure `returned) (·.getUserName))
  found.get

/-- A fold or a `do` block's loop, whose last arguments are `items`, `start` and `turn` in some order. -/
private def withLibraryLoop {α} (kind : String) (items start turn : Expr) (names : Array Name)
    (use : Loop → MetaM α) : MetaM α := do
  let type ← inferType start
  withComponents start names fun parts whole => withVariable `i Nat.mkType fun i => do
    let index := if kind == "while" then #[] else #[i]
    withAgain (index ++ parts) type fun again => do
      let (same, next) ← withLocalDeclD `next type fun t => do
        return (← mkLambdaFVars #[t] t,
          ← mkLambdaFVars #[t] (mkAppN again (index.map (mkNatAdd · (mkNatLit 1)) ++ (← components t))))
      let either (step : Expr) := do
        mkAppOptM ``ForInStep.casesOn #[type, some (.lam `step (← mkAppM ``ForInStep #[type]) type .default), step, same, next]
      let loop (body : Expr) : MetaM Loop := do
        return { state := index ++ parts, start := index.map (fun _ => mkNatLit 0) ++ (← components start), again, body }
      if kind == "while" then return ← use (← loop (← either (turn.beta #[.const ``Unit.unit [], whole])))
      let isInside ← mkLt i (← mkAppM ``List.length #[items])
      let inside ← withLocalDeclD `h isInside fun h => do
        let item ← itemOf items i h
        mkLambdaFVars #[h] <| ← if kind == "fold" then pure (.app next (turn.beta #[whole, item]))
          else either (turn.beta #[item, ← mkAppM ``List.getElem_mem #[h], whole])
      let body ← mkAppOptM ``dite #[type, isInside, none, inside, some (.lam `h (mkNot isInside) whole .default)]
      use { ← loop body with items }

/-- `definitions` are those that the loop may have been written in. -/
def withLoop {α} (kind : String) (call : Expr) (definitions : Array Name) (use : Loop → MetaM α) : MetaM α := do
  if kind == "recursion" then return ← withRecursion call use
  if let (``List.foldl, #[_, _, turn, start, items]) := call.getAppFnArgs then
    return ← withLibraryLoop kind items start turn (if turn.isLambda then #[turn.bindingName!] else #[]) use
  let part := call.appArg!.getRevArg!
  withLibraryLoop kind (part 2) (part 1) (part 0) (← mutableNames definitions (part 1)) use

/-- Calls `use` with the list that a recursion walks down, its start, and a variable for the part that is behind. -/
def Loop.withDone {α} (loop : Loop) (use : Option (Expr × Expr × Expr) → MetaM α) : MetaM α := do
  let env ← getEnv
  let isMatched (x : Expr) := (loop.body.find? fun e => isMatcherAppCore env e && e.getAppArgs.contains x).isSome
  let walked ← (loop.state.zip loop.start).findM? fun (x, start) =>
    return loop.call.isSome && (← inferType x).isAppOf ``List && isMatched x && start.hasFVar
  let some (rest, whole) := walked | use none
  withVariable `done (← inferType rest) fun done => use (rest, whole, done)

end Sorryless
