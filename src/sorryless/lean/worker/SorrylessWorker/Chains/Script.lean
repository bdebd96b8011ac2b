import SorrylessWorker.Chains.Claims

/-! A chain that has been found, as a person would write it. -/

open Lean Meta

namespace Sorryless.Chains

/-- What was done to a goal. -/
inductive Step where
  /-- A `fun` would bind an implicit variable by itself. -/
  | intro (names : Array Name) (hasImplicit : Bool) (next : MVarId)
  | apply (used : Instance)
  | rewrite (used : Instance) (next : MVarId)
  | tactic (text : String) (next : Option MVarId) (constant : Option Name)
  /-- Its two sides are the same. -/
  | same

/-- How much is spelt out. Lean may not find again what search found by another route. -/
inductive Detail where
  | least
  /-- With the arguments that a later step has settled. -/
  | settled
  | explicit
  /-- Each step is a tactic, so that it meets its goal as search did. -/
  | stepwise
  deriving Ord

instance : LE Detail := leOfOrd

structure Writing where
  steps : List (MVarId × Step)
  detail : Detail
  /-- The definition that each of these equations is written as. -/
  equations : NameMap Name

private structure Text where
  lines : List String
  term : Option String := none
  deriving Inhabited

private def Text.ofTerm (term : String) : Text :=
  { lines := [if term == "rfl" || term == "trivial" then term else s!"exact {term}"], term }

private def longestInline := 48

private def enclosed (term : String) : String :=
  if term.contains ' ' && !(term.startsWith "⟨" && term.endsWith "⟩") then s!"({term})" else term

private def bullet (lines : List String) : List String :=
  lines.mapIdx fun index line => (if index == 0 then "· " else "  ") ++ line

private def below (line : String) : List (List String) → List String
  | [only] => line :: only
  | several => line :: several.flatMap bullet

private def printed (value : Expr) : MetaM String :=
  return ((← ppExpr (← instantiateMVars value)).pretty 100000).replace "⋯" "_"

def nameOf (equations : NameMap Name) (source : Expr) : MetaM String := do
  let some name := source.constName? | return toString (← source.fvarId!.getUserName)
  return toString (← unresolveNameGlobalAvoidingLocals ((equations.find? name).getD name))

private def Selector.suffix : Selector → String
  | .left => ".1" | .right => ".2" | .mp => ".mp" | .mpr => ".mpr" | .symm => ".symm" | .unfold => ""

/-- `proofs` has the text for each of its goals, and `isShown` says which other arguments have one. -/
private def termOf (writing : Writing) (used : Instance) (proofs : List (MVarId × String))
    (isShown : Argument → MetaM Bool) (dropsBlanks := false) : MetaM String := do
  let name := used.claim.source.constName?.getD .anonymous
  let mut term ← nameOf writing.equations used.claim.source
  if writing.equations.contains name then return term
  for arguments in used.arguments, index in [:used.arguments.size] do
    let mut texts : Array String := #[]
    for argument in arguments do
      let text ← match argument.goal.bind (List.lookup · proofs) with
        | some proof => pure proof
        | none => if ← pure !argument.info.isInstImplicit <&&> notM (isProof argument.value) <&&> isShown argument
            then printed argument.value else pure "_"
      if argument.info.isExplicit then texts := texts.push text
      else if text != "_" && !argument.name.hasMacroScopes then texts := texts.push s!"{argument.name} := {text}"
    let first := arguments.find? (·.info.isExplicit)
    if index == 0 && used.claim.path.isEmpty then
      if name == ``Eq.refl then return "rfl"
      if name == ``True.intro then return "trivial"
      if let some (.ctorInfo info) := (← getEnv).find? name then
        if (← getConstInfoInduct info.induct).ctors.length == 1 && texts.size == arguments.countP (·.info.isExplicit) && texts.size == info.numFields then
          return s!"⟨{", ".intercalate texts.toList}⟩"
    if dropsBlanks && index + 1 == used.arguments.size then texts := texts.popWhile (· == "_")
    let isNamed (text : String) := text.all fun c => isIdRest c || c == '.'
    if index == 0 && first.any (fun own => own.goal.isSome && own.head == some name.getPrefix) && texts[0]?.any isNamed
        && writing.detail ≤ .settled then
      (term, texts) := (s!"{texts[0]!}.{name.getString!}", texts.drop 1)
    term := " ".intercalate (term :: texts.toList.map enclosed)
    if let some selector := used.claim.path[index]? then
      if selector != .unfold then term := enclosed term ++ selector.suffix
  return term

/-- Whether `rw` would come to this instance by itself. -/
private def isFirst (used : Instance) (target : Expr) : MetaM Bool := withoutModifyingState do
  let (pattern, _) ← (← used.claim.instance).sides
  discard <| kabstract target pattern
  withReducibleAndInstances (isDefEq pattern (← used.sides).1)

/-- Whether `rw` can, which it cannot where a proof or a type depends on the term. -/
private def isRewritable (used : Instance) (target : Expr) : MetaM Bool := do
  let pattern ← instantiateMVars (← used.sides).1
  isTypeCorrect (.lam `x (← inferType pattern) (← kabstract target pattern) .default)

private def joined (tactic rule : String) (lines : List String) : List String :=
  match lines with
  | first :: rest =>
    let starts := [s!"{tactic} [", s!"{tactic}a ["]
    if let some start := starts.find? (fun start => first.startsWith start && !first.contains '?') then
      s!"{start}{rule}, {first.drop start.length}" :: rest
    else s!"{tactic} [{rule}]" :: lines
  | [] => [s!"{tactic} [{rule}]"]

mutual

private partial def textOf (writing : Writing) (goal : MVarId) : MetaM Text := goal.withContext do
  let some step := writing.steps.lookup goal | failure
  match step with
  | .same => return { lines := ["rfl"], term := if (← goal.getType).isAppOf ``Iff then "Iff.rfl" else "rfl" }
  | .tactic text next _ => return { lines := text :: (← next.elim (pure []) fun id => Text.lines <$> textOf writing id) }
  | .intro names hasImplicit next =>
    let rest ← textOf writing next
    let words := (" ".intercalate rest.lines).toList.splitBy (isIdRest · == isIdRest ·)
    let names := " ".intercalate (names.toList.map fun name => if words.contains name.toString.toList then name.toString else "_")
    let term := rest.term.filter (fun _ => !hasImplicit) |>.map fun term =>
      if term.startsWith "fun " then s!"fun {names} {term.drop 4}" else s!"fun {names} => {term}"
    if let first :: others := rest.lines then
      if first.startsWith "intro " then return { lines := s!"intro {names} {first.drop 6}" :: others, term }
    return { lines := s!"intro {names}" :: rest.lines, term }
  | .apply used =>
    let (proofs, holes) ← proofsOf writing used
    let isShown (argument : Argument) := pure <| Detail.explicit ≤ writing.detail && argument.info.isExplicit
      || argument.isOpen && (!holes.isEmpty || Detail.settled ≤ writing.detail)
    let term ← termOf writing used proofs isShown
    if holes.isEmpty then return .ofTerm term
    let name :: blanks := term.splitOn " " | failure
    let isBare := blanks.all (· ∈ ["_", "?_"]) && writing.detail ≤ .least
    return { lines := below (if isBare then s!"apply {name}" else s!"refine {term}") holes }
  | .rewrite used next =>
    let target ← instantiateMVars (← goal.getType)
    let (proofs, holes) ← proofsOf writing used
    let isPlaced ← pure (writing.detail ≤ .settled : Bool) <&&> isFirst used target
    let hasExplicit := used.arguments.flatten.any (·.info.isExplicit)
    let isShown (argument : Argument) := pure argument.isOpen <&&> pure (!holes.isEmpty || Detail.settled ≤ writing.detail)
      <||> pure (!isPlaced && (argument.info.isExplicit || !hasExplicit)) <&&> notM (isType argument.value)
    let arrow := if used.claim.direction == .backward then "← " else ""
    let rule := arrow ++ (← termOf writing used proofs isShown (dropsBlanks := true))
    let last := writing.steps.lookup next
    let rest ← if last matches some .same then pure [] else Text.lines <$> textOf writing next
    unless holes.isEmpty do return { lines := below s!"rw [{rule}]" ((if rest.isEmpty then [] else [rest]) ++ holes) }
    unless ← isRewritable used target do return { lines := s!"simp only [{rule}]" :: rest }
    if let some (.apply { claim := { source := .fvar _, path := [], .. }, arguments := #[#[]], .. }) := last then
      return { lines := [s!"rwa [{rule}]"] }
    return { lines := joined "rw" rule rest }

/-- The term for each of its goals, and the scripts of those whose term is a hole. -/
private partial def proofsOf (writing : Writing) (used : Instance) : MetaM (List (MVarId × String) × List (List String)) := do
  let texts ← used.goals.toList.mapM fun id => return (id, ← textOf writing id)
  let inline (text : Text) : Option String :=
    if writing.detail matches .stepwise then text.term.filter (!·.contains ' ')
    else text.term <|> match text.lines with
      | [line] => if line.length ≤ longestInline then some s!"by {line}" else none
      | _ => none
  return (texts.map fun (id, text) => (id, (inline text).getD "?_"),
    texts.filterMap fun (_, text) => if (inline text).isNone then text.lines else none)

end

/-- `rw` tries `rfl`, so a step that follows it may have no goal left, and the script then fails. -/
def Writing.script (writing : Writing) (goal : MVarId) : MetaM String := do
  let text ← textOf writing goal
  let isShort := text.term.any fun term => term.startsWith "fun " && writing.detail ≤ .least
  return "\n".intercalate (if isShort then (Text.ofTerm text.term.get!).lines else text.lines)

end Sorryless.Chains
