import SorrylessWorker.Search.Exports

/-!
Running a function in Lean itself, on the caller's values, where its body cannot be translated.

A value is JSON as `evaluate/machine.py` has it: a number, a Boolean, a string, null for a proof,
or a constructor's index and its fields. Compiled code lays values out in ways of its own, so they
are made and taken apart by compiled constructors and `casesOn`.
-/

open Lean Meta

namespace Sorryless.Native

/-- What has been compiled, by its term. -/
abbrev Cache := Std.HashMap Expr NonScalar

abbrev M := StateRefT Cache MetaM

private unsafe def compiled (term : Expr) : M NonScalar := do
  if let some code := (← get)[term]? then return code
  let name := mkPrivateName (← getEnv) (.num `_native (← get).size)
  let code ← withoutModifyingEnv do
    addAndCompile (logCompileErrors := false) <| .defnDecl {
      name, levelParams := (collectLevelParams {} term).params.toList, type := ← inferType term,
      value := term, hints := .opaque, safety := .unsafe }
    -- To run a hole would end the process.
    if (← collectAxioms name).contains ``sorryAx then throwError "it has a hole"
    evalConst NonScalar name (checkMeta := false)
  modify (·.insert term code)
  return code

private unsafe def applied (function : NonScalar) (args : Array NonScalar) : NonScalar :=
  args.foldl (fun function arg => (unsafeCast function : NonScalar → NonScalar) arg) function

private unsafe def erased : NonScalar := unsafeCast ()

private def generic (info : ConstantVal) : Expr := .const info.name (info.levelParams.map .param)

/-- A function that gives a value's constructor index and then its fields. -/
private def destructor (type : InductiveVal) : MetaM Expr :=
  forallTelescope type.type fun params _ => do
    let self := mkAppN (generic type.toConstantVal) params
    let object := mkConst ``NonScalar
    let cases ← type.ctors.toArray.mapIdxM fun index name => do
      forallTelescope (← instantiateForall (← getConstInfo name).type params) fun fields _ => do
        let parts ← (mkRawNatLit index :: fields.toList).mapM fun part => do
          mkAppOptM ``unsafeCast #[none, object, if ← Program.isErased part then mkRawNatLit 0 else part]
        mkLambdaFVars fields (← mkListLit object parts)
    let motive := Expr.lam `_ self (← mkAppM ``List #[object]) .default
    withLocalDeclD `x self fun x => do
      let casesOn := Expr.const (mkCasesOnName type.name) (1 :: type.levelParams.map .param)
      mkLambdaFVars (params.push x) (mkAppN casesOn (params ++ #[motive, x] ++ cases))

private def inductiveOf (type : Expr) : MetaM InductiveVal := do
  let some (.inductInfo info) := type.getAppFn.constName?.bind (← getEnv).find? | throwError "it is not plain data"
  if info.numIndices > 0 then throwError "it is not plain data"
  return info

private def withFields {α} (type : Expr) (index : Nat) (use : ConstructorVal → Array Expr → M α) : M α := do
  let info ← getConstInfoCtor (← inductiveOf type).ctors[index]!
  let applied := mkAppN (.const info.name type.getAppFn.constLevels!) type.getAppArgs
  forallTelescope (← inferType applied) fun fields _ => use info fields

/-- The value for the variable `x`. -/
private unsafe def decode (x : Expr) (json : Json) : M NonScalar := do
  if ← Program.isErased x then return erased
  let type ← whnfD (← inferType x)
  match type.getAppFn.constName? with
  | ``Nat => return unsafeCast (← ofExcept json.getNat?)
  | ``Int => return unsafeCast (← ofExcept json.getInt?)
  | ``String => return unsafeCast (← ofExcept json.getStr?)
  | ``Bool | ``Decidable => return unsafeCast (← ofExcept json.getBool?)
  | _ =>
    let parts ← ofExcept json.getArr?
    withFields type (← ofExcept parts[0]!.getNat?) fun info fields => do
      let args ← fields.mapIdxM fun index field => decode field parts[index + 1]!
      return applied (← compiled (generic info.toConstantVal)) (.replicate info.numParams erased ++ args)

private unsafe def encode (x : Expr) (value : NonScalar) : M Json := do
  if ← Program.isErased x then return .null
  let type ← whnfD (← inferType x)
  match type.getAppFn.constName? with
  | ``Nat => return toJson (unsafeCast value : Nat)
  | ``Int => return toJson (unsafeCast value : Int)
  | ``String => return toJson (unsafeCast value : String)
  | ``Bool | ``Decidable => return toJson (unsafeCast value : Bool)
  | _ =>
    let info ← inductiveOf type
    let args := (Array.replicate info.numParams erased).push value
    let index :: parts := (unsafeCast (applied (← compiled (← destructor info)) args) : List NonScalar) | failure
    withFields type (unsafeCast index) fun _ fields => do
      return .arr (#[toJson (unsafeCast index : Nat)] ++ (← (fields.zip parts.toArray).mapM fun (x, part) => encode x part))

/-- `function` on its first `arity` arguments, of which `given` has those that hold data. -/
unsafe def run (function : Expr) (arity : Nat) (given : List Json) : M Json := do
  forallBoundedTelescope (← inferType function) arity fun xs result => do
    let mut (args, given) := (#[], given)
    for x in xs do
      if ← Program.isErased x then args := args.push erased
      else (args, given) := (args.push (← decode x given.head!), given.tail)
    let call := function.beta xs
    let call ← if result.isProp then mkDecide call else pure call
    encode call (applied (← compiled (← mkLambdaFVars xs call)) args)

unsafe def runDefinition (name : Name) (given : List Json) : M Json := do
  let info ← getConstInfo name
  run (generic info.toConstantVal) info.type.getForallArity given

end Sorryless.Native
