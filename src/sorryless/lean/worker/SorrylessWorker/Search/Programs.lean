import SorrylessWorker.Search.Bounds

/-!
Definitions and propositions as untyped programs, which the caller runs on many inputs to look
for counterexamples. A proposition becomes a program that gives a Boolean. What cannot be run,
such as an axiom, becomes `fail`, and what only Lean can run becomes `hidden`. Nothing here is trusted: a counterexample still has to be proved.

Code is nested JSON arrays, each headed by its form. `evaluate/machine.py` reads them.
-/

open Lean Meta

namespace Sorryless.Program

abbrev Code := Json

def form (name : String) (parts : Array Json := #[]) : Code := .arr (#[.str name] ++ parts)

def fail (what : Name) : Code := form "fail" #[toString (userName what)]

/-- The caller has Lean run the nearest call around this that takes and gives plain data. -/
def hidden (what : Name) : Code := form "hidden" #[toString (userName what)]

structure Scope where
  variables : Array Expr := #[]
  /-- The number by which the caller knows a type, for quantifiers that range over it. -/
  sortOf : Expr → MetaM Nat

/-- The definitions that have been called, and so must be translated too. -/
abbrev M := ReaderT Scope (StateRefT NameSet MetaM)

def primitives : List (Name × Nat) :=
  [``Nat.add, ``Nat.sub, ``Nat.mul, ``Nat.div, ``Nat.mod, ``Nat.pow, ``Nat.gcd, ``Nat.beq,
    ``Nat.ble, ``Nat.le, ``Nat.lt, ``Nat.land, ``Nat.lor, ``Nat.xor, ``Nat.shiftLeft,
    ``Nat.shiftRight, ``Int.add, ``Int.sub, ``Int.mul, ``Int.le, ``Int.lt, ``String.append,
    ``List.length, ``And, ``Or, ``Iff, ``Bool.and, ``Bool.or].map (·, 2)
  ++ [``Not, ``Bool.not, ``Int.neg, ``String.length].map (·, 1) ++ [(``True, 0), (``False, 0), (``List.get, 3)]

/-- Types and proofs carry no data. Propositions and predicates do. -/
def isErased (e : Expr) : MetaM Bool := do
  if ← isProof e then return true
  forallTelescopeReducing (← inferType e) fun _ result => return result.isSort && !result.isProp

/-- An instance that decides the proposition, and really computes. -/
private def computed? (p : Expr) : MetaM (Option Expr) := do
  let (env, found) := (← getEnv, ← synthInstance? (.app (.const ``Decidable []) p))
  return found.filter fun decision => !decision.getUsedConstants.any (isNoncomputable env)

/-- Whether a value is a class of a quotient, or a structure with one, as a `Finset` is. Two that
are equal may have other representatives, so only their own instance can compare them. -/
def holdsClass (value : Expr) : MetaM Bool := do
  let typeOf (e : Expr) : MetaM Name := return (← whnfD (← inferType e)).getAppFn.constName
  let (env, type) := (← getEnv, ← typeOf value)
  let fields := if isStructure env type then getStructureFields env type else #[]
  pure (type == ``Quot) <||> fields.anyM fun field => return (← typeOf (← mkProjection value field)) == ``Quot

/-- Whether a decision is better made on the proposition than by running its instance. -/
partial def isComparison (p : Expr) : MetaM Bool :=
  match p.getAppFnArgs with
  | (``Eq, #[_, a, _]) => notM (holdsClass a)
  | (``Ne, _) => pure true
  | (``Not, #[a]) => isComparison a
  | (``And, #[a, b]) | (``Or, #[a, b]) => isComparison a <&&> isComparison b
  | (name, args) => pure <| [``LE.le, ``LT.lt, ``GE.ge, ``GT.gt].contains name
    && args[0]?.any fun type => type.isConstOf ``Nat || type.isConstOf ``Int

/-- Whether a rule has a variable that its conclusion does not give, as transitivity has. -/
def needsGuessing (type : InductiveVal) : MetaM Bool :=
  type.ctors.anyM fun name => do
    forallTelescope (← getConstInfo name).type fun xs conclusion =>
      xs.anyM fun x => pure !conclusion.containsFVar x.fvarId! <&&> notM (isErased x)

/-- The instance for a predicate whose rules cannot be run backwards. -/
def decision? (type : InductiveVal) (e : Expr) : MetaM (Option Expr) := do
  unless ← isProp e <&&> needsGuessing type do return none
  computed? e

private def isFrom (libraries : List Name) (env : Environment) (name : Name) : Bool :=
  (Compat.importedFrom env name).any (libraries.contains ·.getRoot)

private def isOfLean := isFrom [`Init, `Std, `Lean]

/-- What runs in the place of a constant whose own body cannot, as for a `partial def`. -/
private def implementation? (env : Environment) (info : ConstantInfo) : Option Name :=
  (Compiler.getImplementedBy? env info.name).filter fun other => env.contains other &&
    (info matches .opaqueInfo _ || info.value?.any (·.getUsedConstants.contains ``Classical.propDecidable))

def binding {α} (xs : Array Expr) (inside : Array Nat → M α) : M α := do
  let start := (← read).variables.size
  withReader (fun scope => { scope with variables := scope.variables ++ xs }) do
    inside (Array.range' start xs.size)

mutual

partial def code (e : Expr) : M Code := withIncRecDepth do
  checkSystem "translating"
  let e := e.cleanupAnnotations.headBeta
  if ← isErased e then return form "erased"
  let type ← whnfR (← inferType e)
  if type.isAppOfArity ``Decidable 1 then
    if ← isComparison type.appArg! <||> pure (e.isAppOf ``Classical.propDecidable) then
      return ← code type.appArg!
  if type.isForall && type.getForallBody.isAppOf ``Decidable && !e.isLambda && !e.isFVar then
    return ← code (← etaExpand e)
  match e.getAppFn with
  | .lit (.natVal n) => return form "number" #[toString n]
  | .lit (.strVal s) => return form "string" #[s]
  | .fvar _ =>
    let some index := (← read).variables.idxOf? e.getAppFn | return fail (← e.getAppFn.fvarId!.getUserName)
    applied (form "variable" #[index]) e.getAppArgs
  | .lam name type body info =>
    withLocalDecl name info type fun x => binding #[x] fun ids => do
      return form "function" #[ids[0]!, ← code (body.instantiate1 x)]
  | .letE _ _ value body _ => shared value fun x => code ((body.instantiate1 x).beta e.getAppArgs)
  | .proj type index inner => applied (← field type index inner) e.getAppArgs
  | .forallE name type body info =>
    withLocalDecl name info type fun x => do
      if ← isProp type then return form "if" #[← code type, ← code (body.instantiate1 x), form "True"]
      quantified "all" x (body.instantiate1 x)
  | .const name levels => constant e name levels
  | _ => return fail `Sort

partial def applied (function : Code) (args : Array Expr) : M Code :=
  args.foldlM (init := function) fun function arg => return form "apply" #[function, ← code arg]

/-- The caller keeps a string as text, which has none of the fields of Lean's. -/
partial def field (type : Name) (index : Nat) (value : Expr) : M Code := do
  if type == ``String then return hidden type
  return form "field" #[index, ← code value]

/-- Evaluates `value` once, however often the rest mentions it. -/
partial def shared (value : Expr) (rest : Expr → M Code) : M Code := do
  if value.isFVar then return ← rest value
  let first ← code value
  withLetDecl `shared (← inferType value) value fun x => binding #[x] fun ids => do
    return form "let" #[ids[0]!, first, ← rest x]

/-- A bound gives the exact range. Otherwise the caller samples. -/
partial def quantified (quantifier : String) (x body : Expr) : M Code := do
  let range ← match ← boundOf (quantifier == "all") x body with
    | some (kind, bound) => pure (form kind #[← code bound])
    | none => pure (form "samples" #[← (← read).sortOf (← inferType x)])
  binding #[x] fun ids => return form quantifier #[ids[0]!, range, ← code body]

partial def constant (e : Expr) (name : Name) (levels : List Level) : M Code := do
  let args := e.getAppArgs
  let saturated (arity : Nat) (make : M Code) : M Code := do
    if args.size ≥ arity then applied (← make) args[arity:]
    else forallBoundedTelescope (← inferType e) (some 1) fun xs _ => do
      if xs.isEmpty then return fail name
      code (← mkLambdaFVars xs (mkAppN e xs))
  if let some arity := primitives.lookup name then
    return ← saturated arity do return form name.toString (← args.mapM code)
  match name, args with
  | ``Eq, #[type, a, b] =>
    if (← whnf type).isForall then
      return ← forallBoundedTelescope type (some 1) fun xs _ => do
        code (← mkForallFVars xs (← mkEq (mkAppN a xs) (mkAppN b xs)))
    if ← holdsClass a then
      if let some decision ← computed? e then return ← code decision
    return form "Eq" #[← code a, ← code b]
  | ``Ne, #[_, a, b] => return form "Not" #[← code (← mkEq a b)]
  | ``Exists, #[type, predicate] =>
    return ← withLocalDeclD `x type fun x => do
      if ← isProp type then return form "And" #[← code type, ← code (predicate.beta #[x])]
      quantified "any" x (predicate.beta #[x])
  | ``Decidable.decide, #[_, decision] => return ← code decision
  | _, _ => pure ()
  let info ← getConstInfo name
  if let some other := implementation? (← getEnv) info then return ← code (mkAppN (.const other levels) args)
  if let some projection ← getProjectionFnInfo? name then
    if let some unfolded ← unfoldProjInst? e then return ← code unfolded
    return ← saturated (projection.numParams + 1) do
      field (← getConstInfoCtor projection.ctorName).induct projection.i args[projection.numParams]!
  match info with
  | .ctorInfo ctor =>
    if ctor.induct == ``String then return hidden ctor.induct
    saturated (ctor.numParams + ctor.numFields) do
      return form "make" #[toString ctor.induct, ctor.cidx, .arr (← args[ctor.numParams:].toArray.mapM code)]
  | .recInfo recursor =>
    if args.size ≤ recursor.getMajorIdx then saturated (args.size + 1) (pure (fail name))
    else cases recursor levels args
  | .defnInfo { safety, .. } =>
    -- Mathlib defines such notions as a prime for any ring, and says apart how to decide them.
    if ← pure (isFrom [`Mathlib] (← getEnv) name) <&&> isProp e then
      if let some decision ← computed? e then return ← code decision
    let isInlined := (← isMatcher name) || isAuxRecursor (← getEnv) name
      || Compiler.hasMacroInlineAttribute (← getEnv) name || (userName name).isInternalDetail
    if isInlined && safety == .safe && !(← isRecursiveDefinition name) then inlined info levels args
    else call saturated info args
  | .quotInfo { kind := .ctor, .. } => saturated 3 do return form "class" #[← code args[2]!]
  | .quotInfo { kind := .lift, .. } =>
    saturated 6 do return form "apply" #[← code args[3]!, form "field" #[(0 : Nat), ← code args[5]!]]
  | .inductInfo type => (← decision? type e).elim (call saturated info args) code
  | _ => call saturated info args

partial def call (saturated : Nat → M Code → M Code) (info : ConstantInfo) (args : Array Expr) :
    M Code := do
  let kept ← forallTelescope info.type fun xs _ => xs.mapM (notM <| isErased ·)
  saturated kept.size do
    modify (·.insert info.name)
    -- To run the proposition that an instance decides would only lead back to that instance.
    let isDecision := info.type.getForallBody.isAppOf ``Decidable
    let given ← (args.zip kept).filter (·.2) |>.mapM fun (arg, _) => do
      if ← pure isDecision <&&> isProp arg then return form "erased" else code arg
    return form "call" #[toString info.name, .arr given]

/-- Unfolds `match` and `if` in place, so that only the branch that is taken runs. -/
partial def inlined (info : ConstantInfo) (levels : List Level) (args : Array Expr) : M Code := do
  let scrutinees := (← getMatcherInfo? info.name).elim [] fun matcher =>
    List.range' matcher.getFirstDiscrPos matcher.numDiscrs
  match scrutinees.find? fun index => args[index]?.any (!·.isFVar) with
  | some index => shared args[index]! fun x => inlined info levels (args.set! index x)
  | none => code ((← instantiateValueLevelParams info levels).beta args)

/-- A recursor that only tells cases apart. Real recursion is taken from equations instead. -/
partial def cases (recursor : RecursorVal) (levels : List Level) (args : Array Expr) : M Code := do
  let major := args[recursor.getMajorIdx]!
  let branches ← recursor.rules.toArray.mapM fun rule => do
    let rhs := (rule.rhs.instantiateLevelParams recursor.levelParams levels).beta
      args[:recursor.getFirstIndexIdx]
    forallBoundedTelescope (← inferType rhs) rule.nfields fun fields _ => binding fields fun ids => do
      let body ← Core.betaReduce ((rhs.beta fields).beta args[recursor.getMajorIdx + 1:])
      let recurs := body.find? fun part =>
        part.isApp && part.isAppOf recursor.name && fields.contains part.appArg!.getAppFn
      if recurs.isSome then return (ids, fail recursor.name)
      return (ids, ← code body)
  if ← isProof major then
    let some (ids, body) := branches[0]? | return fail recursor.name
    return ids.foldl (fun body (id : Nat) => form "let" #[id, form "erased", body]) body
  if recursor.getMajorInduct == ``String then return hidden ``String
  return form "cases" #[toString recursor.getMajorInduct, ← code major, toJson branches]

end

/-- Matches values against the patterns in a rule's conclusion, then checks its premises. -/
private partial def rule (unknowns : Array Expr) (checks : Array Expr) :
    List (Expr × Expr) → M Code
  | [] => do
    let known := (← read).variables
    let premises ← unknowns.filterM (isProof ·)
    let all := mkAndN (checks ++ (← premises.mapM (inferType ·))).toList
    let missing ← unknowns.filterM fun x => pure !known.contains x <&&> notM (isErased x)
    code (← missing.foldrM (init := all) fun x body => do mkAppM ``Exists #[← mkLambdaFVars #[x] body])
  | (pattern, value) :: rest => do
    if unknowns.contains pattern && !(← read).variables.contains pattern then
      let bound ← code value
      return ← binding #[pattern] fun ids => return form "let" #[ids[0]!, bound, ← rule unknowns checks rest]
    let isApart ← pure pattern.hasFVar <&&> return !(← whnfD (← inferType pattern)).isConstOf ``String
    let some (ctor, args) ← if isApart then constructorApp'? pattern else pure none
      | rule unknowns (checks.push (← mkEq pattern value)) rest
    let parts := args[ctor.numParams:].toArray
    let scrutinee ← code value
    withLocalDeclsDND (← parts.mapM fun part => return (`field, ← inferType part)) fun fields =>
      binding fields fun ids => do
        let inner ← rule unknowns checks ((parts.zip fields).toList ++ rest)
        let branches := (Array.range (← getConstInfoInduct ctor.induct).numCtors).map fun index =>
          if index == ctor.cidx then (ids, inner) else (#[], form "False")
        return form "cases" #[toString ctor.induct, scrutinee, toJson branches]

/-- An inductive predicate holds if one of its rules, read backwards, does. -/
private def predicate (type : InductiveVal) (args : Array Expr) : M Code :=
  type.ctors.foldrM (init := form "False") fun name others => do
    let general ← instantiateForall (← getConstInfo name).type args[:type.numParams]
    forallTelescope general fun unknowns conclusion => do
      let pairs := (conclusion.getAppArgs.zip args).toList.drop type.numParams
      return form "Or" #[← rule unknowns #[] pairs, others]

/-- Unfolding matches in place can multiply code beyond any use. -/
private def heartbeatLimit := 4000 * 1000

/-- The caller cannot read code that is nested much deeper. -/
private def depthLimit := 300

/-- A function of `xs`, less those that are erased. -/
def function (name : Name) (xs : Array Expr) (body : M Code) : M Json := do
  let limited (context : Core.Context) :=
    { context with maxHeartbeats := heartbeatLimit, maxRecDepth := context.currRecDepth + depthLimit }
  let bounded := withCurrHeartbeats (withTheReader Core.Context limited body)
  binding (← xs.filterM (notM <| isErased ·)) fun ids => do
    return json% {parameters: $ids, body: $(← tryCatchRuntimeEx bounded fun _ => pure (hidden name))}

/-- Lean's own functions on text are quicker to ask for than to translate. -/
private def isAboutText (type : Expr) : Bool :=
  (type.find? (·.isConstOf ``String)).isSome && (type.getForallBody.isAppOf ``Decidable || !type.getForallBody.isProp) &&
    (type.find? fun part => part.isForall && (part.bindingDomain!.isForall || part.bindingDomain!.isSort)).isNone

def definition (name : Name) : M Json := do
  let (info, env) := (← getConstInfo name, ← getEnv)
  forallTelescope info.type fun xs result => function name xs do
    if let .inductInfo type := info then return ← predicate type xs
    if isOfLean env name && isAboutText info.type && (result.isAppOf ``Decidable || (← isClass? result).isNone) then
      return hidden name
    -- What `while` is made of. Its own value only says that it meets this equation.
    if name == `repeatM then
      let again := mkAppN (.const name (info.levelParams.map .param)) xs.pop
      return ← code (← mkAppM `repeatM.body #[xs.pop.back!, again, xs.back!])
    let some value := info.value? | do
      let hasCode := isOfLean env name && (isExtern env name || info matches .opaqueInfo _) || getOriginalConstKind? env name == some .defn
        || (Compiler.getImplementedBy? env name).isSome
      return if hasCode then hidden name else fail name
    unless ← isRecursiveDefinition name do return ← code (value.beta xs)
    let some unfolding ← Compat.unfolding? name | return hidden name
    let unfolding ← getConstInfo unfolding
    let type := unfolding.instantiateTypeLevelParams (info.levelParams.map .param)
    let arity := type.getForallArity
    code ((← instantiateForall type xs[:arity]).appArg!.beta xs[arity:])

end Sorryless.Program
