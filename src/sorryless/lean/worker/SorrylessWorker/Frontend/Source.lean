import SorrylessWorker.Frontend.Compat

/-! Byte ranges, tokens and messages: how syntax relates to the text it came from. -/

open Lean Elab

namespace Sorryless

structure Span where
  start : Nat
  stop : Nat
  deriving BEq, Inhabited

def Span.of (stx : Syntax) : Span :=
  ⟨(stx.getPos?.getD 0).byteIdx, (stx.getTailPos?.getD 0).byteIdx⟩

def Span.has (span : Span) (position : Nat) : Bool :=
  span.start ≤ position && position < span.stop

instance : ToJson Span := ⟨fun span => json% {start: $span.start, stop: $span.stop}⟩

/-- Every node and token of `stx`, outermost first, under every reading of an ambiguous parse. -/
partial def partsOf (stx : Syntax) (found : Array Syntax := #[]) : Array Syntax :=
  stx.getArgs.foldl (fun found child => partsOf child found) (found.push stx)

def tokensOf (stx : Syntax) : Array Syntax := Id.run do
  let mut tokens := #[]
  for part in stx.topDown (firstChoiceOnly := true) do
    if (part.isAtom || part.isIdent) && (Span.of part).start < (Span.of part).stop then
      tokens := tokens.push part
  return tokens

/-- The command under prefixes such as `open Nat in` and `#guard_msgs in`. -/
partial def innerCommand (command : Syntax) : Syntax :=
  if command.isOfKind ``Parser.Command.in || command.isOfKind ``guardMsgsCmd then
    innerCommand command.getArgs.back!
  else command

/-- The name after a declaration's keyword, as written. A syntax error can leave it out. -/
def writtenName? (command : Syntax) : Option Name :=
  (command.find? (·.isOfKind ``Parser.Command.declId)).map (·[0].getId) |>.filter (!·.isAnonymous)

structure Diagnostic where
  line : Nat
  column : Nat
  text : String
  /-- Its tag, which unlike its text is there for programs to read. -/
  kind : String
  deriving ToJson, Inhabited

/-- Lean's remark that a declaration has a hole is left out: holes are found in the terms, and
under `warningAsError` the remark would make every open theorem look broken. -/
def diagnostics (messages : List Message) (severity : MessageSeverity) : IO (Array Diagnostic) := do
  let wanted := messages.filter fun m => m.severity == severity && !m.data.hasTag (· == `hasSorry)
  wanted.toArray.mapM fun m => return ⟨m.pos.line, m.pos.column, ← m.data.toString, m.kind.toString⟩

/-- Names cross the wire as text that `String.toName` reads back, private prefixes included. -/
def nameJson (name : Name) : Json := name.toString

/-- A constant's name as its author wrote it. -/
def userName (name : Name) : Name := (privateToUserName name).eraseMacroScopes

end Sorryless
