import SorrylessWorker.Frontend.Document

/-! Which declarations a command makes, and which constants belong to each. -/

open Lean Elab

namespace Sorryless

structure Declaration where
  stx : Syntax
  /-- The constant that the declaration is named for. None if it failed to elaborate. -/
  main : Option ConstantInfo
  /-- Constants that a user could refer to: the main one, constructors, `where` clauses. -/
  named : Array ConstantInfo

/-- A command is one declaration, unless it is a `mutual` block. -/
def declarationsOf (fileMap : FileMap) (command : Syntax) (outcome : Outcome) :
    Array Declaration :=
  let inner := innerCommand command
  let parts := if inner.isOfKind ``Parser.Command.mutual then inner[1].getArgs else #[inner]
  let placed := outcome.added.filterMap fun constant => do
    if isExample command && constant.name matches .str _ "_example" then return (constant, 0)
    let range ← Compat.declarationRange? outcome.env constant.name
    guard !(isReservedName outcome.env constant.name)
    return (constant, (fileMap.ofPosition range.pos).byteIdx)
  parts.map fun stx =>
    let inside := placed.filter fun (_, start) => parts.size == 1 || (Span.of stx).has start
    let named := (inside.qsort fun (a, i) (b, j) =>
      i < j || i == j && a.name.toString.length < b.name.toString.length).map (·.1)
    let written := (writtenName? stx).map (·.replacePrefix rootNamespace .anonymous)
    let main := named.find? fun constant => written.any (·.isSuffixOf constant.name)
    { stx, main := main <|> named[0]?, named }

/-- The member of a `mutual` block that a constant belongs to, going by its name. -/
def ownerOf (declarations : Array Declaration) (constant : Name) : Option Nat := Id.run do
  let mut best := none
  let mut longest := 0
  for declaration in declarations, index in [:declarations.size] do
    let some main := declaration.main | continue
    let name := userName main.name
    if name.isPrefixOf (userName constant) && name.getNumParts > longest then
      best := some index
      longest := name.getNumParts
  return best

/-- The added constants that do not belong to another member of the block. -/
def constantsOf (declarations : Array Declaration) (member : Nat) (outcome : Outcome) :
    Array ConstantInfo :=
  outcome.added.filter fun constant => (ownerOf declarations constant.name).all (· == member)

/-- From `:=`, the first `|` or `where` to the end of the definition or proof. -/
def Declaration.body? (declaration : Declaration) : Option Span :=
  (declaration.stx.find? (valueKinds.contains ·.getKind)).map Span.of

end Sorryless
